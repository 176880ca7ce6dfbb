package ledger

import "github.com/finfence/finfence/shared/api"

// A ledger's amount volume is the sum of its rows' absolute amounts, each in whole
// multiples of volumeUnit minor units. Limiting it bounds every sum over any subset
// of the rows by maxVolume*volumeUnit + maxSequence*volumeUnit, about 1/69 of the
// int64 range. A row below volumeUnit has no volume, so writing it needs no check,
// and probing the limit discloses nothing about it.
const (
	volumeUnit = 1_000_000_000
	maxVolume  = 100_000_000
)

func computeVolume(t *Transaction) int64 {
	var gross int64
	for line := range t.Lines() {
		gross += max(line.Amount, -line.Amount)
	}
	return gross / volumeUnit
}

func newVolumeLimitError() error {
	return api.Errorf(api.CodeTooLarge, "Nothing was saved: the amounts in one ledger can add up to at most 1,000,000,000,000,000.00 "+
		"(in a currency with two decimals), ignoring their signs. Check that the amounts are right.")
}

// addVolume adds delta to the stored volume, and rejects an increase past maxVolume.
// Stored data can exceed the limit. Such a ledger has no stored totals, and they are
// rebuilt once deletions bring it within the limit, so the rows must already be written.
// isDeltaNeeded reports whether the caller must still apply its change to the stored totals.
func (s TotalsService) addVolume(delta int64) (isDeltaNeeded bool, err error) {
	if delta == 0 {
		return !s.view.snapshot.exceedsVolumeLimit, nil
	}
	var volume int64
	err = s.view.tx.Raw("UPDATE ledgers SET amount_volume = amount_volume + ? WHERE num = ? RETURNING amount_volume", delta, s.view.num).Row().Scan(&volume)
	switch {
	case err != nil:
		return false, err
	case volume > maxVolume && delta > 0:
		return false, newVolumeLimitError()
	case volume <= maxVolume && s.view.snapshot.exceedsVolumeLimit:
		return false, s.Rebuild()
	}
	return volume <= maxVolume, nil
}

// requireTotals returns an error if the ledger's volume is over the limit, where a sum could overflow.
func (v *View) requireTotals() error {
	if !v.snapshot.exceedsVolumeLimit {
		return nil
	}
	return api.Errorf(api.CodeConflict, "The amounts in this ledger are too large to add up. Undo the import that brought them, "+
		"or delete those transactions or their account, and totals will work again.")
}
