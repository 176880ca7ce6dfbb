package page

import "github.com/finfence/finfence/server/internal/ledger"

// Show calls load in a read transaction on the user's ledger, and renders template with the result after the transaction ends.
func Show[T any](r *Request, ledgers *ledger.Store, template *Template[T], load func(*ledger.View, *T) error) error {
	var data T
	if err := ledgers.Read(r.Ctx(), ledger.Owner(r.User.ID), func(v *ledger.View) error { return load(v, &data) }); err != nil {
		return err
	}
	return template.Render(r, data)
}

// WriteAndRedirect calls fn in a write transaction on the user's ledger, then redirects to next with fn's message as the flash
// message.
func WriteAndRedirect(r *Request, ledgers *ledger.Store, next string, fn func(*ledger.View) (message string, err error)) error {
	var message string
	err := ledgers.Write(r.Ctx(), ledger.Owner(r.User.ID), func(v *ledger.View) (err error) {
		message, err = fn(v)
		return err
	})
	if err != nil {
		return err
	}
	return r.RedirectWithFlash(next, message)
}
