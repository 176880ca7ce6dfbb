package secret

import (
	"context"
	"errors"
	"fmt"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
)

// fingerprintSetting is the row of server_settings that binds a database to its secret.
const fingerprintSetting = "secret_fingerprint"

// Fingerprint returns a value that identifies the secret without revealing it.
func (k Keys) Fingerprint() string { return k.MAC("fingerprint", "") }

// GetStoredFingerprint returns the fingerprint of the secret that the database is bound to, or "" for a new database.
func GetStoredFingerprint(tx *gorm.DB) (fingerprint string, err error) {
	err = tx.Raw("SELECT value FROM server_settings WHERE name = ?", fingerprintSetting).Scan(&fingerprint).Error
	return fingerprint, err
}

// StoreFingerprint binds the database to k, in place of any other secret.
func (k Keys) StoreFingerprint(tx *gorm.DB) error {
	return tx.Exec("INSERT INTO server_settings (name, value) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
		fingerprintSetting, k.Fingerprint()).Error
}

// LoadForDatabase returns the keys that db is bound to. It binds a new database, and
// only then creates a missing secret. It rejects any other secret, under which
// encrypted values and account ids would silently stop matching.
func (s Source) LoadForDatabase(ctx context.Context, db *database.DB) (Keys, error) {
	const remedy = "Set FF_SECRET to the database's secret, or restore the file `secret` of the data directory that created it. " +
		"If the secret is lost, run `finfence secret reset`"
	stored, err := GetStoredFingerprint(db.Query(ctx))
	if err == nil && stored == "" {
		stored, err = s.bindNewDatabase(ctx, db)
	}
	if err != nil {
		return Keys{}, err
	}
	keys, err := s.Load()
	switch {
	case errors.Is(err, ErrMissing):
		return Keys{}, fmt.Errorf("%w: FF_SECRET is not set, and %s is absent or empty. %s", err, s.Location(), remedy)
	case err == nil && keys.Fingerprint() != stored:
		return Keys{}, fmt.Errorf("the database was made with another secret than the one in %s. %s", s.Location(), remedy)
	}
	return keys, err
}

// bindNewDatabase returns the stored fingerprint, which is another process's if that one bound db first.
func (s Source) bindNewDatabase(ctx context.Context, db *database.DB) (fingerprint string, err error) {
	keys, err := s.LoadOrCreate(ctx)
	if err != nil {
		return "", err
	}
	err = db.Write(ctx, func(tx *gorm.DB) error {
		err := tx.Exec("INSERT INTO server_settings (name, value) VALUES (?, ?) ON CONFLICT DO NOTHING", fingerprintSetting, keys.Fingerprint()).Error
		if err == nil {
			fingerprint, err = GetStoredFingerprint(tx)
		}
		return err
	})
	return fingerprint, err
}
