//go:build browser

// Package browsertest drives headless Chromium for the browser suite. It needs
// chromium on PATH, and "npm ci --prefix scripts" for axe-core.
package browsertest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Viewport widths in pixels that every page must fit.
const (
	LaptopWidth = 1280
	PhoneWidth  = 390
)

// stepTimeout limits each step, so that a missing element fails the step that waits for it.
const stepTimeout = 60 * time.Second

// Browser is a Chromium process with one tab.
type Browser struct {
	// Ctx is the tab's context, for direct chromedp calls.
	Ctx     context.Context
	t       testing.TB
	baseURL string
}

// New starts Chromium and stops it when the test ends. The test fails if a script throws or the content security policy blocks a
// resource.
func New(t testing.TB, baseURL string) *Browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	require.NoError(t, err, "the browser suite needs chromium on PATH")
	ctx, cancel := chromedp.NewContext(context.Background(), chromedp.WithAllocatorOptions(
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(LaptopWidth, 800),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium's sandbox does not run as root
	))
	var consoleReader sync.WaitGroup
	t.Cleanup(func() {
		cancel()
		consoleReader.Wait()
	})
	require.NoError(t, chromedp.Do(ctx))
	console := chromedp.Console(ctx)
	consoleReader.Go(func() {
		for message, err := range console {
			if err == nil && (message.IsException() || strings.Contains(message.Text, "Content Security Policy")) {
				t.Errorf("%s: %s", message.URL, message)
			}
		}
	})
	return &Browser{Ctx: ctx, t: t, baseURL: baseURL}
}

// Run runs action and fails the test if it returns an error.
func Run[T any](b *Browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.Ctx, stepTimeout)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(b.t, err)
	return result
}

// navigate runs step, which must load a page, and returns the HTTP status.
func (b *Browser) navigate(step chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.Ctx, stepTimeout)
	defer cancel()
	response, err := chromedp.RunResponse(ctx, step)
	if err != nil {
		require.NoError(b.t, err, "at %s: %s", b.URL(), b.Text())
	}
	return int(response.Status)
}

// Open navigates to target, a path on the site or an absolute URL, and returns the HTTP status.
func (b *Browser) Open(target string) int {
	b.t.Helper()
	if strings.HasPrefix(target, "/") {
		target = b.baseURL + target
	}
	return b.navigate(chromedp.Navigate(target))
}

// Follow navigates to target by clicking a link on the current page.
func (b *Browser) Follow(target string) {
	b.t.Helper()
	Run(b, chromedp.Evaluate[bool](fmt.Sprintf(`document.body.innerHTML = '<a href=%q>Away</a>'; true`, target)))
	b.Press("Away")
}

// Press clicks the first button with label, or else the first such link in the page's content, or else in the menu. It waits for
// the next page.
func (b *Browser) Press(label string) int {
	b.t.Helper()
	return b.navigate(chromedp.Click(fmt.Sprintf(
		`(//button[%[1]s] | //main//a[%[1]s][not(//button[%[1]s])] | //a[%[1]s][not(//button[%[1]s] | //main//a[%[1]s])])[1]`, fmt.Sprintf("normalize-space()=%q", label))))
}

// Click clicks an element that does not navigate, such as a checkbox or a summary.
func (b *Browser) Click(selector string) {
	b.t.Helper()
	Run(b, chromedp.Click(chromedp.CSS(selector)))
}

func selectByName(name string) chromedp.CSS { return chromedp.CSS(fmt.Sprintf("[name=%q]", name)) }

// Fill sets the value of the first field called name.
func (b *Browser) Fill(name, value string) {
	b.t.Helper()
	Run(b, chromedp.SetValue(selectByName(name), value))
}

// Upload selects the files at paths in the field called name.
func (b *Browser) Upload(name string, paths ...string) {
	b.t.Helper()
	Run(b, chromedp.SetUploadFiles(selectByName(name), paths))
}

// SignIn submits the sign-in form, which must be displayed.
func (b *Browser) SignIn(email, password string) {
	b.t.Helper()
	b.Fill("email", email)
	b.Fill("password", password)
	b.Press("Sign in")
}

// Text returns the page's visible text with white space collapsed.
func (b *Browser) Text() string {
	b.t.Helper()
	return strings.Join(strings.Fields(Run(b, chromedp.Evaluate[string]("document.body.innerText"))), " ")
}

// URL returns the current URL.
func (b *Browser) URL() string {
	b.t.Helper()
	return Run(b, chromedp.Location())
}

// DisableScripts disables JavaScript for subsequent pages. Check requires JavaScript.
func (b *Browser) DisableScripts() {
	b.t.Helper()
	_, err := chromedp.Call(b.Ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	require.NoError(b.t, err)
}

// AddAuthenticator adds a virtual WebAuthn authenticator that always verifies the user.
func (b *Browser) AddAuthenticator() {
	b.t.Helper()
	_, err := chromedp.Call(b.Ctx, webauthn.Enable, webauthn.EnableParams{})
	require.NoError(b.t, err)
	_, err = chromedp.Call(b.Ctx, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{
		Options: &webauthn.VirtualAuthenticatorOptions{
			Protocol: "ctap2", Transport: "internal",
			HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
		},
	})
	require.NoError(b.t, err)
}

var axeSource = sync.OnceValues(func() ([]byte, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(filepath.Dir(string(module)), "scripts", "node_modules", "axe-core", "axe.min.js"))
})

// auditScript runs axe-core. It opens every <details> element first, because axe-core skips hidden content.
const auditScript = `(async (runOnly) => {
	const collapsed = document.querySelectorAll("details:not([open])");
	collapsed.forEach((details) => (details.open = true));
	const { violations } = await axe.run({ resultTypes: ["violations"], preload: false, ...runOnly && { runOnly } });
	const failures = violations.filter((rule) => ["serious", "critical"].includes(rule.impact))
		.map((rule) => rule.id + ": " + rule.nodes[0].html);
	const root = document.documentElement;
	if (root.scrollWidth > root.clientWidth) failures.push("the page scrolls horizontally");
	collapsed.forEach((details) => (details.open = false));
	return failures;
})`

// viewportRules are the axe-core rules whose result depends on the width or color scheme.
const viewportRules = `["color-contrast", "link-in-text-block", "scrollable-region-focusable", "button-name", "link-name"]`

// Check fails the test if axe-core finds a serious or critical violation or the page scrolls horizontally, at phone width in dark
// mode and at laptop width in light mode. If FF_TEST_SCREENSHOTS is set, screenshots are written to that directory.
func (b *Browser) Check(name string) {
	b.t.Helper()
	axe, err := axeSource()
	require.NoError(b.t, err, "run: npm ci --prefix scripts")
	Run(b, chromedp.Evaluate[bool](string(axe)+";true"))
	for _, screen := range []struct {
		width         int64
		scheme, rules string
	}{{PhoneWidth, "dark", viewportRules}, {LaptopWidth, "light", ""}} {
		Run(b, chromedp.EmulateViewport(screen.width, 800))
		_, err := chromedp.Call(b.Ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		})
		require.NoError(b.t, err)
		if directory := os.Getenv("FF_TEST_SCREENSHOTS"); directory != "" {
			screenshot := Run(b, chromedp.FullScreenshot(100))
			require.NoError(b.t, os.WriteFile(filepath.Join(directory, fmt.Sprintf("%s-%d.png", name, screen.width)), screenshot, 0o600))
		}
		failures := Run(b, chromedp.Evaluate[[]string](auditScript+"("+screen.rules+")", chromedp.EvalAwaitPromise))
		assert.Empty(b.t, failures, "%s at %d pixels", name, screen.width)
	}
}
