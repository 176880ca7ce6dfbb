package issuing

import (
	"cmp"

	"github.com/stripe/stripe-go/v87"

	"github.com/finfence/finfence/server/internal/commerce/rail"
)

// toPayment converts authorization, which may be nil, to a rail.Payment. The status alone is ambiguous: both a
// decline and a capture leave it closed.
func toPayment(authorization *stripe.IssuingAuthorization) rail.Payment {
	if authorization == nil {
		return rail.Payment{State: rail.Absent}
	}
	payment := rail.Payment{Reference: authorization.ID}
	for _, transaction := range authorization.Transactions {
		if transaction.Type == stripe.IssuingTransactionTypeRefund {
			payment.RefundedMinor += abs(transaction.Amount)
		} else {
			payment.CapturedMinor += abs(transaction.Amount)
		}
	}
	switch {
	case payment.CapturedMinor > 0:
		payment.State = rail.Captured
	case !authorization.Approved && len(authorization.RequestHistory) == 0 && authorization.Status == stripe.IssuingAuthorizationStatusPending:
		// Stripe is still waiting for the response to its real-time authorization request.
		return rail.Payment{State: rail.Absent}
	case !authorization.Approved:
		payment.State = rail.Declined
		for _, request := range authorization.RequestHistory {
			payment.DeclineReason = string(request.Reason)
		}
	case authorization.Status == stripe.IssuingAuthorizationStatusReversed, authorization.Status == stripe.IssuingAuthorizationStatusExpired:
		payment.State = rail.Voided
	default:
		// This includes an approved authorization that is closed but has no transaction yet. Its capture may be in
		// flight, so it is not reported as Voided.
		payment.State = rail.Authorized
	}
	return payment
}

// findCaptureID returns the id of the capture transaction of authorization, or "" if there is none.
func findCaptureID(authorization *stripe.IssuingAuthorization) string {
	for _, transaction := range authorization.Transactions {
		if transaction.Type != stripe.IssuingTransactionTypeRefund {
			return transaction.ID
		}
	}
	return ""
}

// extractChargeID returns the charge id that Authorize stored as merchant.TerminalID.
func extractChargeID(merchant *stripe.IssuingAuthorizationMerchantData) string {
	if merchant == nil {
		return ""
	}
	return merchant.TerminalID
}

// abs returns the absolute value of amount, which Stripe signs by its effect on the Issuing balance.
func abs(amount int64) int64 {
	return max(amount, -amount)
}

// stripeCategoryByMCC maps merchant category codes to Stripe's category names, because its test helper rejects
// numeric codes. The name only labels the payment in Stripe.
var stripeCategoryByMCC = map[string]string{
	"4511": "airlines_air_carriers",
	"5310": "discount_stores",
	"5311": "department_stores",
	"5411": "grocery_stores_supermarkets",
	"5462": "bakeries",
	"5541": "service_stations",
	"5542": "automated_fuel_dispensers",
	"5732": "electronics_stores",
	"5812": "eating_places_restaurants",
	"5814": "fast_food_restaurants",
	"5912": "drug_stores_and_pharmacies",
	"5942": "book_stores",
	"7011": "hotels_motels_and_resorts",
}

func toStripeCategory(mcc string) string {
	return cmp.Or(stripeCategoryByMCC[mcc], "miscellaneous_general_merchandise")
}
