package xlsx

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/safexml"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/safezip"
)

// archive is the zip container of a workbook. Its parts are streamed, and never loaded whole.
type archive struct {
	parts    map[string]*zip.File // by normalized name
	maxBytes int64                // limits readBytes, and separately the text of the sheets
	// readBytes is the decompressed size of the parts opened so far. A part that is opened twice counts twice.
	readBytes int64
}

func openArchive(data []byte) (*archive, error) {
	parts, err := safezip.Open(data)
	if err != nil {
		return nil, err
	}
	a := &archive{parts: map[string]*zip.File{}, maxBytes: statement.MaxExpandedBytes(int64(len(data)))}
	var totalBytes int64
	for _, part := range parts {
		totalBytes += safezip.GetSize(part)
		if totalBytes > statement.MaxBytes {
			return nil, newExpansionError(statement.MaxBytes)
		}
		a.parts[normalizePartName(part.Name)] = part
	}
	return a, nil
}

// normalizePartName returns name as a lower-case absolute path, because part names are case-insensitive.
func normalizePartName(name string) string {
	return path.Join("/", strings.ToLower(strings.ReplaceAll(name, `\`, "/")))
}

func newDamagedError() error {
	return statement.NewParseError(0, "the file is a damaged workbook; download it again")
}

// newExpansionError reports a workbook that expands beyond maxBytes.
func newExpansionError(maxBytes int64) error {
	if maxBytes < statement.MaxBytes {
		return statement.NewTooLargeError("the workbook unpacks to more than %d times its size; save it as CSV", statement.MaxExpansion)
	}
	return statement.NewTooLargeError("the workbook unpacks to more than %d MiB; save it as CSV or export a shorter period", statement.MaxBytes>>20)
}

// scanPart calls visit for each start element of the part with the normalized name. visit may consume the element's content.
func (a *archive) scanPart(name string, visit func(*safexml.Reader, xml.StartElement) error) error {
	part := a.parts[name]
	if part == nil {
		return newDamagedError()
	}
	a.readBytes += part.FileInfo().Size()
	if a.readBytes > a.maxBytes {
		return newExpansionError(a.maxBytes)
	}
	content, err := part.Open()
	if err != nil {
		return newDamagedError()
	}
	defer func() { _ = content.Close() }() // Read has already returned any error
	for tokens := safexml.NewReader(content); err == nil; {
		var token xml.Token
		token, err = tokens.Token()
		if start, ok := token.(xml.StartElement); ok {
			err = visit(tokens, start)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	if parseErr, ok := errors.AsType[*statement.ParseError](err); ok {
		return parseErr
	}
	return newDamagedError()
}

// relationship is a reference from one part to another.
type relationship struct {
	kind   string // the last segment of the type URI, such as "sharedStrings"
	target string // a normalized part name
}

// readRelationships returns the relationships of the part named source, by id. The archive's own have the source "/".
func (a *archive) readRelationships(source string) (map[string]relationship, error) {
	directory, file := path.Split(source)
	byID := map[string]relationship{}
	err := a.scanPart(directory+"_rels/"+file+".rels", func(_ *safexml.Reader, element xml.StartElement) error {
		if element.Name.Local != "Relationship" {
			return nil
		}
		if len(byID) == safezip.MaxEntries {
			return statement.NewTooLargeError("the workbook refers to more than %d files", safezip.MaxEntries)
		}
		target := getAttribute(element, "Target")
		if !strings.HasPrefix(target, "/") {
			target = directory + target
		}
		byID[getAttribute(element, "Id")] = relationship{path.Base(getAttribute(element, "Type")), normalizePartName(target)}
		return nil
	})
	return byID, err
}

// findTarget returns the target of a relationship of the given kind, or fallback if there is none.
func findTarget(relationships map[string]relationship, kind, fallback string) string {
	for _, r := range relationships {
		if r.kind == kind {
			return r.target
		}
	}
	return fallback
}

// getAttribute returns the value of element's attribute with the local name, or "".
func getAttribute(element xml.StartElement, name string) string {
	for _, attribute := range element.Attr {
		if attribute.Name.Local == name {
			return attribute.Value
		}
	}
	return ""
}
