//go:build e2e && unix

package replicas_test

import (
	"fmt"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"github.com/mooring/mooring/e2e/oauth/rig"
)

// An office is one gateway with all the parties around it. Each party is the real one, behind a gate.
type office struct {
	t *testing.T
	// address is the gateway's, url is its --public-url, and page is the account page.
	address, url, page string
	// company signs people in, and provider is that of the server notes.
	company, provider *rig.Gate
	notes             *rig.Resource
	person            func(name string) person

	machine *rig.Machine
	daemon  *daemon
	// key is $MOORING_SERVE_KEY at the next start.
	key string
}

// newOffice takes more arguments for the company's provider.
func newOffice(t *testing.T, companyArgs ...string) *office {
	o := &office{t: t, address: freeAddress(t), notes: rig.NewResource(t), key: storeKey, machine: rig.NewMachine(t, "")}
	o.url = "http://" + o.address
	o.page = o.url + "/account"
	o.provider = rig.StartProviderBehindGate(t, "provider.mjs", o.notes.URL)
	o.notes.Issuer = o.provider.URL
	o.company = rig.StartProviderBehindGate(t, "company.mjs", append([]string{o.url, o.notes.URL}, companyArgs...)...)
	o.person = startPeople(t, o.url+"/mcp")
	return o
}

const everybody = `client "everybody" { claims = {} }` + "\n"

// config returns some blocks after an oidc block, which gets more keys.
func (o *office) config(blocks string, oidcKeys ...string) string {
	return fmt.Sprintf("oidc {\nissuer = %q\nclient_id = \"mooring\"\nclient_secret = \"mooring-secret\"\nscopes = [\"openid\", \"mcp\"]\n%s\n}\n%s",
		o.company.URL, strings.Join(oidcKeys, "\n"), blocks)
}

// entry returns one for the server notes, under some name, with some settings of OAuth's and more keys.
func (o *office) entry(name, settings string, keys ...string) string {
	return fmt.Sprintf("server %q {\nurl = %q\nscope = \"user\"\n%s\nauth \"oauth\" {\n%s\n}\n}\n", name, o.notes.URL, strings.Join(keys, "\n"), settings)
}

// serve starts the gateway, or starts it again with the same state folder.
func (o *office) serve(config string) {
	if o.daemon != nil {
		o.daemon.stop(syscall.SIGTERM)
	}
	o.machine.Configure(config)
	o.daemon = o.start(o.machine, o.address)
}

func (o *office) start(m *rig.Machine, address string, flags ...string) *daemon {
	cmd := m.Command(append([]string{"serve", "--listen", address, "--expose", "*", "--public-url", o.url}, flags...)...)
	cmd.Cancel = nil // It may outlast the patience for one command, and its test stops it.
	cmd.Env = append(cmd.Env, "MOORING_SERVE_KEY="+o.key, "SSO_SECRET=mooring-secret")
	d := startDaemon(o.t, cmd, syscall.SIGTERM)
	d.awaitText("People sign in at")
	return d
}

func (o *office) reload(config string) {
	o.t.Helper()
	o.machine.Configure(config)
	before := strings.Count(o.daemon.printed(), "Reloaded")
	_ = o.daemon.cmd.Process.Signal(syscall.SIGHUP)
	o.daemon.await("a reload", func() bool { return strings.Count(o.daemon.printed(), "Reloaded") > before })
}

func (o *office) setGroups(name string, groups ...string) {
	o.company.Control("groups?" + url.Values{"user": {name}, "group": groups}.Encode())
}

// expectLogins checks how many logins the provider of notes would still refresh.
func (o *office) expectLogins(want int) {
	o.t.Helper()
	if got := o.provider.Control("live-logins"); got != fmt.Sprint(want) {
		o.t.Fatalf("the provider has %s live logins, want %d", got, want)
	}
}

// signedIn returns a person whose browser shows their page.
func (o *office) signedIn(name string) person {
	o.t.Helper()
	p := o.person(name)
	p.do("open", o.page, "Your servers")
	return p
}
