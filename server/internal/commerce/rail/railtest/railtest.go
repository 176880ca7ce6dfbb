// Package railtest contains the fixtures and contract tests for implementations of rail.Rail.
package railtest

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/commerce/rail"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/database/databasetest"
)

// UserID owns the charges from NewCharge.
const UserID = "user-1"

// OpenDatabase returns a test database that contains the user UserID.
func OpenDatabase(t *testing.T) *database.DB {
	db := databasetest.Open(t)
	require.NoError(t, db.Write(t.Context(), func(tx *gorm.DB) error {
		return tx.Create(&identity.User{ID: UserID, Email: "buyer@example.com"}).Error
	}))
	return db
}

// NewCharge returns a charge for $164.99 with a unique id.
func NewCharge(db *database.DB) rail.Charge {
	return rail.Charge{
		ID: "pi_" + database.NewID(), UserID: UserID, CardRef: "card_bce", AmountMinor: 16499, Currency: "USD",
		MerchantName: "Demo Electronics", MerchantMCC: "5732", MerchantCountry: "US", SubmittedAt: db.Now(),
	}
}

// AssertPayment calls send with charge and asserts that it returns expected, ignoring Reference.
func AssertPayment(t *testing.T, send rail.CallFunc, charge rail.Charge, expected rail.Payment) {
	t.Helper()
	actual, err := send(t.Context(), charge)
	require.NoError(t, err)
	actual.Reference = ""
	require.Equal(t, expected, actual)
}

// The states of a charge from NewCharge.
var (
	Absent     = rail.Payment{State: rail.Absent}
	Authorized = rail.Payment{State: rail.Authorized}
	Voided     = rail.Payment{State: rail.Voided}
	Captured   = rail.Payment{State: rail.Captured, CapturedMinor: 16499}
	Refunded   = rail.Payment{State: rail.Captured, CapturedMinor: 16499, RefundedMinor: 16499}
)

// RunContractTests checks that r meets the contract of rail.Rail. db must come from OpenDatabase.
func RunContractTests(t *testing.T, db *database.DB, r rail.Rail) {
	t.Run("each call takes effect once", func(t *testing.T) {
		charge := NewCharge(db)
		AssertPayment(t, r.Lookup, charge, Absent)
		AssertPayment(t, r.Capture, charge, Absent)
		for range 2 {
			AssertPayment(t, r.Authorize, charge, Authorized)
		}
		AssertPayment(t, r.Refund, charge, Authorized)
		for range 2 {
			AssertPayment(t, r.Capture, charge, Captured)
		}
		AssertPayment(t, r.Void, charge, Captured)
		for range 2 {
			AssertPayment(t, r.Refund, charge, Refunded)
		}
		AssertPayment(t, r.Lookup, charge, Refunded)
	})
	t.Run("a voided hold cannot be captured", func(t *testing.T) {
		charge := NewCharge(db)
		AssertPayment(t, r.Authorize, charge, Authorized)
		for range 5 { // newer payments push it off the first page of a listing
			AssertPayment(t, r.Authorize, NewCharge(db), Authorized)
		}
		AssertPayment(t, r.Void, charge, Voided)
		AssertPayment(t, r.Void, charge, Voided)
		AssertPayment(t, r.Capture, charge, Voided)
	})
	t.Run("concurrent calls take effect once", func(t *testing.T) {
		charge := NewCharge(db)
		for _, send := range []rail.CallFunc{r.Authorize, r.Capture, r.Refund} {
			var group sync.WaitGroup
			for range 6 {
				group.Go(func() { _, _ = send(t.Context(), charge) })
			}
			group.Wait()
		}
		AssertPayment(t, r.Lookup, charge, Refunded)
	})
}
