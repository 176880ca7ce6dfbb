package rail

import (
	"context"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
)

// Simulator is a Rail that moves no real money. It stores payments in its own transactions, so a purchase can get
// out of sync with it as with an external rail.
type Simulator struct {
	db *database.DB
}

// NewSimulator returns a Simulator that stores payments in db, which all replicas share.
func NewSimulator(db *database.DB) *Simulator {
	return &Simulator{db: db}
}

// Name implements Rail.
func (*Simulator) Name() string { return "simulator" }

// Authorize implements Rail.
func (s *Simulator) Authorize(ctx context.Context, charge Charge) (Payment, error) {
	return s.upsertPayment(ctx, charge, Authorized, "DO NOTHING")
}

// Void implements Rail. Voiding an unknown charge stores a record, which blocks a later authorization.
func (s *Simulator) Void(ctx context.Context, charge Charge) (Payment, error) {
	return s.upsertPayment(ctx, charge, Voided, "DO UPDATE SET state = 'VOIDED' WHERE simulator_payments.state = 'AUTHORIZED'")
}

// Capture implements Rail.
func (s *Simulator) Capture(ctx context.Context, charge Charge) (Payment, error) {
	return s.execAndLookup(ctx, charge, `UPDATE simulator_payments SET state = 'CAPTURED', captured_minor = amount_minor
		WHERE charge_id = ? AND state = 'AUTHORIZED'`, charge.ID)
}

// Refund implements Rail.
func (s *Simulator) Refund(ctx context.Context, charge Charge) (Payment, error) {
	return s.execAndLookup(ctx, charge, `UPDATE simulator_payments SET refunded_minor = captured_minor WHERE charge_id = ?`, charge.ID)
}

// Lookup implements Rail.
func (s *Simulator) Lookup(ctx context.Context, charge Charge) (Payment, error) {
	return findSimulatedPayment(s.db.Query(ctx), charge.ID)
}

// upsertPayment inserts a payment for charge with state. If one exists, the SQL clause onConflict applies.
func (s *Simulator) upsertPayment(ctx context.Context, charge Charge, state State, onConflict string) (Payment, error) {
	return s.execAndLookup(ctx, charge, `INSERT INTO simulator_payments (charge_id, user_id, card_ref, amount_minor, currency, state)
		VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (charge_id) `+onConflict,
		charge.ID, charge.UserID, charge.CardRef, charge.AmountMinor, charge.Currency, state)
}

func (s *Simulator) execAndLookup(ctx context.Context, charge Charge, statement string, args ...any) (payment Payment, err error) {
	err = s.db.Write(ctx, func(tx *gorm.DB) error {
		if err := tx.Exec(statement, args...).Error; err != nil {
			return err
		}
		payment, err = findSimulatedPayment(tx, charge.ID)
		return err
	})
	return payment, err
}

func findSimulatedPayment(tx *gorm.DB, chargeID string) (Payment, error) {
	var found []Payment
	err := tx.Raw(`SELECT state, captured_minor, refunded_minor FROM simulator_payments WHERE charge_id = ?`, chargeID).Scan(&found).Error
	if err != nil || len(found) == 0 {
		return Payment{State: Absent}, err
	}
	payment := found[0]
	payment.Reference = "sim_" + chargeID
	if payment.State == Declined {
		payment.DeclineReason = "insufficient_funds"
	}
	return payment, nil
}
