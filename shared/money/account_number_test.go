package money_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/shared/money"
)

func TestMaskIBANsAndCards_MasksValidIBANsOnly(t *testing.T) {
	for text, expected := range map[string]string{
		"DE89370400440532013000":                          "****3000",
		"to DE89 3704 0044 0532 0130 00 rent":             "to ****3000 rent",
		"IBANDE89370400440532013000BIC":                   "IBAN****3000BIC",
		"gb82 west 1234 5698 7654 32, NL91ABNA0417164300": "****5432, ****4300",
		"FR14 2004 1010 0505 0001 3M02 606":               "****2606",
		"NO93\u00a08601\u00a01117\u00a0947":               "****7947",
		"DE88370400440532013000":                          "DE88370400440532013000",
		"DE893704004405320130001":                         "DE893704004405320130001",
		"DE8937040044053201":                              "DE8937040044053201",
		"RF18539007547034":                                "RF18539007547034",
		"card 4111 1111 1111 1111":                        "card ****1111",
	} {
		assert.Equal(t, expected, money.MaskIBANsAndCards(text))
	}
}

func TestMaskAccountNumbers_MasksLongNumbersThatMatch(t *testing.T) {
	for text, expected := range map[string]string{
		"FROM 000987650304 REF 123456789": "FROM ****0304 REF 123456789",
		"ACCT#87650304":                   "ACCT#****0304",
		"12-34-56 87650304":               "12-34-56 ****0304",
		"9 8765 0304 12":                  "****0304 12",
		"on 2024-03-04 at 0304":           "on 2024-03-04 at 0304",
		"":                                "",
	} {
		assert.Equal(t, expected, money.MaskAccountNumbers(text, func(digits string) bool { return strings.HasSuffix(digits, "0304") }))
	}
}
