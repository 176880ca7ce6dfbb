package categorize

import (
	"cmp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/finfence/finfence/server/internal/ledger"
)

func TestMerchant_ExtractsName(t *testing.T) {
	for descriptor, expected := range map[string]string{
		"SQ *BLUE DOOR CAFE 0042 OAKLAND CA":                        "Blue Door Cafe",
		"TST* LUCKY NOODLE HOUSE SAN FRANCISCO CA":                  "Lucky Noodle House",
		"PURCHASE AUTHORIZED ON 03/14 HILLSIDE VET ANYTOWN OH S384": "Hillside Vet",
		"CHECKCARD 0108 SPOTIFY USA 877-5550100 NY":                 "Spotify",
		"AMZN Mktp US*2K4XY9BP1":                                    "Amazon",
		"PAYPAL *NETFLIX.COM":                                       "Netflix",
		"PAYPAL TRANSFER":                                           "Paypal Transfer",
		"PAYPAL INST XFER 260803~ Tran: ACH":                        "Paypal Inst Xfer",
		"UBER *EATS PENDING":                                        "Uber Eats",
		"UBER *TRIP HELP.UBER.COM":                                  "Uber",
		"POS DEBIT 7-ELEVEN 34412":                                  "7-Eleven",
		"POS10SEP DOMINO'S PIZ":                                     "Domino's",
		"CARD PAYMENT TO TESCO STORES 3297 ON 04-03-2026":           "Tesco",
		"NORTHWIND LABS INC DES:PAYROLL ID:99812 INDN:DOE":          "Northwind Labs",
		"CITY WATER DEPT PPD ID: 1234567890":                        "City Water Dept",
		"GOLDEN LOTUS RESTAURNEW YORK            NY":                "Golden Lotus Restaur",
		"BLUE MOON BREWING CO":                                      "Blue Moon Brewing",
		"JOE'S DINER SPRINGFIELD IL":                                "Joe's Diner",
		"BANK OF LONDON":                                            "Bank of London",
		"CB BOULANGERIE DU MARCHÉ 12/03":                            "Boulangerie du Marché",
		"Zelle payment to John Lewis 21998812":                      "John Lewis",
		"Online Transfer to SAV ...4417 transaction#: 99":           "Online Transfer to SAV",
		"Check Paid #558":                                           "Check Paid",
		"Corner Bakery & Deli":                                      "Corner Bakery & Deli",
		"東京ラーメン 0012":                                               "東京ラーメン",
		"4111111111111111":                                          "",
		"":                                                          "",
	} {
		assert.Equal(t, expected, Merchant(descriptor), descriptor)
	}
}

func TestDescribe_CategorizesByText(t *testing.T) {
	const out, in = -1000, 1000
	for _, c := range []struct {
		text    string
		amount  int64
		account ledger.AccountType
		want    string
	}{
		{"TRADER JOE'S #552", out, ledger.Credit, "groceries"},
		{"COSTCO GAS #0123", out, ledger.Credit, "gas"},
		{"SHELL OIL 57444", out, ledger.Credit, "gas"},
		{"SHELL BEACH CAFE", out, ledger.Credit, "coffee"},
		{"DELTA DENTAL OF OHIO", out, ledger.Checking, "insurance"},
		{"COLLEGE PIZZA", out, ledger.Credit, "restaurants"},
		{"TARGET 00012 COLLEGE PARK MD", out, ledger.Credit, "shopping"},
		{"TST* THE OLD MILL", out, ledger.Credit, "restaurants"},
		{"Bäckerei Müller", out, ledger.Checking, "groceries"},
		{"QUUXCO 8812", out, ledger.Credit, ""},

		// Each side of a card payment, classified independently.
		{"AUTOMATIC PAYMENT - THANK YOU", in, ledger.Credit, "card_payment"},
		{"CAPITAL ONE AUTOPAY PYMT", in, ledger.Credit, "card_payment"},
		{"IHRE ZAHLUNG - BESTEN DANK", in, ledger.Credit, "card_payment"},
		{"RETURNED PAYMENT", out, ledger.Credit, "card_payment"},
		{"CHASE CREDIT CRD AUTOPAY PPD ID: 4760039224", out, ledger.Checking, "card_payment"},
		{"AMEX EPAYMENT ACH PMT", out, ledger.Checking, "card_payment"},
		{"DISCOVER E-PAYMENT 4412", out, ledger.Checking, "card_payment"},
		{"AMAZON STORE CARD PAYMENT", out, ledger.Checking, "card_payment"},
		// Rows that resemble a card payment.
		{"CARD PAYMENT TO QUUXCO", out, ledger.Checking, ""},
		{"CAPITAL ONE AUTO FINANCE PMT", out, ledger.Checking, "loans"},
		{"GEICO AUTOPAY", out, ledger.Credit, "insurance"},
		{"QUUXCO ONLINE PAYMENT", out, ledger.Credit, ""},
		{"RETURNED PAYMENT FEE", out, ledger.Credit, "fees"},

		// A credit on a card is never income.
		{"RETURN - BEST BUY", in, ledger.Credit, "electronics"},
		{"AMAZON PAYMENTS", in, ledger.Credit, "shopping"},
		{"QUUXCO PAYMENT REFUND", in, ledger.Credit, ""},
		{"CASH BACK REWARD", in, ledger.Credit, ""},
		{"INTEREST CHARGE REVERSAL", in, ledger.Credit, "fees"},

		{"WALMART PAYROLL PPD ID: 1", in, ledger.Checking, "paycheck"},
		{"WALMART ASSOCIATES PPD ID: 1", in, ledger.Checking, ""},
		{"WALMART #1234", in, ledger.Checking, "shopping"},
		{"ST MARY HOSPITAL", in, ledger.Checking, ""},
		{"IRS TREAS 310 TAX REF", in, ledger.Checking, "taxes"},
		{"INTEREST PAYMENT", in, ledger.Checking, "interest"},
		{"PURCHASE INTEREST CHARGE", out, ledger.Credit, "fees"},
		{"NON-CHASE ATM FEE", out, ledger.Checking, "fees"},
		{"ATM WITHDRAWAL 000123 MAIN ST", out, ledger.Checking, "cash"},
		{"PLANET FITNESS ANNUAL FEE", out, ledger.Checking, "fitness"},

		{"Online Transfer to SAV ...4417", out, ledger.Checking, "transfer"},
		{"OVERDRAFT TRANSFER", in, ledger.Checking, "transfer"},
		{"VANGUARD BUY INVESTMENT", out, ledger.Checking, "savings_investments"},
		{"TRANSFER TO J SMITH", out, ledger.Checking, ""},
		{"VANGUARD CLEANING SYSTEMS", out, ledger.Checking, "home"},
		{"FIDELITY NATIONAL TITLE", out, ledger.Checking, ""},
		{"WIRE TRANSFER FEE", out, ledger.Checking, "fees"},
		{"Zelle payment to John Lewis", out, ledger.Checking, ""},
		{"Zelle payment to Sam for rent", out, ledger.Checking, "rent"},

		{"WELLS FARGO HOME MTG AUTO PAY", out, ledger.Checking, "mortgage"},
		{"PAYMENT RECEIVED", in, ledger.Loan, "transfer"},
		{"BUY 10 VTI", out, ledger.Investment, "savings_investments"},
		{"DIVIDEND VTI", in, ledger.Investment, "interest"},
	} {
		actual := Describe(Row{Description: c.text, Amount: c.amount, Account: c.account})
		assert.Equal(t, c.want, actual.Category, c.text)
	}
}

func TestDescribe_ReportsSourceAndConfidence(t *testing.T) {
	for expected, row := range map[Result]Row{
		{"Netflix", "streaming", SourceBrand, Certain}:          {Description: "NETFLIX.COM", BankCategory: "Entertainment", Amount: -1},
		{"Quuxco", "restaurants", SourceBankLabel, Certain}:     {Description: "QUUXCO", BankCategory: "Food & Drink", Amount: -1},
		{"Quuxco", "groceries", SourceMCC, Certain}:             {Description: "QUUXCO", MCC: "5411", Amount: -1},
		{"Quuxco", "hotels", SourceMCC, Certain}:                {Description: "QUUXCO", MCC: "3509", Amount: -1},
		{"Quuxco", "charity", SourceMCC, Certain}:               {Description: "QUUXCO", MCC: "8398", Amount: -1},
		{"Quuxco", "", "", 0}:                                   {Description: "QUUXCO", BankCategory: "Income", Amount: 1, Account: ledger.Credit},
		{"Erika Muster", "rent", SourceKeyword, Certain}:        {Payee: "Erika Muster", Description: "Miete Oktober", Amount: -1},
		{"Max Muster", "rent", SourceKeyword, Certain}:          {Payee: "Max Muster", Description: "Max Muster Miete Oktober", Amount: -1},
		{"Quuxco Cafe", "coffee", SourceKeyword, Certain}:       {Payee: "POS PURCHASE", Description: "POS PURCHASE QUUXCO CAFE", Amount: -1},
		{"Quuxco Supplies", "shopping", SourceKeyword, Weak}:    {Description: "QUUXCO SUPPLIES", Amount: -1},
		{"Quuxco Supplies", "pets", SourceMCC, Certain}:         {Description: "QUUXCO SUPPLIES", MCC: "5995", Amount: -1},
		{"Quuxco", "restaurants", SourceProcessor, Certain}:     {Description: "TST* QUUXCO", Amount: -1},
		{"Delta", "flights", SourceBrand, Weak}:                 {Description: "DELTA QUUX CROSSING", Amount: -1},
		{"Jewson", "home", SourceBrand, Weak}:                   {Description: "JEWSON LTD", Amount: -1, Currency: "USD"},
		{"Jewson", "home", SourceBrand, Certain}:                {Description: "JEWSON LTD", Amount: -1, Currency: "GBP"},
		{"Monthly Service Fee", "fees", SourceRowType, Certain}: {Description: "MONTHLY SERVICE FEE", Amount: -1},
	} {
		assert.Equal(t, expected, Describe(row))
	}
}

func TestCategoryNamed_MapsExternalNames(t *testing.T) {
	for name, expected := range map[string]string{
		"Gas & Fuel": "gas", "gas_and_fuel": "gas", "Everyday: Dining Out": "restaurants", "Auto:Fuel": "gas",
		"Merchandise & Supplies-Groceries": "groceries", "Credit Card Payment": "card_payment", "[Savings]": "transfer",
		"🛒 Groceries": "groceries", "Personal Care": "personal_care", "Woodworking": "", "Payment/Credit": "", "": "",
	} {
		actual, ok := CategoryNamed(name)
		assert.Equal(t, expected, actual, name)
		assert.Equal(t, expected != "", ok, name)
	}
}

func TestDictionary_HasNoConflictingEntries(t *testing.T) {
	d := loadDictionary()
	for _, bucket := range d.brands {
		namesByKey := map[string]string{}
		for _, b := range bucket {
			assert.Equal(t, cmp.Or(namesByKey[b.key], b.name), b.name, b.key)
			namesByKey[b.key] = b.name
		}
	}
	for _, bucket := range d.trades {
		categoriesByKeyword := map[string]string{}
		for _, keyword := range bucket {
			assert.Equal(t, cmp.Or(categoriesByKeyword[keyword.folded], keyword.value.category), keyword.value.category, keyword.folded)
			categoriesByKeyword[keyword.folded] = keyword.value.category
		}
	}
	for section := range readEntries("noise") {
		require.True(t, section == "lead_in" || section == "city" || noiseClassesBySection[section] != 0, section)
	}
	for section := range readEntries("cues") {
		require.Contains(t, cuesBySection, section)
	}
}

func TestDescribe_ArbitraryTextYieldsValidName(t *testing.T) {
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"POS ", "SQ *", "PAYROLL ", "INTEREST ", "DIVIDEND ", " NY", "  ", "4111111111111111", "#", ":", "É", "CASHBACK ",
	}))
	rapid.Check(t, func(t *rapid.T) {
		description := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		actual := Describe(Row{Description: description, Amount: 1, Account: ledger.Credit})
		require.False(t, isIncome(actual.Category) && actual.Category != keyPaycheck, "only pay is income on a card")
		require.True(t, utf8.ValidString(actual.Merchant))
		require.LessOrEqual(t, utf8.RuneCountInString(actual.Merchant), maxNameRunes)
		require.NotContains(t, actual.Merchant, "1111")
	})
}

func BenchmarkNewDictionary(b *testing.B) {
	for b.Loop() {
		newDictionary()
	}
}

func BenchmarkDescribe(b *testing.B) {
	rows := []Row{
		{Description: "CHECKCARD 0108 SPOTIFY USA 877-5550100 NY", Amount: -1},
		{Description: "SQ *BLUE DOOR CAFE 0042 OAKLAND CA", Amount: -1},
		{Description: "QUUXCO TRADING SPRINGFIELD IL", Amount: -1},
	}
	for i := 0; b.Loop(); i++ {
		Describe(rows[i%len(rows)])
	}
}
