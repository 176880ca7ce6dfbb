package page

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// The methods in this file read fields from the form body or the query string. On invalid input they record a field error and
// return the zero value, so an action reads all its fields and then checks Err.

// Text returns the value of the field with surrounding white space removed.
func (r *Request) Text(name string) string {
	return strings.TrimSpace(strings.ReplaceAll(r.Request.Form.Get(name), "\r\n", "\n"))
}

// Has reports whether the field has a non-blank value.
func (r *Request) Has(name string) bool { return r.Text(name) != "" }

// Checked reports whether the checkbox is checked.
func (r *Request) Checked(name string) bool { return r.Has(name) }

// List returns the checked values of a checkbox group.
func (r *Request) List(name string) []string { return r.Request.Form[name] }

// CommaList returns the non-blank items of a comma-separated field.
func (r *Request) CommaList(name string) (items []string) {
	for item := range strings.SplitSeq(r.Text(name), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Required is Text for a field that must not be blank.
func (r *Request) Required(name string) string {
	if !r.Has(name) {
		r.AddFieldError(name, "Fill this in.")
	}
	return r.Text(name)
}

// Amount reads minor units of currency from text such as "$1,250" or "12,50".
func (r *Request) Amount(name string, currency money.Currency) int64 {
	minor, message := parseAmount(r.Text(name), currency)
	r.AddFieldError(name, message)
	return minor
}

// OptionalAmount is Amount for a field that may be blank, which it reads as 0.
func (r *Request) OptionalAmount(name string, currency money.Currency) int64 {
	if !r.Has(name) {
		return 0
	}
	return r.Amount(name, currency)
}

// OptionalDate is Date for a field that may be blank, which it reads as "".
func (r *Request) OptionalDate(name string) money.Date {
	if !r.Has(name) {
		return ""
	}
	return r.Date(name)
}

// Decimal reads a quantity, rate or percentage as a plain decimal such as "4.25".
func (r *Request) Decimal(name string) string {
	decimal, message := parseNumber(r.Text(name))
	r.AddFieldError(name, message)
	return decimal
}

// Int reads an integer between lowest and highest, inclusive.
func (r *Request) Int(name string, lowest, highest int) int {
	decimal, _ := parseDecimal(r.Text(name))
	number, err := strconv.Atoi(decimal)
	if err != nil || number < lowest || number > highest {
		r.AddFieldError(name, fmt.Sprintf("Enter a whole number from %s to %s.", formatNumber(lowest), formatNumber(highest)))
		return 0
	}
	return number
}

// Date reads text such as "2027-03-04", "4 Mar", "3/24/27" or "today".
func (r *Request) Date(name string) money.Date {
	date, message := parseDate(r.Text(name), r.Today())
	r.AddFieldError(name, message)
	return date
}

// Month reads text such as "2027-03" or "March 2027".
func (r *Request) Month(name string) money.Month {
	month, message := parseMonth(r.Text(name))
	r.AddFieldError(name, message)
	return month
}

// Currency reads an ISO 4217 code in any letter case.
func (r *Request) Currency(name string) money.Currency {
	currency, err := money.ParseCurrency(r.Text(name))
	if err != nil {
		r.AddFieldError(name, "Enter a three-letter currency code, such as USD or EUR.")
	}
	return currency
}

// AddFieldError records message as the error of the field name. It does nothing if message is "".
func (r *Request) AddFieldError(name, message string) {
	if message != "" {
		r.addError(api.Invalid(name, "%s", message))
	}
}

// Err returns the first recorded error, or nil. When an action returns it, all recorded errors are displayed.
func (r *Request) Err() error {
	if len(r.fieldErrors) == 0 {
		return nil
	}
	return r.fieldErrors[0]
}

// addError records fieldErr unless its field already has an error.
func (r *Request) addError(fieldErr *api.Error) {
	if !slices.ContainsFunc(r.fieldErrors, func(known *api.Error) bool { return known.Field() == fieldErr.Field() }) {
		r.fieldErrors = append(r.fieldErrors, fieldErr)
	}
}

// RecordValidationError records err and returns nil if it is a validation error, so that the page still renders with the error
// beside its filters. It returns any other error unchanged.
func (r *Request) RecordValidationError(err error) error {
	fieldErr, ok := errors.AsType[*api.Error](err)
	if !ok || fieldErr.Code != api.CodeValidation {
		return err
	}
	r.addError(fieldErr)
	return nil
}
