//go:build clients || keyring

package outside

import (
	"net/url"
	"testing"

	"github.com/finfence/finfence/scripts/harness"
)

// signInURLPattern matches the URL of the consent page in a program's output.
const signInURLPattern = `(http://[^\s"]+/oauth/authorize\?[^\s"]+)\s`

// annotateConsent contains the consent form values that job.js requires.
var annotateConsent = url.Values{"scopes": {"transactions:read", "transactions.annotate:write"}, "allow_changes": {"on"}}

// approveSignIn waits for program to print its sign-in URL, and approves the consent form with changes.
func approveSignIn(t *testing.T, program *harness.Process, changes url.Values) {
	t.Helper()
	harness.Visit(t, program.Await(signInURLPattern)).Press("Approve", changes)
}
