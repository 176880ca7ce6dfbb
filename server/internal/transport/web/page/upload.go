package page

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"net/url"
	"strconv"

	"github.com/finfence/finfence/shared/api"
)

const maxTokenBytes = 64

// uploadedFile streams the file of a multipart form, and hashes what is read.
type uploadedFile struct {
	name    string
	content io.Reader
	hash    hash.Hash
}

// getHash reads the rest of the file and returns its hash. It returns "" if f is nil.
func (f *uploadedFile) getHash() string {
	if f == nil {
		return ""
	}
	_, _ = io.Copy(io.Discard, f.content) // a truncated file has a different hash
	return hex.EncodeToString(f.hash.Sum(nil))
}

// withUpload reads a multipart form as far as its file. The file's name and the request's
// size are added to the form's values, because the content is not known until action reads it.
func withUpload(action Handler) Handler {
	return func(r *Request) error {
		form, err := r.Request.MultipartReader()
		if err != nil {
			return action(r)
		}
		var token []byte
		part, err := form.NextPart()
		if err == nil && part.FormName() == formTokenField {
			if token, err = io.ReadAll(io.LimitReader(part, maxTokenBytes)); err == nil {
				part, err = form.NextPart()
			}
		}
		if err == nil && part.FileName() != "" {
			r.upload = &uploadedFile{name: part.FileName(), hash: sha256.New()}
			r.upload.content = io.TeeReader(part, r.upload.hash)
			r.Request.PostForm = url.Values{
				formTokenField: {string(token)}, "file_name": {part.FileName()}, "size": {strconv.FormatInt(r.Request.ContentLength, 10)},
			}
		}
		return action(r)
	}
}

// OpenUpload returns the name and content of the file that was submitted to an Upload route.
func (r *Request) OpenUpload() (name string, content io.Reader, err error) {
	if r.upload == nil {
		return "", nil, api.Invalid("file", "Choose a file.")
	}
	return r.upload.name, r.upload.content, nil
}
