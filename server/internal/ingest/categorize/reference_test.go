//go:build reference

package categorize

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These tests read real card descriptors from the directory FF_TEST_DESCRIPTORS. They report totals only:
// a held-back descriptor that is printed can influence the rules, and then no longer measures them.

var letterRuns = regexp.MustCompile(`[A-Z]+`)

// isHeldBack assigns a third of the merchants to the held-back set, by a hash of the first four letters of the name.
func isHeldBack(descriptor string) bool {
	if i := strings.IndexByte(descriptor, '*'); i >= 0 && i <= 8 && letterRuns.MatchString(descriptor[i:]) {
		descriptor = descriptor[i:]
	}
	words := slices.DeleteFunc(letterRuns.FindAllString(descriptor, -1), func(word string) bool { return word == "WWW" || word == "THE" })
	letters := strings.Join(words, "")
	return sha256.Sum256([]byte(letters[:min(len(letters), 4)]))[0]%3 == 0
}

// readRecords returns the tab-separated records of the file name, without its header.
func readRecords(name string) (records [][]string, err error) {
	content, err := os.ReadFile(filepath.Join(os.Getenv("FF_TEST_DESCRIPTORS"), name))
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(content)) {
		records = append(records, strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
	}
	return records[1:], nil
}

func toPercent(part, total int) float64 { return 100 * float64(part) / float64(total) }

func TestReferenceDescriptors_Coverage(t *testing.T) {
	records, err := readRecords("birmingham.tsv")
	require.NoError(t, err)
	var descriptorCount, coveredDescriptorCount, rowCount, coveredRowCount int
	for _, record := range records {
		if !isHeldBack(record[0]) {
			continue
		}
		rows, err := strconv.Atoi(record[1])
		require.NoError(t, err)
		descriptorCount++
		rowCount += rows
		if describePurchase(record[0], "GBP", "Europe/London").Category != "" {
			coveredDescriptorCount++
			coveredRowCount += rows
		}
	}
	coverage := toPercent(coveredDescriptorCount, descriptorCount)
	t.Logf("coverage: %.1f%% of %d held-back descriptors, %.1f%% of their %d transactions",
		coverage, descriptorCount, toPercent(coveredRowCount, rowCount), rowCount)
	assert.Greater(t, coverage, 50.0)
}

// labels.tsv is optional. Its columns are a held-back descriptor, the acceptable category keys ("?" if the
// merchant is unknown to the labeller) and the acceptable names. Alternatives are separated by "|".
func TestReferenceDescriptors_PrecisionAndNames(t *testing.T) {
	records, err := readRecords("labels.tsv")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("FF_TEST_DESCRIPTORS has no labels.tsv")
	}
	require.NoError(t, err)
	var judgedCounts, correctCounts [Certain + 1]int
	exactNameCount := 0
	for _, record := range records {
		require.True(t, isHeldBack(record[0]))
		result := describePurchase(record[0], "GBP", "Europe/London")
		if record[1] != "?" {
			judgedCounts[result.Confidence]++
			if slices.Contains(strings.Split(record[1], "|"), result.Category) {
				correctCounts[result.Confidence]++
			}
		}
		if slices.ContainsFunc(strings.Split(record[2], "|"), func(name string) bool {
			return newFoldedText(name).compact == newFoldedText(result.Merchant).compact
		}) {
			exactNameCount++
		}
	}
	precision := toPercent(correctCounts[Weak]+correctCounts[Certain], judgedCounts[Weak]+judgedCounts[Certain])
	nameAccuracy := toPercent(exactNameCount, len(records))
	t.Logf("precision: %.1f%% (certain: %d of %d, weak: %d of %d); exact names: %.1f%% of %d descriptors",
		precision, correctCounts[Certain], judgedCounts[Certain], correctCounts[Weak], judgedCounts[Weak], nameAccuracy, len(records))
	assert.Greater(t, precision, 85.0)
	assert.Greater(t, nameAccuracy, 70.0)
}
