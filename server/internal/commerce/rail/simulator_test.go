package rail_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/commerce/rail"
	"github.com/finfence/finfence/server/internal/commerce/rail/railtest"
)

func TestSimulator_MeetsRailContract(t *testing.T) {
	db := railtest.OpenDatabase(t)
	railtest.RunContractTests(t, db, rail.NewSimulator(db))
}

func TestSimulator_PersistsPayments(t *testing.T) {
	db := railtest.OpenDatabase(t)
	paid := railtest.NewCharge(db)
	late := railtest.NewCharge(db)
	railtest.AssertPayment(t, rail.NewSimulator(db).Authorize, paid, railtest.Authorized)
	railtest.AssertPayment(t, rail.NewSimulator(db).Capture, paid, railtest.Captured)

	railtest.AssertPayment(t, rail.NewSimulator(db).Void, late, railtest.Voided)
	railtest.AssertPayment(t, rail.NewSimulator(db).Authorize, late, railtest.Voided)
}

func TestWithFaults_AffectsFirstCallOfEachCharge(t *testing.T) {
	db := railtest.OpenDatabase(t)
	simulator := rail.NewSimulator(db)
	faulty, err := simulator.WithFaults([]string{"authorize=lose_reply", "capture=lose_request"})
	require.NoError(t, err)

	charge := railtest.NewCharge(db)
	_, err = faulty.Authorize(t.Context(), charge)
	require.Error(t, err)
	_, err = faulty.Capture(t.Context(), charge)
	require.Error(t, err)
	railtest.AssertPayment(t, faulty.Lookup, charge, railtest.Authorized)
	railtest.AssertPayment(t, faulty.Capture, charge, railtest.Captured)

	declining, err := simulator.WithFaults([]string{"authorize=decline"})
	require.NoError(t, err)
	charge = railtest.NewCharge(db)
	for range 2 {
		railtest.AssertPayment(t, declining.Authorize, charge, rail.Payment{State: rail.Declined, DeclineReason: "insufficient_funds"})
	}

	for _, entry := range []string{"capture=decline", "authorize", "pay=lose_reply"} {
		_, err = simulator.WithFaults([]string{entry})
		assert.ErrorContains(t, err, "is not a valid fault", entry)
	}
}
