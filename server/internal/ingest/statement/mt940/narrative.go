package mt940

import (
	"cmp"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/shared/money"
)

// lineWidth is the width at which banks wrap a text, even within a word. The first line includes the tag.
const lineWidth = 65

var (
	// numberedPattern matches the German and Polish structure, such as 105?00Text?20Purpose, and captures its separator.
	numberedPattern = regexp.MustCompile(`^\d{3,4}([?~^<>])\d\d`)
	// sepaPattern matches the identifiers within the purpose subfields.
	sepaPattern = regexp.MustCompile(`(EREF|KREF|MREF|CRED|DEBT|SVWZ|ABWA|ABWE|COAM|OAMT|IBAN|BIC)\+`)
	// codeWordPattern matches the keys of the Dutch structure, such as /NAME/Text/REMI/Purpose.
	codeWordPattern = regexp.MustCompile(`/(TRTP|IBAN|BIC|NAME|REMI|EREF|PREF|MARF|CSID|CNTP|ORDP|BENM|ULTC|ULTD|PURP|RTRN|ADDR|ISDT|OCMT|CHGS|EXCH)/`)
	// remittancePrefix matches the codes before an unstructured or a structured remittance text.
	remittancePrefix      = regexp.MustCompile(`^(USTD/+|STRD/[A-Z]*/)`)
	originalAmountPattern = regexp.MustCompile(`/OCMT/([A-Z]{3})(\d[\d,]*)`)
)

// parseNarrative returns the description and the counterparty in the lines of an entry's :86: fields.
func parseNarrative(lines []string) (description string, detail statement.Detail) {
	joined := strings.Join(lines, "")
	var name, account, purpose string
	if match := numberedPattern.FindStringSubmatch(joined); match != nil {
		name, account, purpose = parseNumberedSubfields(joined, match[1])
	} else if values := splitByKeys(joined, codeWordPattern); len(values) > 0 && joined[0] == '/' {
		party := append(strings.Split(values["CNTP"], "/"), "", "") // account, BIC, name, city
		name = cmp.Or(values["NAME"], party[2])
		account = cmp.Or(values["IBAN"], party[0])
		purpose = cmp.Or(remittancePrefix.ReplaceAllString(values["REMI"], ""), values["TRTP"])
	}
	detail.Merchant = strings.Clone(statement.CleanText(name))
	detail.CounterpartyAccount = strings.Clone(statement.CleanText(account))
	return cmp.Or(statement.JoinText(name, purpose), unwrapLines(lines)), detail
}

func parseNumberedSubfields(text, separator string) (name, account, purpose string) {
	postingText := ""
	for subfield := range strings.SplitSeq(text[:min(len(text), statement.MaxRawTextBytes)], separator) {
		if len(subfield) < 2 {
			continue
		}
		switch number, value := subfield[:2], subfield[2:]; {
		case number == "00":
			postingText = value
		case number[0] == '2' || number[0] == '6':
			purpose += value
			if value != "" && utf8.RuneCountInString(value) < 27 { // a full subfield may end within a word
				purpose += " "
			}
		case number == "31" || number == "38":
			account = cmp.Or(value, account)
		case number == "32" || number == "33":
			name += value
		}
	}
	return name, account, cmp.Or(splitByKeys(purpose, sepaPattern)["SVWZ"], purpose, postingText)
}

// splitByKeys returns the text after the first occurrence of each key, which is the first group of pattern.
func splitByKeys(text string, pattern *regexp.Regexp) map[string]string {
	values := map[string]string{}
	matches := pattern.FindAllStringSubmatchIndex(text, maxFieldLines)
	for i, match := range matches {
		end := len(text)
		if i+1 < len(matches) {
			end = matches[i+1][0]
		}
		key := text[match[2]:match[3]]
		values[key] = cmp.Or(values[key], strings.TrimRight(text[match[1]:end], "/"))
	}
	return values
}

func unwrapLines(lines []string) string {
	var text strings.Builder
	for i, line := range lines {
		text.WriteString(line)
		if width := utf8.RuneCountInString(line); width != lineWidth && (i > 0 || width != lineWidth-len(":86:")) {
			text.WriteByte(' ')
		}
	}
	return statement.CleanText(text.String())
}

// findOriginalAmount returns the amount after the code word OCMT in text, unless it is in accountCurrency.
func findOriginalAmount(text string, accountCurrency money.Currency) (statement.Amount, money.Currency) {
	if match := originalAmountPattern.FindStringSubmatch(text); match != nil {
		amount, ok := parseAmount(match[2], false)
		if currency := field.ParseCurrencyCode(strings.Clone(match[1])); ok && currency != "" && currency != accountCurrency {
			return amount, currency
		}
	}
	return 0, ""
}
