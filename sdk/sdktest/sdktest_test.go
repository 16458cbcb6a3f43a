package sdktest

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/mooring/mooring/internal/plugin/contract"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/sdk"
)

// flawed returns a plugin of every kind, whose endless waits end with the test.
func flawed(t *testing.T, f flaw) wire.Plugin {
	released := t.Context().Done()
	return wire.Plugin{
		Transport: mirror{f, released, new(atomic.Pointer[chan []byte])},
		Auth:      scheme{flaw: f, released: released, calls: new(atomic.Int32)},
		Approver:  surface{f, released, new(atomic.Int32)},
		Secrets:   store{f, released, new(atomic.Int32), new(sync.Map)},
		Policy:    lenient{f, released, new(atomic.Int32)},
	}
}

// options names an address that none of these plugins dials.
func options(kind wire.Kind) Options {
	opts := Options{Server: sdk.Server{URL: "http://mcp.invalid/mcp"}}
	if kind == wire.Auth {
		opts.Settings = `{"token": "0123456789"}`
	}
	return opts
}

func TestPluginsWithoutAFlawPass(t *testing.T) {
	p := flawed(t, "")
	Transport(t, p.Transport, options(wire.Transport))
	Auth(t, p.Auth, options(wire.Auth))
	Approver(t, p.Approver, options(wire.Approval))
	Secrets(t, p.Secrets, options(wire.Secrets))
	Policy(t, p.Policy, options(wire.Policy))
}

func find(t *testing.T, kind wire.Kind, words string) trial {
	t.Helper()
	all := trials(kind)
	i := slices.IndexFunc(all, func(tr trial) bool { return strings.Contains(tr.Name, words) })
	if i < 0 {
		t.Fatalf("no %s check has the words %q", kind, words)
	}
	return all[i]
}

func TestEachCheckCatchesAFlaw(t *testing.T) {
	// A hang is waited out on a simulated clock, which real sockets would stop.
	hangs := []flaw{"silent", "never closes", "deaf", "deaf exchange"}
	caught := map[string]bool{}
	for _, c := range []struct {
		kind        wire.Kind
		flaw        flaw
		check, want string
	}{
		{wire.Transport, "silent", "a request and its response", "did not answer"},
		{wire.Transport, "cuts", "large message", "not one JSON-RPC message"},
		{wire.Transport, "mangles", "large message", "changed or repeated"},
		{wire.Transport, "repeats", "each once", `the id "7"`},
		{wire.Transport, "dies of size", "oversize", "gave no OversizeError"},
		{wire.Transport, "drops all", "fail alone", "gave up on other requests"},
		{wire.Transport, "deaf exchange", "fail alone", "Write must return"},
		{wire.Transport, "holds on", "stops waiting", "still open"},
		{wire.Transport, "one connection", "independent", "a second connection: busy"},
		{wire.Transport, "never closes", "closes", "still open"},
		{wire.Transport, "no headers", "reports a refusal", "headers were not sent"},
		{wire.Transport, "no credentials", "reports a refusal", "did not ask for credentials"},
		{wire.Transport, "flat errors", "reports a refusal", "not reported as an HTTPError"},
		{wire.Transport, "no credentials", "sends nothing", "although Authorize had failed"},
		{wire.Transport, "flat errors", "sends nothing", "lost its identity"},
		{wire.Auth, "line break", "valid headers", "line break"},
		{wire.Auth, "bad name", "valid headers", "a header's name"},
		{wire.Auth, "secret id", "not its secret", "holds the value of Authorization"},
		{wire.Auth, "one call", "at once", "busy"},
		{wire.Auth, "assumes a person", "nobody to ask", "nil pointer dereference"},
		{wire.Auth, "needs a login", "log out", "not logged in"},
		{wire.Auth, "stays in", "log out", "Status says"},
		{wire.Auth, "one login", "logins apart", "another is logged in"},
		{wire.Auth, "no observer", "valid headers", "has no method Observe"},
		{wire.Auth, "no web address", "links accounts", "no http or https address"},
		{wire.Auth, "shows the secret", "links accounts", "holds the link's Secret"},
		{wire.Auth, "links early", "links accounts", "Status says"},
		{wire.Auth, "takes any answer", "links accounts", "FinishLink accepted"},
		{wire.Auth, "assumes a code", "links accounts", "index out of range"},
		{wire.Auth, "another key", "client certificate", "not that of the certificate's key"},
		{wire.Auth, "no key", "client certificate", "not a crypto.Signer"},
		{wire.Auth, "no DER", "client certificate", "not valid DER"},
		{wire.Auth, "new key each time", "client certificate", "changed during the handshake"},
		{wire.Auth, "deaf", "stops waiting", "did not answer"},
		{wire.Approval, "allows and fails", "its decision", "also failed"},
		{wire.Approval, "run only", "its decision", "ForRun without Allow"},
		{wire.Approval, "assumes hints", "odd text", "index out of range"},
		{wire.Approval, "one call", "at once", "panic: busy"},
		{wire.Approval, "own action", "a form", `the action "ok"`},
		{wire.Approval, "bare content", "a form", "not a JSON object"},
		{wire.Approval, "deaf", "stops waiting", "did not answer"},
		{wire.Secrets, "empty value", "a key that it lacks", "an empty value"},
		{wire.Secrets, "a default", "a key that it lacks", "it gave a value"},
		{wire.Secrets, "plain keys", "an odd key", "panic: a space"},
		{wire.Secrets, "one call", "at once", "panic: busy"},
		{wire.Secrets, "keeps the first", "keeps what is set", "another value"},
		{wire.Secrets, "never deletes", "keeps what is set", "was deleted"},
		{wire.Secrets, "deaf", "stops waiting", "did not answer"},
		{wire.Policy, "no reason", "its verdicts", "gave no reason"},
		{wire.Policy, "assumes text", "odd arguments", "of a result: it failed"},
		{wire.Policy, "replaces all", "no tool's call", "it replaced the params"},
		{wire.Policy, "small buffer", "5 MiB", "of a result: it failed"},
		{wire.Policy, "one call", "at once", "busy"},
		{wire.Policy, "deaf", "stops waiting", "did not answer"},
	} {
		trial := find(t, c.kind, c.check)
		caught[string(c.kind)+trial.Name] = true
		test := func(t *testing.T) {
			expect.Error(t, trial.run(t.Context(), c.kind, flawed(t, c.flaw), options(c.kind)), nil, c.want)
		}
		t.Run(string(c.kind)+" "+string(c.flaw), func(t *testing.T) {
			if slices.Contains(hangs, c.flaw) {
				synctest.Test(t, test)
			} else {
				test(t)
			}
		})
	}
	for _, kind := range wire.Kinds() {
		for _, trial := range trials(kind)[1:] { // The first is about settings, and has the next test.
			if !caught[string(kind)+trial.Name] {
				t.Errorf("no flaw fails the %s check %q", kind, trial.Name)
			}
		}
	}
}

func TestOptionsThatCannotWorkFail(t *testing.T) {
	run := func(kind wire.Kind, check string, opts Options) error {
		return find(t, kind, check).run(t.Context(), kind, flawed(t, ""), opts)
	}
	expect.Error(t, run(wire.Auth, "settings", Options{}), contract.ErrNeedsSettings, "token")
	expect.Error(t, run(wire.Auth, "settings", Options{Settings: `{"token": 1}`}), nil, "do not fit", "token")
	expect.Error(t, run(wire.Auth, "settings", Options{Settings: `{"token"`}), nil, "do not fit")
	expect.Error(t, run(wire.Transport, "carries", Options{}), contract.ErrNeedsServer)
}
