package backup

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"filippo.io/age"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/server/internal/platform/tempfile"
)

// sessionTables lists the tables whose rows authenticate a browser or an OAuth client. A restore empties them, since any row may
// have been revoked after the backup was made.
var sessionTables = []string{"sessions", "challenges", "oauth_grants"}

// File is a backup whose header has been read.
type File struct {
	fileHeader
	decoder *json.Decoder
}

// Open reads the header of the backup in r. An encrypted backup needs one of identities to match.
func Open(r io.Reader, identities ...age.Identity) (*File, error) {
	r, err := decrypt(r, identities)
	if err != nil {
		return nil, err
	}
	notBackup := errors.New("this is not a file that `finfence backup` wrote")
	decompressor, err := gzip.NewReader(r)
	if err != nil {
		return nil, notBackup
	}
	file := &File{decoder: json.NewDecoder(decompressor)}
	file.decoder.UseNumber()
	if err := file.decoder.Decode(&file.fileHeader); err != nil || file.Format != formatName || file.SchemaVersion < 1 {
		return nil, notBackup
	}
	return file, nil
}

// MadeWith reports whether keys are those of the server that wrote the backup.
func (f *File) MadeWith(keys secret.Keys) bool { return f.Fingerprint == keys.Fingerprint() }

// Restore atomically loads the backup into db, which must have no users, and binds db to keys with ResetSecret if they are not the
// backup's. Connections, mandates and bank links are restored as suspended. A backup of an older schema is first upgraded under
// tempDirectory.
func (f *File) Restore(ctx context.Context, db *database.DB, keys secret.Keys, tempDirectory string) error {
	version, err := database.GetSchemaVersion(db.Query(ctx))
	switch {
	case err != nil:
		return err
	case f.SchemaVersion > version:
		return fmt.Errorf("the backup's schema is version %d and this program knows only up to %d: run a newer Finfence", f.SchemaVersion, version)
	case f.SchemaVersion < version:
		return tempfile.WithDirectory(tempDirectory, func(directory string) error {
			return f.withUpgradedCopy(ctx, directory, func(current *File) error { return current.Restore(ctx, db, keys, tempDirectory) })
		})
	}
	return db.Write(ctx, func(tx *gorm.DB) error {
		if err := f.loadTables(ctx, tx); err != nil {
			return err
		}
		if !f.MadeWith(keys) {
			if err := ResetSecret(tx, keys); err != nil {
				return err
			}
		}
		if err := suspendAccess(tx); err != nil {
			return err
		}
		if err := ledger.RebuildAllTotals(tx, keys); err != nil {
			return err
		}
		return ledger.RebuildSearch(tx)
	})
}

// withUpgradedCopy loads the backup into a SQLite database in directory, migrates it, and passes a backup of the result to use.
func (f *File) withUpgradedCopy(ctx context.Context, directory string, use func(*File) error) (err error) {
	options := database.Options{Path: filepath.Join(directory, upgradeFileName)}
	db, err := f.loadAndMigrate(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	reader, writer := io.Pipe()
	defer reader.Close()
	go func() { writer.CloseWithError(Write(ctx, db, writer)) }()
	current, err := Open(reader)
	if err != nil {
		return err
	}
	return use(current)
}

const upgradeFileName = "upgrade.db"

// RemoveStaleCopies removes the unencrypted copies that killed restores left in
// tempDirectory, including those in the unlocked restore-* directories of earlier releases.
func RemoveStaleCopies(tempDirectory string) error {
	copies, err := fs.Glob(os.DirFS(tempDirectory), "restore-*/"+upgradeFileName)
	for _, name := range copies {
		err = errors.Join(err, os.RemoveAll(filepath.Join(tempDirectory, filepath.Dir(name))))
	}
	return errors.Join(err, tempfile.RemoveStale(tempDirectory))
}

// loadAndMigrate loads the backup into a database of its own schema version, then reopens that at the latest version.
func (f *File) loadAndMigrate(ctx context.Context, options database.Options) (*database.DB, error) {
	backupOptions := options
	backupOptions.SchemaVersion = f.SchemaVersion
	db, err := database.Open(ctx, backupOptions)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(db.Write(ctx, func(tx *gorm.DB) error { return f.loadTables(ctx, tx) }), db.Close()); err != nil {
		return nil, err
	}
	return database.Open(ctx, options)
}

// RequireEmpty returns an error if the database has users.
func RequireEmpty(tx *gorm.DB) error {
	var users int64
	if err := tx.Table("users").Count(&users).Error; err != nil || users == 0 {
		return err
	}
	return errors.New("the database already has users: restore into an empty one, by setting FF_DATA_DIR or FF_DATABASE_URL")
}

func (f *File) loadTables(ctx context.Context, tx *gorm.DB) error {
	if err := RequireEmpty(tx); err != nil {
		return err
	}
	tables, err := database.ListTables(tx)
	if err != nil {
		return err
	}
	// A server that has run with no user has still written its own settings.
	for _, table := range slices.Backward(tables) {
		if err := tx.Exec("DELETE FROM " + table.Name).Error; err != nil {
			return err
		}
	}
	for range f.Tables {
		if err := f.loadTable(ctx, tx, tables); err != nil {
			return err
		}
	}
	// gzip verifies its checksum only at EOF.
	if _, err := f.decoder.Token(); !errors.Is(err, io.EOF) {
		return errDamaged
	}
	return nil
}

var errDamaged = errors.New("the backup is damaged or cut short; nothing was restored")

// loadTable takes names from the database's schema, never from the file.
func (f *File) loadTable(ctx context.Context, tx *gorm.DB, tables []database.Table) error {
	const batchRows = 512
	var section tableHeader
	if f.decoder.Decode(&section) != nil {
		return errDamaged
	}
	index := slices.IndexFunc(tables, func(t database.Table) bool { return t.Name == section.Table })
	if index < 0 || !slices.Equal(section.Columns, getColumnNames(tables[index].Columns)) {
		return fmt.Errorf("the backup's table %.60q does not match schema version %d", section.Table, f.SchemaVersion)
	}
	table := tables[index]
	into := table.Name + " (" + quoteIdentifiers(getColumnNames(table.Columns)) + ")"

	var batch, row []any
	for remaining := section.Rows; remaining > 0; remaining-- {
		if f.decoder.Decode(&row) != nil || len(row) != len(table.Columns) {
			return errDamaged
		}
		for i, encoded := range row {
			value, err := decodeValue(encoded, table.Columns[i].Kind)
			if err != nil && ledger.IsDerivedTable(table.Name) {
				value = int64(0) // an overflowed sum, which RebuildAllTotals replaces
			} else if err != nil {
				return errDamaged
			}
			batch = append(batch, value)
		}
		if remaining%batchRows == 1 {
			if err := errors.Join(ctx.Err(), database.InsertRows(tx, into, batch, "")); err != nil {
				return fmt.Errorf("restore %s: %w", table.Name, err)
			}
			batch = batch[:0]
		}
	}
	return table.SetLastSerial(tx, section.LastSerial)
}

func decodeValue(encoded any, kind database.ColumnKind) (any, error) {
	switch encoded := encoded.(type) {
	case json.Number:
		if kind == database.Real {
			return encoded.Float64()
		}
		return encoded.Int64()
	case string:
		switch kind {
		case database.Time:
			return time.Parse(time.RFC3339Nano, encoded)
		case database.Bytes:
			return base64.StdEncoding.DecodeString(encoded)
		}
		return strings.ReplaceAll(encoded, "\x00", "\uFFFD"), nil // SQLite stores it, PostgreSQL cannot
	}
	return encoded, nil
}

// suspendAccess empties sessionTables and sets every suspended_at column. A backup does not record later revocations, so the user
// decides what to resume.
func suspendAccess(tx *gorm.DB) error {
	tables, err := database.ListTables(tx)
	for _, table := range tables {
		switch {
		case err != nil:
		case slices.Contains(sessionTables, table.Name):
			err = tx.Exec("DELETE FROM " + table.Name).Error
		case slices.Contains(getColumnNames(table.Columns), "suspended_at"):
			err = tx.Exec("UPDATE "+table.Name+" SET suspended_at = ? WHERE suspended_at IS NULL", tx.NowFunc()).Error
		}
	}
	return err
}
