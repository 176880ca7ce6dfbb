package money

import "strings"

// ibanLengths is the length of an IBAN by country code, as in the ISO 13616 registry.
var ibanLengths = map[string]int{
	"AD": 24, "AE": 23, "AL": 28, "AT": 20, "AZ": 28, "BA": 20, "BE": 16, "BG": 22, "BH": 22, "BI": 27, "BR": 29, "BY": 28,
	"CH": 21, "CR": 22, "CY": 28, "CZ": 24, "DE": 22, "DJ": 27, "DK": 18, "DO": 28, "EE": 20, "EG": 29, "ES": 24, "FI": 18,
	"FK": 18, "FO": 18, "FR": 27, "GB": 22, "GE": 22, "GI": 23, "GL": 18, "GR": 27, "GT": 28, "HN": 28, "HR": 21, "HU": 28,
	"IE": 22, "IL": 23, "IQ": 23, "IS": 26, "IT": 27, "JO": 30, "KW": 30, "KZ": 20, "LB": 28, "LC": 32, "LI": 21, "LT": 20,
	"LU": 20, "LV": 21, "LY": 25, "MC": 27, "MD": 24, "ME": 22, "MK": 19, "MN": 20, "MR": 27, "MT": 31, "MU": 30, "NI": 28,
	"NL": 18, "NO": 15, "OM": 23, "PK": 24, "PL": 28, "PS": 29, "PT": 25, "QA": 29, "RO": 24, "RS": 22, "RU": 33, "SA": 24,
	"SC": 31, "SD": 18, "SE": 24, "SI": 19, "SK": 24, "SM": 27, "SO": 23, "ST": 25, "SV": 28, "TL": 23, "TN": 24, "TR": 26,
	"UA": 29, "VA": 22, "VG": 24, "XK": 20, "YE": 30,
}

const (
	minIBANLength = 15
	// minIBANDigits excludes identifiers that are mostly letters.
	minIBANDigits = 10
	noBreakSpace  = "\u00a0"
)

// MaskIBANs replaces all but the last four characters of each IBAN in text. An
// IBAN may contain spaces, and must have its country's length and a valid checksum.
func MaskIBANs(text string) string {
	var masked strings.Builder
	copied := 0
	for start := 0; start+minIBANLength <= len(text); start++ {
		if !isLetter(text[start]) || !isLetter(text[start+1]) || !isDigit(text[start+2]) || !isDigit(text[start+3]) {
			continue
		}
		if iban, end := readIBAN(text, start); iban != "" {
			masked.WriteString(text[copied:start] + "****" + iban[len(iban)-4:])
			copied = end
			start = end - 1
		}
	}
	if copied == 0 {
		return text
	}
	return masked.String() + text[copied:]
}

// readIBAN returns the IBAN at text[start:end] without spaces, or "" if none starts there.
func readIBAN(text string, start int) (iban string, end int) {
	country := strings.ToUpper(text[start : start+2])
	length := ibanLengths[country]
	var compact []byte
	for end = start; end < len(text) && len(compact) < length; end++ {
		switch c := text[end]; {
		case isDigit(c) || isLetter(c):
			compact = append(compact, c)
		case strings.HasPrefix(text[end:], noBreakSpace):
			end += len(noBreakSpace) - 1
		case c != ' ':
			return "", 0
		}
	}
	// Banks join an uppercase IBAN to its label, as in "IBANDE89…". In any other
	// case, adjacent letters indicate a longer identifier.
	isJoined := func(index int) bool {
		return index >= 0 && index < len(text) && (isDigit(text[index]) || country != text[start:start+2] && isLetter(text[index]))
	}
	iban = strings.ToUpper(string(compact))
	if length == 0 || len(iban) < length || isJoined(start-1) || isJoined(end) || !hasIBANChecksum(iban) {
		return "", 0
	}
	return iban, end
}

// hasIBANChecksum applies ISO 7064 MOD 97-10 to iban, which is uppercase and has no spaces.
func hasIBANChecksum(iban string) bool {
	var remainder, digitCount int
	for _, c := range []byte(iban[4:] + iban[:4]) {
		if isDigit(c) {
			remainder = (remainder*10 + int(c-'0')) % 97
			digitCount++
		} else {
			remainder = (remainder*100 + int(c-'A') + 10) % 97
		}
	}
	return remainder == 1 && digitCount >= minIBANDigits
}

func isLetter(c byte) bool { return 'A' <= c && c <= 'Z' || 'a' <= c && c <= 'z' }
