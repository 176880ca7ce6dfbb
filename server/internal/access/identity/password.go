package identity

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/finfence/finfence/shared/api"
)

const (
	minPasswordLength = 8
	hashCostFormat    = "m=%d,t=%d,p=1"
)

// HashCost contains the argon2id parameters of a password hash.
type HashCost struct{ memoryKiB, passes uint32 }

var (
	// DefaultHashCost is the cost that OWASP recommends.
	DefaultHashCost = HashCost{memoryKiB: 19 * 1024, passes: 2}
	// TestHashCost is insecure. It is for tests, which create thousands of users.
	TestHashCost = HashCost{memoryKiB: 8, passes: 1}
)

// hashPassword validates password and returns its salted hash. A validation error names field.
func (s *Store) hashPassword(field, password string) (string, error) {
	if utf8.RuneCountInString(password) < minPasswordLength {
		return "", api.Invalid(field, "Choose a password of at least %d characters.", minPasswordLength)
	}
	return s.computeHash(s.hashCost, password, []byte(rand.Text())), nil
}

// verifyPassword reports whether password matches hash. It takes as long for an empty hash as for a real
// one, so that the response time does not reveal whether a user exists.
func (s *Store) verifyPassword(hash, password string) bool {
	cost := s.hashCost
	var salt []byte
	if parts := strings.Split(hash, "$"); len(parts) == 6 { // a malformed part matches no password
		_, _ = fmt.Sscanf(parts[3], hashCostFormat, &cost.memoryKiB, &cost.passes)
		salt, _ = base64.RawStdEncoding.DecodeString(parts[4])
	}
	return subtle.ConstantTimeCompare([]byte(hash), []byte(s.computeHash(cost, password, salt))) == 1
}

// computeHash returns the argon2id hash of password in PHC string format. It normalizes password to NFKC,
// because keyboards encode an accented letter in different ways.
func (s *Store) computeHash(cost HashCost, password string, salt []byte) string {
	s.hashSemaphore <- struct{}{}
	defer func() { <-s.hashSemaphore }()
	key := argon2.IDKey([]byte(norm.NFKC.String(password)), salt, cost.passes, cost.memoryKiB, 1, 32)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=%d$"+hashCostFormat+"$%s$%s", argon2.Version, cost.memoryKiB, cost.passes, encode(salt), encode(key))
}
