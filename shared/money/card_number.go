package money

import (
	"regexp"
	"strings"
)

const minCardDigits = 13

// cardNumberPattern matches 13 to 19 digits, contiguous or grouped as printed on a card.
var cardNumberPattern = regexp.MustCompile(`\d{13,}|\d{4}(?:[ -]\d{4}){3}(?:[ -]\d{3}\b)?|\d{4}[ -]\d{6}[ -]\d{4,5}`)

// MaskCardNumbers replaces all but the last four digits of each payment card number in text. It does not
// change a number that fails the Luhn check or starts with a digit other than 2 to 6.
func MaskCardNumbers(text string) string {
	digits := 0
	for i := range len(text) {
		if isDigit(text[i]) {
			digits++
		}
	}
	if digits < minCardDigits {
		return text // fast path for nearly every row
	}

	var masked strings.Builder
	copiedEnd := 0
	for offset := 0; offset < len(text); {
		match := cardNumberPattern.FindStringIndex(text[offset:])
		if match == nil {
			break
		}
		start := offset + match[0]
		end := offset + match[1]
		number := separatorRemover.Replace(text[start:end])
		if !isDigit(text[end-4]) && !isCardNumber(number) {
			// A final group of three digits may be unrelated text after the card number.
			end -= 4
			number = number[:16]
		}
		if isCardNumber(number) {
			masked.WriteString(text[copiedEnd:start] + "****" + number[len(number)-4:])
			copiedEnd = end
			offset = end
			continue
		}
		// A card number may begin at this match's second group.
		offset = start
		for offset < end && isDigit(text[offset]) {
			offset++
		}
	}
	return masked.String() + text[copiedEnd:]
}

var separatorRemover = strings.NewReplacer(" ", "", "-", "")

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isCardNumber(number string) bool {
	if len(number) > 19 || number[0] < '2' || number[0] > '6' {
		return false
	}
	sum := 0
	for i := range len(number) {
		digit := int(number[len(number)-1-i] - '0')
		if i%2 == 1 {
			digit = digit*2%10 + digit*2/10
		}
		sum += digit
	}
	return sum%10 == 0
}
