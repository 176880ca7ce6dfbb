package backup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"

	"github.com/finfence/finfence/server/internal/platform/database"
)

// ageMagic starts every binary age file (https://age-encryption.org/v1).
const ageMagic = "age-encryption.org/"

// WriteEncrypted is Write, encrypted so that the identity of any of recipients decrypts it.
func WriteEncrypted(ctx context.Context, db *database.DB, w io.Writer, recipients []age.Recipient) error {
	plaintext, err := age.Encrypt(w, recipients...)
	if err != nil {
		return err
	}
	if err := Write(ctx, db, plaintext); err != nil {
		return err
	}
	return plaintext.Close()
}

// decrypt returns the plaintext of r, which must be encrypted exactly if there are identities.
func decrypt(r io.Reader, identities []age.Identity) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	prefix, _ := buffered.Peek(len(ageMagic)) // a shorter file is rejected by the caller
	switch isEncrypted := string(prefix) == ageMagic; {
	case !isEncrypted && len(identities) > 0:
		return nil, errors.New("the file is not encrypted: omit --identity")
	case !isEncrypted:
		return buffered, nil
	case len(identities) == 0:
		return nil, errors.New("the backup is encrypted: add --identity with the file that contains its age identity")
	}
	plaintext, err := age.Decrypt(buffered, identities...)
	if err != nil {
		return nil, fmt.Errorf("decrypt the backup: %w", err)
	}
	return plaintext, nil
}
