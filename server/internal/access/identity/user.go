// Package identity stores users and authenticates them: at sign-in, and again before they widen an agent's
// access.
package identity

import (
	"cmp"
	"context"
	"errors"
	"net/mail"
	"runtime"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/timezone"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

const maxEmailLength = 254

// User is the owner of a ledger.
type User struct {
	ID           string
	Email        string
	PasswordHash string
	TimeZone     string
	// Currency is the currency in which totals are reported.
	Currency money.Currency
	// MayConnect indicates that the user may connect agents.
	MayConnect bool
	// IsDemo marks the sample household, whose totals count test purchases.
	IsDemo    bool
	CreatedAt time.Time
}

// Location returns the user's time zone.
func (u *User) Location() *time.Location { return timezone.Load(u.TimeZone) }

// Store reads and writes users.
type Store struct {
	db *database.DB
	// createLedger creates a new user's ledger, in the transaction that creates the user.
	createLedger func(tx *gorm.DB, userID string) error
	hashCost     HashCost
	// hashSemaphore limits concurrent password hashing, and so the memory that a burst of sign-ins can use.
	hashSemaphore chan struct{}
}

// NewStore returns a Store that hashes new passwords with hashCost and calls createLedger for each new
// user.
func NewStore(db *database.DB, hashCost HashCost, createLedger func(tx *gorm.DB, userID string) error) *Store {
	return &Store{db: db, createLedger: createLedger, hashCost: hashCost, hashSemaphore: make(chan struct{}, runtime.GOMAXPROCS(0))}
}

// Create validates and stores user, whose Email must be set. It sets ID and PasswordHash, and the defaults
// of the other fields.
func (s *Store) Create(ctx context.Context, user *User, password string) error {
	return s.create(ctx, user, password, func(*gorm.DB) error { return nil })
}

// create stores user unless precondition, which runs first in the same transaction, returns an error.
func (s *Store) create(ctx context.Context, user *User, password string, precondition func(tx *gorm.DB) error) (err error) {
	user.ID = database.NewID()
	user.Email = normalizeEmail(user.Email)
	user.Currency = cmp.Or(user.Currency, "USD")
	if address, err := mail.ParseAddress(user.Email); err != nil || address.Address != user.Email || len(user.Email) > maxEmailLength {
		return api.Invalid("email", "Enter an email address such as name@example.com.")
	}
	if user.TimeZone, err = parseTimeZone(cmp.Or(user.TimeZone, "UTC")); err != nil {
		return err
	}
	if user.PasswordHash, err = s.hashPassword("password", password); err != nil {
		return err
	}
	err = s.db.Write(ctx, func(tx *gorm.DB) error {
		if err := precondition(tx); err != nil {
			return err
		}
		if err := tx.Create(user).Error; err != nil {
			return err
		}
		return s.createLedger(tx, user.ID)
	})
	if database.IsDuplicate(err) {
		return api.Invalid("email", "There is already a user with that email address.")
	}
	return err
}

// FindByEmail returns the user with email, or a NOT_FOUND error.
func (s *Store) FindByEmail(ctx context.Context, email string) (*User, error) {
	var user User
	err := s.db.Query(ctx).Take(&user, "email = ?", normalizeEmail(email)).Error
	if database.IsNotFound(err) {
		return nil, api.Errorf(api.CodeNotFound, "There is no user %s. Add one with `finfence user add`.", email)
	}
	return &user, err
}

// List returns all users, ordered by email address.
func (s *Store) List(ctx context.Context) ([]User, error) {
	var users []User
	return users, s.db.Query(ctx).Order("email").Find(&users).Error
}

// SetRegion sets the time zone and the reporting currency of userID.
func (s *Store) SetRegion(ctx context.Context, userID, timeZone string, currency money.Currency) error {
	timeZone, err := parseTimeZone(timeZone)
	if err != nil {
		return err
	}
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		return tx.Model(&User{ID: userID}).Updates(User{TimeZone: timeZone, Currency: currency}).Error
	})
}

// SetMayConnect grants or revokes the right of userID to connect agents.
func (s *Store) SetMayConnect(ctx context.Context, userID string, mayConnect bool) error {
	return s.db.Exec(ctx, "UPDATE users SET may_connect = ? WHERE id = ?", mayConnect, userID)
}

// ChangePassword sets the password of the user of session and deletes the user's other sessions.
func (s *Store) ChangePassword(ctx context.Context, session *Session, password string) error {
	hash, err := s.hashPassword("new_password", password)
	if err != nil {
		return err
	}
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		return errors.Join(
			tx.Model(&User{ID: session.UserID}).Update("password_hash", hash).Error,
			tx.Delete(&Session{}, "user_id = ? AND id <> ?", session.UserID, session.ID).Error,
		)
	})
}

// ResetPassword sets the password of userID and deletes the user's passkeys and sessions. An operator uses
// it to restore access for a user who is locked out.
func (s *Store) ResetPassword(ctx context.Context, userID, password string) error {
	hash, err := s.hashPassword("password", password)
	if err != nil {
		return err
	}
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		return errors.Join(
			tx.Model(&User{ID: userID}).Update("password_hash", hash).Error,
			tx.Delete(&Session{}, "user_id = ?", userID).Error,
			tx.Delete(&Passkey{}, "user_id = ?", userID).Error,
		)
	})
}

// Remove deletes userID. The schema's cascades delete all the user's data.
func (s *Store) Remove(ctx context.Context, userID string) error {
	return s.db.Write(ctx, func(tx *gorm.DB) error { return tx.Delete(&User{ID: userID}).Error })
}

func normalizeEmail(email string) string { return strings.ToLower(strings.TrimSpace(email)) }

func parseTimeZone(name string) (string, error) {
	name = strings.ReplaceAll(strings.TrimSpace(name), " ", "_")
	if _, err := time.LoadLocation(name); err != nil || name == "" || name == "Local" {
		return "", api.Invalid("time_zone", "Enter a time zone such as America/New_York, Europe/Berlin or UTC.")
	}
	return name, nil
}
