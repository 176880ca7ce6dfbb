package goal

import (
	"cmp"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// CreateGoal implements create_goal.
func CreateGoal(v *ledger.View, in api.CreateGoalInput) (out api.Result[api.Goal], err error) {
	g := Goal{
		Name: in.Name, Description: in.Description, TargetDate: in.TargetDate, Mode: Mode(in.TrackingMode),
		AccountID: in.AccountID, IncomePercent: in.IncomePercentage,
	}
	if g.Currency, err = api.ParseCurrency("currency_code", in.CurrencyCode, DefaultCurrency(v, in.AccountID)); err != nil {
		return out, err
	}
	if g.Target, err = api.ParseAmount("target_amount", in.TargetAmount, g.Currency); err != nil {
		return out, err
	}
	created, err := Create(v, g)
	if err != nil {
		return out, err
	}
	return Get(v, api.ByID{ID: created.ID})
}

// UpdateGoal implements update_goal.
func UpdateGoal(v *ledger.View, in api.UpdateGoalInput) (out api.Result[api.Goal], err error) {
	g, err := Find(v, in.ID)
	if err != nil {
		return out, err
	}
	if in.Name != nil {
		g.Name = *in.Name
	}
	if in.Description != nil {
		g.Description = *in.Description
	}
	if in.TargetDate != "" || in.ClearTargetDate {
		g.TargetDate = in.TargetDate
	}
	if in.TargetAmount != nil {
		if g.Target, err = api.ParseAmount("target_amount", *in.TargetAmount, g.Currency); err != nil {
			return out, err
		}
	}
	if _, err := Update(v, *g); err != nil {
		return out, err
	}
	return Get(v, in.ByID)
}

// RecordContribution implements record_goal_contribution.
func RecordContribution(v *ledger.View, in api.RecordContributionInput) (out api.Result[api.RecordedContribution], err error) {
	g, err := Find(v, in.ID)
	if err != nil {
		return out, err
	}
	amount, err := g.parseContributionAmount(v, in)
	if err != nil {
		return out, err
	}
	c, err := Contribute(v, g, Contribution{Date: in.PeriodStart, Amount: amount, Note: in.Note})
	if err != nil {
		return out, err
	}
	after, err := Get(v, in.ByID)
	out.Data = api.RecordedContribution{Contribution: g.toAPIContribution(c), Goal: after.Data}
	return out, err
}

// parseContributionAmount returns in.Amount in minor units of the goal's currency.
func (g *Goal) parseContributionAmount(v *ledger.View, in api.RecordContributionInput) (int64, error) {
	currency, err := api.ParseCurrency("currency_code", in.CurrencyCode, g.Currency)
	if err != nil {
		return 0, err
	}
	amount, err := api.ParseAmount("amount", in.Amount, currency)
	if err != nil {
		return 0, err
	}
	converter, err := v.Rates.Converter()
	if err != nil {
		return 0, err
	}
	amount, converted := converter.Convert(amount, currency, g.Currency, cmp.Or(in.PeriodStart, v.Today()).Month())
	if !converted || amount > money.MaxMinor || amount < -money.MaxMinor {
		return 0, api.Invalid("currency_code", "No stored rate turns that into an amount of %s. Give it in %[1]s.", g.Currency)
	}
	return amount, nil
}

// FilterReplayedGoal recomputes out, a stored idempotent result, if it could include amounts that v now hides.
func FilterReplayedGoal(v *ledger.View, out *api.Result[api.Goal]) (err error) {
	if v.Privacy.HasExclusions() || v.Privacy.HidesAny(api.FieldBalance, api.FieldAmount) {
		*out, err = Get(v, api.ByID{ID: out.Data.ID})
	}
	return err
}

// FilterReplayedContribution applies FilterReplayedGoal to the goal in out.
func FilterReplayedContribution(v *ledger.View, out *api.Result[api.RecordedContribution]) error {
	goal := api.Result[api.Goal]{Data: out.Data.Goal}
	err := FilterReplayedGoal(v, &goal)
	out.Data.Goal = goal.Data
	return err
}
