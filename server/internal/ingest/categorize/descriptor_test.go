package categorize

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/money"
)

func describePurchase(descriptor string, currency money.Currency, timeZone string) Result {
	row := Row{Description: descriptor, Amount: -1, Account: ledger.Credit, Currency: currency}
	return loadDictionary().describe(row, lookupCountry(timeZone)).Result
}

func TestDescribe_NormalizesDescriptors(t *testing.T) {
	for descriptor, expected := range map[string]string{
		"IN *NORTHGATE PLUMBING 555-123-4567 CA":            "Northgate Plumbing/home",
		"LITTLE OAKS DAYCARE INV20391":                      "Little Oaks Daycare/kids",
		"LITTLE OAKS DAYCARE PAYMENT 7GH3K2":                "Little Oaks Daycare/kids",
		"LITTLE OAKS DAYCARE TUITION JAN 2026":              "Little Oaks Daycare/kids",
		"LITTLE OAKS DAYCARE BQ7ZKD":                        "Little Oaks Daycare/kids",
		"LITTLE OAKS DAYCARE KJAHDE7":                       "Little Oaks Daycare/kids",
		"LITTLE OAKS DAYCARE XKQJZT":                        "Little Oaks Daycare/kids",
		"ZELLE FROM MARY JONES ON 03/04 REF # PP0ABC123":    "Mary Jones/",
		"Zelle Transfer Conf# abc123xyz; JOHN DOE":          "John Doe/",
		"CASH APP*JOHN DOE 800-5550100 CA":                  "John Doe/",
		"VENMO DES:PAYMENT ID:1234 INDN:JANE DOE CO ID:555": "Venmo/",
		"TRADER JOE S #552 PASADENA CA":                     "Trader Joe's/groceries",
		"OLIVEGARDEN 0021":                                  "Olive Garden/restaurants",
		"MAGGIANOS LITTLE ITA":                              "Maggiano's Little Italy/restaurants",
		"LA MAISON DU CHOCOLANew York NY":                   "La Maison du Chocola/groceries",
		"SQ *MARIA'S TAQUERIA Rancho Cucamonga CA":          "Maria's Taqueria/restaurants",
		"HAPPY PET CO BEND OR":                              "Happy Pet/pets",
		"SAFE WAY PLUMBING TULSA OK":                        "Safe Way Plumbing/home",
		"LOWES FOODS #123 CARY NC":                          "Lowes Foods/groceries",
		"WALMART PHARMACY 10-1234":                          "Walmart/pharmacy",
		"CHURCH ST DELI":                                    "Church St Deli/restaurants",
		"WWW.QUUXPLUMBING.CO.UK":                            "Quuxplumbing/home",
		"AMERICAN RED CROSS":                                "Red Cross/charity",
		"MOBILE DEPOSIT":                                    "Mobile Deposit/",
		"Stadtbaeckerei Schmidt GmbH//Muenster/DE":          "Stadtbaeckerei Schmidt/groceries",
		"CARTE X1234 12/03 PHARMACIE DU MARCHE PARIS 11":    "Pharmacie du Marche/pharmacy",
		"1234 04MAR26 C , SQ *HOXTON BARBERS , LONDON GB":   "Hoxton Barbers/personal_care",
	} {
		result := describePurchase(descriptor, "USD", "UTC")
		assert.Equal(t, expected, result.Merchant+"/"+result.Category, descriptor)
	}
}

func TestDescribe_ChoosesBrandByCountry(t *testing.T) {
	assert.Equal(t, "groceries", describePurchase("METRO 123", "CAD", "UTC").Category)
	assert.Equal(t, "groceries", describePurchase("METRO 123", "USD", "America/Toronto").Category)
	assert.Equal(t, "transit", describePurchase("METRO 123", "USD", "America/New_York").Category)
	assert.Equal(t, "transit", describePurchase("METRO TRANSIT 123", "CAD", "America/Toronto").Category)
	assert.Equal(t, "groceries", describePurchase("JUMBO 123", "EUR", "Europe/Amsterdam").Category)
	assert.NotEqual(t, "groceries", describePurchase("JUMBO 123", "EUR", "Europe/Athens").Category)
}

// The generator is JavaScript, so this checks that it sorts and normalizes as the Go code does.
func TestSortedTable_MatchesGeneratedFiles(t *testing.T) {
	for _, table := range []sortedTable{brandTable, cityTable, timeZoneTable} {
		lines := slices.Collect(strings.Lines(string(table)))
		var keys []string
		for _, line := range lines {
			key, _ := cutAt(line, '\t')
			keys = append(keys, key)
			if _, ok := table.lookup(key); !ok {
				require.Fail(t, "lookup does not find a record", line)
			}
		}
		require.True(t, slices.IsSorted(keys))
		_, ok := table.lookup("ZZZZZZZZZ")
		assert.False(t, ok)
	}
	for key, name := range map[string]string{"PRESSBYRAN": "Pressbyrån", "FOTEX": "Føtex", "JEANCOUTU": "Jean Coutu"} {
		_, ok := brandTable.lookup(newFoldedText(name).compact)
		assert.True(t, ok, key)
	}
}

// market contains what the descriptor generator combines for one country.
type market struct {
	currency money.Currency
	timeZone string
	// merchants are "Name/category": chains, then invented independent businesses.
	merchants, prefixes, cities []string
	regionCode                  string
}

var markets = []market{
	{
		"USD", "America/Chicago",
		[]string{"Trader Joe's/groceries", "Schlotzsky's/restaurants", "Dick's Sporting Goods/shopping", "Brookshire's/groceries", "Pet Supermarket/pets",
			"Harlow's Auto Repair/auto", "Pinecrest Family Dentistry/health", "Marlowe Taqueria/restaurants", "Bright Acorn Daycare/kids"},
		[]string{"", "POS DEBIT ", "CHECKCARD 0312 ", "PURCHASE AUTHORIZED ON 03/14 "}, []string{"AUSTIN", "ROUND ROCK", "SUGAR LAND", "WACO"}, "TX",
	},
	{
		"CAD", "America/Toronto",
		[]string{"Tim Hortons/coffee", "Jean Coutu/pharmacy", "Giant Tiger/shopping", "Home Hardware/home", "Boulangerie Tremblay/groceries",
			"Kestrel Ridge Veterinary/pets", "Northway Physiotherapy/health"},
		[]string{"", "POS PURCHASE ", "INTERAC PURCHASE - 4412 "}, []string{"TORONTO", "THUNDER BAY", "GUELPH"}, "ON",
	},
	{
		"GBP", "Europe/London",
		[]string{"Sainsbury's/groceries", "Poundstretcher/shopping", "Gourmet Burger Kitchen/restaurants", "Card Factory/gifts", "Hartwell Butchers/groceries",
			"Ashcombe Service Station/gas", "Pemberton Florists/gifts"},
		[]string{"", "CARD PAYMENT TO ", "VIS "}, []string{"LONDON", "MILTON KEYNES", "SOLIHULL"}, "GBR",
	},
	{
		"EUR", "Europe/Berlin",
		[]string{"Edeka/groceries", "Hugendubel/shopping", "Deichmann/clothing", "Landbäckerei Vogt/groceries", "Rosen Apotheke/pharmacy", "Gasthaus Lindner/restaurants"},
		[]string{"", "KARTENZAHLUNG ", "SEPA LASTSCHRIFT "}, []string{"BERLIN", "MUENCHEN", "BAD HOMBURG", "BIELEFELD"}, "DEU",
	},
	{
		"EUR", "Europe/Paris",
		[]string{"Intermarché/groceries", "Mr.Bricolage/home", "Brioche Dorée/groceries", "Boucherie Lemoine/groceries", "Pharmacie des Halles/pharmacy"},
		[]string{"CB ", "CARTE X4412 12/03 ", "PAIEMENT PAR CARTE "}, []string{"PARIS", "NANTES", "LE HAVRE"}, "FRA",
	},
	{
		"EUR", "Europe/Madrid",
		[]string{"Mercadona/groceries", "Ahorramás/groceries", "Ferretería Ortega/home", "Peluquería Marisol/personal_care"},
		[]string{"", "COMPRA EN "}, []string{"MADRID", "ZARAGOZA"}, "ESP",
	},
	{
		"AUD", "Australia/Sydney",
		[]string{"Woolworths/groceries", "Supercheap Auto/auto", "Guzman y Gomez/restaurants", "Wattle Grove Bakery/groceries", "Kirra Smash Repairs/auto"},
		[]string{"", "EFTPOS ", "VISA DEBIT PURCHASE CARD 4412 "}, []string{"SYDNEY", "WAGGA WAGGA", "DUBBO"}, "NSW AUS",
	},
}

// generateDescriptor decorates name as a processor, a card network and a bank of m do. It also returns the part of
// name that truncation retained.
func (m market) generateDescriptor(random *rand.Rand, name string) (descriptor, retainedName string) {
	choose := func(options ...string) string { return options[random.IntN(len(options))] }
	// Card networks carry ASCII. An apostrophe is kept, dropped or replaced by a space.
	name = strings.NewReplacer("Ä", "AE", "É", "E", "Á", "A", "Í", "I", "'", choose("'", "", " ")).Replace(strings.ToUpper(name))
	processor := choose("", "", "", "SQ *", "SUMUP *", "PAYPAL *", "IN *")
	field := processor + name + choose("", "", fmt.Sprintf(" #%d", 100+random.IntN(9000)), fmt.Sprintf(" %04d", random.IntN(10000)))
	separator := " "
	if width := 22 + 3*random.IntN(2); len(field) >= width {
		field = field[:width]
		separator = choose(" ", "")
	}
	location := choose("", separator+choose(m.cities...)+" "+m.regionCode)
	return choose(m.prefixes...) + field + location, name[:min(len(name), len(field)-len(processor))]
}

func TestDescribe_GeneratedDescriptorsMeetAccuracyTargets(t *testing.T) {
	const samplesPerMarket = 500
	random := rand.New(rand.NewPCG(1, 2))
	for _, m := range markets {
		var categorizedCount, correctCount, exactNameCount int
		var failures []string
		for range samplesPerMarket {
			name, category := cutAt(m.merchants[random.IntN(len(m.merchants))], '/')
			descriptor, retainedName := m.generateDescriptor(random, name)
			result := describePurchase(descriptor, m.currency, m.timeZone)
			require.NotEmpty(t, result.Merchant, descriptor)
			require.NotRegexp(t, `\d{3}|\*`, result.Merchant, descriptor)
			actualName := newFoldedText(result.Merchant).compact
			isNameExact := actualName == newFoldedText(name).compact || actualName == newFoldedText(retainedName).compact
			if result.Category != "" {
				categorizedCount++
			}
			if result.Category == category {
				correctCount++
			}
			if isNameExact {
				exactNameCount++
			}
			if (!isNameExact || result.Category != category) && len(failures) < 10 {
				failures = append(failures, descriptor+" -> "+result.Merchant+"/"+result.Category)
			}
		}
		report := m.timeZone + ": " + strings.Join(failures, "; ")
		t.Logf("%s: %d categorized, %d correct, %d exact names", m.timeZone, categorizedCount, correctCount, exactNameCount)
		assert.GreaterOrEqual(t, 100*categorizedCount, 80*samplesPerMarket, report)
		assert.GreaterOrEqual(t, 100*correctCount, 93*categorizedCount, report)
		assert.GreaterOrEqual(t, 100*exactNameCount, 90*samplesPerMarket, report)
	}
}
