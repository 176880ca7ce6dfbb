package ledger

// writeEffects accumulates the totals, change log entries and undo records that follow from writing transactions.
type writeEffects struct {
	view       *View
	delta      *totalsDelta
	changes    []Change
	changeKeys map[ChangeKey]bool
}

func (v *View) newEffects() *writeEffects {
	return &writeEffects{view: v, delta: newTotalsDelta(), changeKeys: map[ChangeKey]bool{}}
}

// add records the change of one row, with all its split lines. before is nil for an insert, and after for a deletion.
func (e *writeEffects) add(before, after *Transaction) {
	isLogged := e.view.staging == nil && (before == nil || after == nil || before.stored.differsInSummary(&after.stored))
	addRow := func(t *Transaction, sign int64) {
		if t == nil {
			return
		}
		e.view.Totals.addRow(e.delta, t, sign)
		if !isLogged {
			return
		}
		for line := range t.Lines() {
			e.changeKeys[ChangeKey{MerchantKey(t.Merchant), line.Category.GetID()}] = true
		}
	}
	addRow(before, -1)
	addRow(after, +1)
	if e.view.isRecording() {
		e.changes = append(e.changes, newTransactionChange(before, after))
	}
}

func (e *writeEffects) save() error {
	if e.view.staging != nil {
		e.view.staging.pendingDelta.merge(e.delta)
		if e.view.staging.committedDelta.volume+e.view.staging.pendingDelta.volume > maxVolume {
			return newVolumeLimitError()
		}
		return nil
	}
	if err := e.view.Totals.applyDelta(e.delta); err != nil {
		return err
	}
	if err := e.view.Totals.incrementRowRevision(); err != nil {
		return err
	}
	if err := e.view.appendChangeLog(e.changeKeys); err != nil {
		return err
	}
	return e.view.Record(e.changes...)
}
