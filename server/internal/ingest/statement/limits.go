package statement

import "cmp"

// Every collection that a parser fills is bounded by the size of its input or by one of these limits.
const (
	// MaxBytes limits a file, its text once decoded to UTF-8, and an archive once decompressed.
	MaxBytes = 256 << 20
	// MaxRows limits the transactions of a file.
	MaxRows = 2_000_000
	// MaxItems limits the total of a file's split lines, tags, holdings, securities, corrections and skipped lines.
	MaxItems = 2_000_000
	// MaxAccounts limits the accounts of a file.
	MaxAccounts = 200
	// MaxColumns limits the columns of a table and the fields of a record.
	MaxColumns = 256
	// MaxSheets limits the sheets of a workbook.
	MaxSheets = 50
	// MaxDepth limits the nesting of elements.
	MaxDepth = 64
	// MaxSplits limits the split lines of one transaction.
	MaxSplits = 100
	// MaxExpansion limits the ratio of an archive's decompressed size to its own size.
	MaxExpansion = 100

	expansionAllowance = 8 << 20 // bytes that an archive may decompress to beyond MaxExpansion
)

// MaxExpandedBytes returns the most bytes that an archive of size bytes may decompress to.
func MaxExpandedBytes(size int64) int64 {
	return min(MaxBytes, expansionAllowance+MaxExpansion*size)
}

// CheckRowCount returns an error if count exceeds MaxRows.
func CheckRowCount(count int) error {
	if count > MaxRows {
		return NewTooLargeError("the file has more than %d transactions; export a shorter period", MaxRows)
	}
	return nil
}

// CheckColumnCount returns an error if count exceeds MaxColumns.
func CheckColumnCount(count int) error {
	if count > MaxColumns {
		return NewTooLargeError("the table has more than %d columns", MaxColumns)
	}
	return nil
}

// CheckSheetCount returns an error if count exceeds MaxSheets.
func CheckSheetCount(count int) error {
	if count > MaxSheets {
		return NewTooLargeError("the workbook has more than %d sheets", MaxSheets)
	}
	return nil
}

// CheckDepth returns an error if depth exceeds MaxDepth.
func CheckDepth(depth int) error {
	if depth > MaxDepth {
		return NewTooLargeError("the file's elements nest more than %d deep", MaxDepth)
	}
	return nil
}

// CountRow counts one transaction against MaxRows.
func (f *File) CountRow() error {
	f.rowCount++
	return CheckRowCount(f.rowCount)
}

// CountItems counts n items against MaxItems.
func (f *File) CountItems(n int) error {
	f.itemCount += n
	if f.itemCount > MaxItems {
		return NewTooLargeError("the file has more than %d splits, tags, holdings and lines that are not transactions; export a shorter period", MaxItems)
	}
	return nil
}

// AddCounts counts the rows and items of other, which is merged into f, against MaxRows and MaxItems.
func (f *File) AddCounts(other *File) error {
	f.rowCount += other.rowCount
	return cmp.Or(CheckRowCount(f.rowCount), f.CountItems(other.itemCount))
}

// SkipLine appends line to f.Skipped and counts it against MaxItems.
func (f *File) SkipLine(line int) error {
	f.Skipped = append(f.Skipped, line)
	return f.CountItems(1)
}
