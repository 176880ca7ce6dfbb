package money

import "strings"

// Bounds on the digits of an account number, unbroken and in groups.
const (
	minAccountDigits        = 6
	minGroupedAccountDigits = 8
	maxAccountDigits        = 34
)

// MaskIBANsAndCards masks the account numbers in text that a checksum identifies.
// IBANs come first, because four groups of one can pass as a card number.
func MaskIBANsAndCards(text string) string { return MaskCardNumbers(MaskIBANs(text)) }

// MaskAccountNumbers replaces all but the last four digits of each long number in
// text for which isAccountNumber returns true. A number may be in groups separated by
// a space or a hyphen. isAccountNumber receives at least six digits and no separator.
func MaskAccountNumbers(text string, isAccountNumber func(digits string) bool) string {
	var masked strings.Builder
	var copied, chainStart, chainDigits, chainGroups int
	for start := 0; start < len(text); start++ {
		if !isDigit(text[start]) {
			continue
		}
		end := start
		for end < len(text) && isDigit(text[end]) {
			end++
		}
		continuesChain := chainGroups > 0 && isDigit(text[start-2]) && (text[start-1] == ' ' || text[start-1] == '-')
		if !continuesChain || chainDigits > maxAccountDigits {
			chainStart = start
			chainDigits, chainGroups = 0, 0
		}
		chainDigits += end - start
		chainGroups++

		isDate := chainDigits == 8 && chainGroups == 3
		numberStart := -1
		if end-start >= minAccountDigits && isAccountNumber(text[start:end]) {
			numberStart = start
		} else if chainGroups > 1 && chainDigits >= minGroupedAccountDigits && !isDate && isAccountNumber(separatorRemover.Replace(text[chainStart:end])) {
			numberStart = chainStart
		}
		if numberStart >= 0 {
			digits := separatorRemover.Replace(text[numberStart:end])
			masked.WriteString(text[copied:numberStart] + "****" + digits[len(digits)-4:])
			copied = end
			chainGroups = 0
		}
		start = end
	}
	if copied == 0 {
		return text
	}
	return masked.String() + text[copied:]
}
