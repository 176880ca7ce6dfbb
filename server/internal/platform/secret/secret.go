// Package secret derives all of the server's keys from FF_SECRET, and generates the random credentials that are stored only as
// hashes.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

const minLength = 32

// Keys contains the server's secret. A separate key is derived for each purpose. Stored data depends on the purpose strings, so
// they must never change.
type Keys struct{ master []byte }

// New returns the Keys of secret, which must have at least minLength characters.
func New(secret string) (Keys, error) {
	if len(secret) < minLength {
		return Keys{}, fmt.Errorf("FF_SECRET must have at least %d characters: make one with `openssl rand -hex 32`", minLength)
	}
	return Keys{master: []byte(secret)}, nil
}

// Derive returns the 32-byte key for purpose.
func (k Keys) Derive(purpose string) []byte { return computeHMAC(k.master, purpose) }

// MAC returns the hex HMAC-SHA256 of text under the key for purpose.
func (k Keys) MAC(purpose, text string) string {
	return hex.EncodeToString(computeHMAC(k.Derive(purpose), text))
}

// Cipher returns the AES-256 block cipher for purpose.
func (k Keys) Cipher(purpose string) cipher.Block {
	block, err := aes.NewCipher(k.Derive(purpose))
	if err != nil {
		panic(err) // a derived key always has a valid size
	}
	return block
}

// Seal encrypts text with AES-GCM under the key for purpose, and returns it in Base64.
func (k Keys) Seal(purpose, text string) string {
	return base64.RawURLEncoding.EncodeToString(k.newAEAD(purpose).Seal(nil, nil, []byte(text), nil)) //nolint:gosec // this AEAD makes its own random nonce
}

// Open decrypts sealed, a result of Seal for the same purpose.
func (k Keys) Open(purpose, sealed string) (string, error) {
	data, err := base64.RawURLEncoding.DecodeString(sealed)
	if err == nil {
		data, err = k.newAEAD(purpose).Open(nil, nil, data, nil)
	}
	if err != nil {
		return "", errors.New("a sealed value is damaged, or was made with another secret")
	}
	return string(data), nil
}

func (k Keys) newAEAD(purpose string) cipher.AEAD {
	aead, err := cipher.NewGCMWithRandomNonce(k.Cipher(purpose))
	if err != nil {
		panic(err) // AES has the block size that GCM requires
	}
	return aead
}

func computeHMAC(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// Token returns prefix followed by 256 random bits.
func Token(prefix string) string { return prefix + strings.ToLower(rand.Text()+rand.Text()) }

// Hash returns the hex SHA-256 of token, which is the stored form of a Token. Tokens have too much entropy to guess, so a fast
// hash is enough.
func Hash(token string) string {
	hash := sha256.Sum256([]byte(token))
	return hex.EncodeToString(hash[:])
}
