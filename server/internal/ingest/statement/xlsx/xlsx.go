// Package xlsx reads Office Open XML workbooks. It streams only the parts that contain cell values, because
// a workbook loaded whole can take thousands of times its size in memory.
package xlsx

import (
	"encoding/xml"
	"time"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/delimited"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/safexml"
	"github.com/finfence/finfence/server/internal/ingest/statement/table"
)

// ReadSheets returns the visible, non-empty sheets of the workbook in data.
func ReadSheets(data []byte) ([]table.Source, error) {
	a, err := openArchive(data)
	if err != nil {
		return nil, err
	}
	relationships, err := a.readRelationships("/")
	if err != nil {
		return nil, err
	}
	workbookPart := findTarget(relationships, "officeDocument", "/xl/workbook.xml")
	entries, epoch, err := a.readSheetList(workbookPart)
	if err != nil {
		return nil, err
	}
	if relationships, err = a.readRelationships(workbookPart); err != nil {
		return nil, err
	}
	shared, err := a.readSharedStrings(findTarget(relationships, "sharedStrings", "/xl/sharedstrings.xml"))
	if err != nil {
		return nil, err
	}
	var sheets []table.Source
	remainingBytes := a.maxBytes
	for _, entry := range entries {
		if !entry.visible {
			continue
		}
		text, err := a.convertSheet(relationships[entry.relationshipID].target, shared, remainingBytes)
		if err != nil {
			return nil, err
		}
		remainingBytes -= int64(len(text))
		if text != "" {
			source := delimited.NewSource(text, ',')
			source.Format = statement.XLSX
			source.Name = entry.name
			source.Epoch = epoch
			source.StoresNumbers = true
			sheets = append(sheets, source)
		}
	}
	return sheets, nil
}

// sheetEntry is one item of a workbook's list of sheets.
type sheetEntry struct {
	name           string
	relationshipID string
	visible        bool
}

// readSheetList returns the sheets that the workbook part with the given name lists, and day zero of its serial dates.
func (a *archive) readSheetList(name string) (entries []sheetEntry, epoch time.Time, err error) {
	epoch = field.SpreadsheetEpoch
	err = a.scanPart(name, func(_ *safexml.Reader, element xml.StartElement) error {
		switch element.Name.Local {
		case "workbookPr":
			if flag := getAttribute(element, "date1904"); flag == "1" || flag == "true" {
				epoch = field.SpreadsheetEpoch1904
			}
		case "sheet":
			if err := statement.CheckSheetCount(len(entries) + 1); err != nil {
				return err
			}
			state := getAttribute(element, "state")
			entries = append(entries, sheetEntry{statement.CleanText(getAttribute(element, "name")),
				getAttribute(element, "id"), state == "" || state == "visible"})
		}
		return nil
	})
	return entries, epoch, err
}
