package main

import (
	"fmt"

	"github.com/finfence/finfence/server/internal/app"
)

type rebuildTotalsCommand struct{}

func (rebuildTotalsCommand) Run(c *console) error {
	return c.withApp(func(a *app.App) error {
		checkedCount, rebuiltCount, err := a.Ledgers.RepairTotals(c.ctx)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(c.out, "Ledgers checked: %d. Rebuilt: %d.\n", checkedCount, rebuiltCount)
		return err
	})
}
