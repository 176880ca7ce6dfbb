package importer_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/shared/api"
)

// formatCorrection returns the OFX elements to append to a row's id.
func formatCorrection(action, id string) string {
	return "<CORRECTFITID>" + id + "<CORRECTACTION>" + action
}

func TestCorrection_AppliesToEarlierImport(t *testing.T) {
	s := apptest.Start(t)
	original := []string{"01-05|DINER|-20.00", "01-06|GARAGE|-9.00"}
	january := buildOFX("1", "01-05|DINER|-20.00|A0001", "01-06|GARAGE|-9.00|A0002")
	for name, c := range map[string]struct {
		correction string
		want       []string
	}{
		"under a new id, months later": {"09-01|BISTRO|-26.00|B0001" + formatCorrection("REPLACE", "A0001"), []string{original[1], "09-01|BISTRO|-26.00"}},
		"under the same id":            {"01-05|DINER|-2.00|A0001" + formatCorrection("REPLACE", "A0001"), []string{"01-05|DINER|-2.00", original[1]}},
		"of the date alone":            {"01-04|DINER|-20.00|A0001" + formatCorrection("REPLACE", "A0001"), []string{"01-04|DINER|-20.00", original[1]}},
		"of the id alone":              {"01-05|DINER|-20.00|B0001" + formatCorrection("REPLACE", "A0001"), original},
		"that deletes":                 {"09-01|DINER|-20.00|B0001" + formatCorrection("DELETE", "A0001"), []string{"01-05|DINER|0.00", original[1]}},
	} {
		o := newTestUser(t, s)
		o.importInto("", january)
		id := o.listTransactions()[0].ID
		apptest.Call(o.NewKeyClient(), api.AnnotateTransaction, apptest.Args{"id": id, "memo": "cake"})

		correction := o.importInto("", buildOFX("1", c.correction))
		assert.Equal(t, api.ImportCounts{Updated: 1}, correction.ImportCounts, name)
		assert.Equal(t, c.want, o.formatRows(), name)
		for _, row := range o.listTransactions() {
			assert.Equal(t, row.Description != "GARAGE", row.ID == id && row.Memo == "cake", name)
		}

		assert.Equal(t, api.ImportCounts{Duplicates: 2}, o.importInto("", january).ImportCounts, name)
		assert.Equal(t, c.want, o.formatRows(), name)

		o.undoImport(correction)
		assert.Equal(t, original, o.formatRows(), name)
		assert.Equal(t, "cake", o.listTransactions()[0].Memo, name)
	}
}

func TestCorrection_IsLimitedToItsAccountAndLayout(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	o.importInto("Main", buildCSV("01-02|BAKERY|-1.00|A0001"))
	o.importInto("Other", buildOFX("2", "01-03|DINER|-2.00|A0001"))
	o.importInto("Main", buildOFX("1", "02-01|GARAGE|-3.00|B0001"+formatCorrection("DELETE", "A0001"), "02-01|GARAGE|-3.00|B0002"+formatCorrection("DELETE", "A0002")))
	o.importInto("Main", buildCSV("03-01|BOOKS|-4.00|A0002"))
	o.importInto("Other", buildOFX("2", "03-02|CINEMA|-5.00|A0002"))
	assert.Equal(t, []string{"01-02|BAKERY|-1.00", "01-03|DINER|-2.00", "03-01|BOOKS|-4.00", "03-02|CINEMA|-5.00"}, o.formatRows())
}

func TestCorrection_IsIndependentOfImportOrder(t *testing.T) {
	s := apptest.Start(t)
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		var files [4][]string
		var expected []string
		for n := range 8 {
			month := random.IntN(len(files))
			row, id := fmt.Sprintf("%02d-%02d|SHOP|-%d.00", month+1, n+1, n+1), fmt.Sprint("ID000", n)
			files[month] = append(files[month], row+"|"+id)
			for month++; month < len(files) && row != "" && random.IntN(2) == 0; month++ {
				action := []string{"REPLACE", "REPLACE", "DELETE"}[random.IntN(3)]
				row = fmt.Sprintf("%02d-%02d|SHOP|-%d.%02d", month+1, n+1, n+1, month)
				files[month] = append(files[month], row+"|"+id+"X"+formatCorrection(action, id))
				id += "X"
				if action == "DELETE" {
					row = ""
				}
			}
			if row != "" {
				expected = append(expected, row)
			}
		}
		o := newTestUser(t, s)
		for _, month := range append(random.Perm(len(files)), random.Perm(len(files))...) {
			o.importInto("Main", buildOFX("1", files[month]...))
		}
		assert.ElementsMatch(t, expected, o.formatRows(), "seed %d", seed)

		var joined strings.Builder
		for _, lines := range files {
			joined.WriteString(buildOFX("1", lines...))
		}
		o = newTestUser(t, s)
		o.importInto("Main", joined.String())
		assert.ElementsMatch(t, expected, o.formatRows(), "seed %d, as one file", seed)
	}
}

func TestCorrection_IgnoresOtherRowsWithSameID(t *testing.T) {
	s := apptest.Start(t)
	numbered := newTestUser(t, s)
	numbered.importInto("", buildOFX("1", "01-01|RENT|-900.00|1"))
	numbered.importInto("", buildOFX("1", "03-01|DINER|-20.00|1", "03-02|DINER|-26.00|2"+formatCorrection("REPLACE", "1")))
	numbered.importInto("", buildOFX("1", "04-01|SALARY|2000.00|1"))
	assert.Equal(t, []string{"01-01|RENT|-900.00", "03-02|DINER|-26.00", "04-01|SALARY|2000.00"}, numbered.formatRows())

	refunded := newTestUser(t, s)
	refunded.importInto("", buildOFX("1", "01-01|SHOP|-20.00|A0001", "01-20|SHOP|5.00|A0001"))
	refunded.importInto("", buildOFX("1", "01-01|SHOP|-26.00|B0001"+formatCorrection("REPLACE", "A0001")))
	assert.Equal(t, []string{"01-01|SHOP|-26.00", "01-20|SHOP|5.00"}, refunded.formatRows())
}

func TestCorrection_CorrectedRowMatchesNoOtherRow(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	o.importInto("Main", buildCSV("01-05|DINER|-20.00"))
	o.importInto("Main", buildOFX("1", "02-01|DINER|-20.00|B0001"+formatCorrection("DELETE", "A0001")))
	o.importInto("Main", buildOFX("1", "01-05|DINER|-20.00|A0001", "01-05|DINER|-20.00|A0002"))
	assert.Equal(t, []string{"01-05|DINER|-20.00"}, o.formatRows())
}
