package login_test

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"go.uber.org/goleak"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/fleet/fleettest"
	"github.com/mooring/mooring/host/internal/login"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testissuer"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/plugins/bundled"
	"github.com/mooring/mooring/sdk"
)

func TestMain(m *testing.M) {
	bundled.Main()
	goleak.VerifyTestMain(m)
}

// A rig is the accounts of a fleet whose server "s" wants a login from each person.
type rig struct {
	fleet    *fleettest.Rig
	accounts *login.Accounts
}

func protectedEntry(t *testing.T, scope string) string {
	server := testserver.Start(t, testserver.HTTP)
	issuer := testissuer.Protect(nil)
	server.Intercept(func(w http.ResponseWriter, r *http.Request, _ jsonrpc.Message) bool {
		if r.URL.Path == "/mcp" && testissuer.Person(r.Header) != "" {
			return false
		}
		issuer.ServeHTTP(w, r)
		return true
	})
	return server.Entry("s", fmt.Sprintf("scope = %q", scope), `auth "oauth" {}`, `tools { include = ["echo"] }`)
}

func open(t *testing.T, entry, stateDir string, store request.Store) rig {
	t.Helper()
	f := fleettest.Open(t, entry, fleettest.Options{Plugins: bundled.Plugins(), StateDir: stateDir})
	accounts := login.New(f.Life, f.Dialer, f.Fleet, store)
	accounts.Follow()
	return rig{f, accounts}
}

func toolsOf(t *testing.T, view *fleet.View) string {
	view.StartAll(t.Context())
	return fleettest.ToolNames(view)
}

func (r rig) signIn(t *testing.T, who request.Identity) string {
	t.Helper()
	call := r.fleet.Call(who, "s_sign_in", "{}")
	return expect.Value(r.accounts.SignIn(t.Context(), call, call.View().Server("s")))(t)
}

func TestALoginAndALogoutChangeOnePersonsTools(t *testing.T) {
	t.Parallel()
	r := open(t, protectedEntry(t, "user"), "", nil)
	ann, bob := r.fleet.View("ann"), r.fleet.View("bob")
	expect.Equal(t, toolsOf(t, ann), "s_sign_in")
	expect.Value(r.accounts.Login(t.Context(), ann, "s", sdk.Login{UI: testissuer.UI("ann")}))(t)
	expect.Equal(t, toolsOf(t, ann)+" "+toolsOf(t, bob), "s_echo s_sign_in")
	expect.Equal(t, expect.Value(r.accounts.Status(t.Context(), ann, "s"))(t).LoggedIn, true)
	expect.Equal(t, expect.Value(r.accounts.Status(t.Context(), bob, "s"))(t).LoggedIn, false)

	expect.OK(t, r.accounts.Logout(t.Context(), ann, "s"))
	expect.Equal(t, toolsOf(t, ann), "s_sign_in")
}

func TestAPersonCannotSignEverybodyIn(t *testing.T) {
	t.Parallel()
	r := open(t, protectedEntry(t, "shared"), "", nil)
	_, err := r.accounts.Login(t.Context(), r.fleet.View("ann"), "s", sdk.Login{UI: testissuer.UI("ann")})
	expect.Error(t, err, errors.ErrUnsupported, "one login for everybody")
	_, err = r.accounts.Status(t.Context(), r.fleet.View(""), "z")
	expect.Error(t, err, errors.ErrUnsupported, `unknown server "z"`)
}

func TestCallsThatCannotReachThePersonShareOnePendingLogin(t *testing.T) {
	t.Parallel()
	r := open(t, protectedEntry(t, "user"), "", nil)
	ann := r.fleet.View("ann")
	told := r.signIn(t, r.fleet.Caller(ann))
	expect.Equal(t, r.signIn(t, r.fleet.Caller(ann)), told)
	expect.OK(t, testissuer.Visit(t.Context(), regexp.MustCompile(`http://\S+`).FindString(told), "ann"))
	await.Until(t, "the tools are listed", func() bool { return fleettest.ToolNames(ann) == "s_echo" })
	expect.Equal(t, login.FormerTool(ann.Latest(), "s_sign_in").Method, catalog.SignIn)
}

func TestARunWithAPageIsSentThere(t *testing.T) {
	t.Parallel()
	r := open(t, protectedEntry(t, "user"), "", nil)
	who := r.fleet.Caller(r.fleet.View("ann"))
	who.Run.SignInURL = func(subject, server string) string { return "https://example.com/" + subject + "/" + server }
	expect.Contains(t, r.signIn(t, who), "https://example.com/ann/s")
	expect.Error(t, login.PointToPage(who.Run, "s", sdk.ErrLoginRequired), sdk.ErrLoginRequired, "https://example.com/ann/s")

	mayHaveRun := sdk.Tag(sdk.ErrLoginRequired, failure.ErrOutcomeUnknown)
	expect.Error(t, login.PointToPage(who.Run, "s", mayHaveRun), failure.ErrOutcomeUnknown)
}

func TestAReplicaCatchesUpOnAnothersLogin(t *testing.T) {
	t.Parallel()
	entry, stateDir, store := protectedEntry(t, "user"), t.TempDir(), new(fleettest.Store)
	one, other := open(t, entry, stateDir, store), open(t, entry, stateDir, store)
	there := other.fleet.View("ann")
	expect.Equal(t, toolsOf(t, there), "s_sign_in")
	expect.Value(one.accounts.Login(t.Context(), one.fleet.View("ann"), "s", sdk.Login{UI: testissuer.UI("ann")}))(t)
	other.accounts.CatchUp(t.Context(), there)
	expect.Equal(t, toolsOf(t, there), "s_echo")
}
