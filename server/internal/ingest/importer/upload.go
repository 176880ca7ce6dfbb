package importer

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
)

const (
	uploadLifetime    = time.Hour
	maxUploadsPerUser = 5
	chunkBytes        = 1 << 20
	// An import that reports no progress for stallTimeout belonged to a server that stopped.
	stallTimeout = 2 * time.Minute
)

// Upload is a stored file whose preview has not been confirmed.
type Upload struct {
	ID       string
	UserID   string
	FileName string
	Size     int64
	// Running indicates that the import is in progress, with Done of Total rows written.
	Running     bool
	Done, Total int
	// Failure is the error message of the last import attempt.
	Failure   string
	TouchedAt time.Time
}

// TableName implements gorm's Tabler.
func (Upload) TableName() string { return "import_uploads" }

type uploadChunk struct {
	UploadID      string
	Position      int
	SealedContent string
}

func (uploadChunk) TableName() string { return "import_upload_chunks" }

func (u *Upload) getSealPurpose() string { return "upload " + u.ID }

// SaveUpload stores file in chunks as it is read. It deletes the user's uploads beyond maxUploadsPerUser.
func (im *Importer) SaveUpload(ctx context.Context, userID, fileName string, file io.Reader) (*Upload, error) {
	upload := &Upload{ID: database.NewID(), UserID: userID, FileName: cleanFileName(fileName), TouchedAt: im.db.Now()}
	err := im.db.Write(ctx, func(tx *gorm.DB) error {
		latest := tx.Model(&Upload{}).Select("id").Where("user_id = ?", userID).Order("touched_at DESC").Limit(maxUploadsPerUser - 1)
		if err := tx.Where("user_id = ? AND id NOT IN (?)", userID, latest).Delete(&Upload{}).Error; err != nil {
			return err
		}
		return tx.Create(upload).Error
	})
	for position := 0; err == nil; position++ {
		var chunk []byte
		if chunk, err = io.ReadAll(io.LimitReader(file, chunkBytes)); err != nil {
			break
		}
		if len(chunk) == 0 {
			return upload, im.updateUpload(ctx, upload, map[string]any{"size": upload.Size})
		}
		upload.Size += int64(len(chunk))
		if upload.Size > statement.MaxBytes {
			err = ErrTooLarge
			break
		}
		sealed := &uploadChunk{upload.ID, position, im.keys.Seal(upload.getSealPurpose(), string(chunk))}
		if err = im.db.RequireFreeSpace(ctx); err == nil {
			err = im.db.WriteForUser(ctx, userID, func(tx *gorm.DB) error { return tx.Create(sealed).Error })
		}
	}
	return nil, errors.Join(err, im.DiscardUpload(context.WithoutCancel(ctx), userID, upload.ID))
}

// GetUpload returns the upload of userID with id.
func (im *Importer) GetUpload(ctx context.Context, userID, id string) (*Upload, error) {
	var upload Upload
	err := im.db.Query(ctx).Where("id = ? AND user_id = ?", id, userID).Take(&upload).Error
	if database.IsNotFound(err) {
		return nil, api.NotFound("upload")
	}
	if upload.Running && im.db.Now().Sub(upload.TouchedAt) > stallTimeout {
		upload.Running = false
		upload.Failure = "The import stopped before it finished, and nothing was added."
	}
	return &upload, err
}

// DiscardUpload deletes an upload.
func (im *Importer) DiscardUpload(ctx context.Context, userID, id string) error {
	return im.db.Write(ctx, func(tx *gorm.DB) error { return tx.Where("id = ? AND user_id = ?", id, userID).Delete(&Upload{}).Error })
}

// PruneUploads deletes the uploads that are older than uploadLifetime.
func (im *Importer) PruneUploads(ctx context.Context) error {
	return im.db.Write(ctx, func(tx *gorm.DB) error {
		return tx.Where("touched_at < ?", im.db.Now().Add(-uploadLifetime)).Delete(&Upload{}).Error
	})
}

func (im *Importer) updateUpload(ctx context.Context, upload *Upload, values map[string]any) error {
	values["touched_at"] = im.db.Now()
	return im.db.Write(ctx, func(tx *gorm.DB) error { return tx.Model(&Upload{ID: upload.ID}).Updates(values).Error })
}

func (im *Importer) importUpload(ctx context.Context, upload *Upload, req Request) (Report, error) {
	ctx, release, err := im.memory.Reserve(ctx, upload.UserID, upload.Size)
	if err != nil {
		return Report{}, err
	}
	defer release()
	req.Viewer = ledger.Owner(upload.UserID)
	req.ID = upload.ID
	req.FileName = upload.FileName
	req.Data = make([]byte, 0, upload.Size)
	for position := 0; int64(len(req.Data)) < upload.Size; position++ {
		var chunk uploadChunk
		if err := im.db.Query(ctx).Where("upload_id = ? AND position = ?", upload.ID, position).Take(&chunk).Error; err != nil {
			return Report{}, err
		}
		content, err := im.keys.Open(upload.getSealPurpose(), chunk.SealedContent)
		if err != nil {
			return Report{}, err
		}
		req.Data = append(req.Data, content...)
	}
	return im.Import(ctx, req)
}

// PreviewUpload is a dry run of an upload.
func (im *Importer) PreviewUpload(ctx context.Context, upload *Upload, options Options) (Report, error) {
	return im.importUpload(ctx, upload, Request{Options: options, DryRun: true})
}

// StartUpload imports upload in the background, so that closing the page does not cancel it. The returned channel closes when
// upload has become an import with the same id, or has a Failure.
func (im *Importer) StartUpload(ctx context.Context, upload *Upload, options Options) (<-chan struct{}, error) {
	if err := im.updateUpload(ctx, upload, map[string]any{"running": true, "done": 0, "total": 0, "failure": ""}); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	ended := make(chan struct{})
	logError := func(err error) {
		if err != nil {
			slog.ErrorContext(ctx, "import an upload", "error", err)
		}
	}
	go func() {
		defer close(ended)
		_, err := im.importUpload(ctx, upload, Request{Options: options, Progress: func(done, total int) {
			logError(im.updateUpload(ctx, upload, map[string]any{"done": done, "total": total}))
		}})
		if err == nil {
			logError(im.DiscardUpload(ctx, upload.UserID, upload.ID))
			return
		}
		failure := err.Error()
		if _, asked := errors.AsType[*statement.AmbiguityError](err); !asked && api.CodeOf(err) == api.CodeInternal {
			logError(err)
			failure = "The server ran into a fault, and nothing was added. Try again."
			if unavailable := database.ToUserError(err); unavailable != nil {
				failure = unavailable.Message
			}
		}
		logError(im.updateUpload(ctx, upload, map[string]any{"running": false, "failure": failure}))
	}()
	return ended, nil
}
