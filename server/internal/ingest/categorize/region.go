package categorize

import (
	"strings"

	"github.com/finfence/finfence/shared/money"
)

const (
	euroCountries  = "AT BE BG CY DE EE ES FI FR GR HR IE IT LT LU LV MT NL PT SI SK"
	otherEuropeans = "CH CZ DK GB HU IS NO PL RO SE"
	// The generated tables use these two values in place of a list of countries.
	allOfEurope = "EU"
	worldwide   = "*"
)

// locality is how closely a brand's or city's countries match a region. Greater is closer.
type locality int

const (
	foreign locality = iota
	global
	inCurrencyArea
	inHomeCountry
	inCurrencyCountry
)

// region is where a row's merchant probably is. Its fields are ISO 3166 codes, or empty if unknown.
type region struct {
	// currencyCountry is allOfEurope for a euro account of a user outside the euro area.
	currencyCountry string
	homeCountry     string
}

// newRegion returns the region for an account in currency whose user lives in homeCountry.
func newRegion(currency money.Currency, homeCountry string) region {
	r := region{homeCountry: homeCountry}
	switch {
	case currency == "EUR" && containsCountry(euroCountries, homeCountry):
		r.currencyCountry = homeCountry
	case currency != "":
		r.currencyCountry = string(currency[:2]) // an ISO 4217 code starts with its issuer's ISO 3166 code
	}
	return r
}

// printsStateCodes reports whether descriptors in r can end with a state or province code.
func (r region) printsStateCodes() bool {
	return r.currencyCountry == "" || containsCountry("AU CA US", r.currencyCountry)
}

// lookupCountry returns the ISO 3166 code for an IANA time zone name, or "".
func lookupCountry(timeZone string) string {
	country, _ := timeZoneTable.lookup(timeZone)
	return country
}

// rank returns the best locality among countries, a space-separated list.
func (r region) rank(countries string) locality {
	best := foreign
	for country := range strings.SplitSeq(countries, " ") {
		switch {
		case country == r.currencyCountry:
			return inCurrencyCountry
		case country == r.homeCountry:
			best = max(best, inHomeCountry)
		case country == worldwide:
			best = max(best, global)
		case r.currencyCountry == allOfEurope && containsCountry(euroCountries, country),
			country == allOfEurope && containsCountry(euroCountries+" "+otherEuropeans, r.currencyCountry):
			best = max(best, inCurrencyArea)
		}
	}
	return best
}

func containsCountry(countries, country string) bool {
	return country != "" && strings.Contains(countries, country)
}
