package field_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
)

func TestParseAmount_AcceptsBankFormats(t *testing.T) {
	for text, expected := range map[string]string{
		"-1,234.50": "-1234.50", "(12.00)": "-12.00", "12.00-": "-12.00", "CHF 1'200.00": "1200.00",
		"45.00 DR": "-45.00", "1.5E+01": "15.00", "1,01,250.00": "101250.00", "15.489999999999998": "15.49",
	} {
		_, amount, err := field.ParseAmount(text, statement.Point, 1)
		require.NoError(t, err, text)
		assert.Equal(t, expected, amount.String())
	}
}

func TestDateCache_ParsesBankFormats(t *testing.T) {
	for _, text := range []string{"14/03/2024", "14.3.24", "2024-03-14T23:30:00-08:00", "20240314", "March 14th, 2024", "14 mars 2024", "2024年3月14日"} {
		date, err := field.DateCache{}.Parse(text, statement.DMY, 1)
		require.NoError(t, err, text)
		assert.EqualValues(t, "2024-03-14", date, text)
	}
}
