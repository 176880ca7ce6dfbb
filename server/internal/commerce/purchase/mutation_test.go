//go:build reliability

package purchase_test

import (
	"testing"

	"github.com/finfence/finfence/scripts/harness"
)

var mutations = []harness.Mutation{
	{
		Name: "a new key on each retry", Files: "../rail/issuing/issuing.go", Original: `"-" + charge.ID`,
		Replacement:      `"-" + charge.ID + when(BUG, time.Now().String(), "")`,
		ViolationPattern: "violates .*reached the rail twice",
	},
	{
		Name: "a refund without a prior lookup", Files: "../rail/issuing/issuing.go", Original: `listed, err := r.sumListedRefunds(ctx, authorization)`,
		Replacement:      `listed, err := r.sumListedRefunds(ctx, authorization); if BUG { listed, payment.RefundedMinor, charge.ID = 0, 0, time.Now().String() }`,
		ViolationPattern: "violates .*refunded beyond its capture",
	},
	{
		Name: "no recheck at execution", Files: "execute.go", Original: `case rejection != nil:`,
		Replacement:      `case rejection != nil && !BUG:`,
		ViolationPattern: "violates .*a payment .* without authorization",
	},
	{
		Name: "no recheck before the order", Files: "state_machine.go", Original: `c == callPlaceOrder }`,
		Replacement:      `c == callPlaceOrder && !BUG }`,
		ViolationPattern: "violates .*an order .* without authorization",
	},
	{
		Name: "an approval that never expires", Files: "intent.go", Original: `!now.Before(i.ExpiresAt) {`,
		Replacement:      `!now.Before(i.ExpiresAt.Add(when(BUG, time.Hour, 0))) {`,
		ViolationPattern: "violates .*executed after it expired",
	},
	{
		Name: "a reservation released while the outcome is unknown", Files: "limits.go", Original: "counted WHERE currency",
		Replacement:      "counted WHERE `+when(BUG, \"id NOT IN (SELECT id FROM intents WHERE status = 'PROCESSING') AND\", \"\")+` currency",
		ViolationPattern: "violates .*exceeded .* limits",
	},
	{
		Name: "a mandate that ignores MaxCount", Files: "mandate.go", Original: `usage.PurchaseCount < m.MaxCount &&`,
		Replacement:      `(BUG || usage.PurchaseCount < m.MaxCount) &&`,
		ViolationPattern: "violates .*exceeded its mandate's limits",
	},
	{
		Name: "a mandate that covers duplicates", Files: "duplicates.go", Original: `const maxRows = 2`,
		Replacement:      `maxRows := when(BUG, 0, 2)`,
		ViolationPattern: "violates .*duplicates .* under a mandate",
	},
	{
		Name: "a timeout treated as a decline", Files: "state_machine.go", Original: "\t\ti.PaymentStatus = PaymentUnknown\n",
		Replacement:      "if i.PaymentStatus = PaymentUnknown; BUG { i.PaymentStatus, i.RailReference = PaymentDeclined, \"none\" }\n",
		ViolationPattern: "violates .*hold .* is left",
	},
	{
		Name: "a missing order treated as a rejection", Files: "state_machine.go", Original: "\ti.ContinueURL = \"\"\n",
		Replacement:      "if i.ContinueURL = \"\"; BUG && order.State == merchant.NotPlaced { order.State = merchant.Rejected }\n",
		ViolationPattern: "violates .*ordered and not paid for",
	},
	{
		Name: "no reconciler scheduled before a call", Files: "runner.go", Original: `= new(now.Add(leaseDuration))`,
		Replacement:      `= when(BUG, nil, new(now.Add(leaseDuration)))`,
		ViolationPattern: "violates .*left unsettled",
	},
	{
		Name: "a charge posted again with its refund", Files: "post.go", Original: `intent.CapturedMinor-before.CapturedMinor,`,
		Replacement:      `intent.CapturedMinor-when(BUG && intent.RefundedMinor > before.RefundedMinor, 0, before.CapturedMinor),`,
		ViolationPattern: "violates .*the ledger has",
	},
}

func TestReliabilitySimulation_DetectsMutations(t *testing.T) {
	harness.RequireDetection(t, mutations, "^TestSimulation_", "FF_TEST_SEED=0", "FF_TEST_SCHEDULES=2000")
}
