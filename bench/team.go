package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/mooring/mooring/internal/testing/testissuer"
)

var database = flag.String("store", "", "the `URL` of a PostgreSQL database, for the group team to measure too")

// A team has a provider, whose people are all let in.
type team struct {
	*bench
	company *testissuer.Company
}

const teamURL = "https://mcp.example.com"

func (b *bench) team() {
	t := team{b, testissuer.NewCompany()}
	provider := httptest.NewServer(t.company)
	defer provider.Close()
	t.company.URL = provider.URL

	address := t.serve("team.hcl", entry("s"))
	signed, static := b.session(address, t.token(0)), b.session(address, token)
	interleave("serve --listen, one caller", "a signed token", func() { signed.succeed() }, "a static token", func() { static.succeed() })
	opaque := b.session(address, t.company.Opaque("ann", teamURL+"/mcp", nil))
	known := func() { opaque.succeed() }
	known()
	ratio := interleave("The same, with a warm cache", "an opaque token", known, "a static token", func() { static.succeed() })
	atMost(1.1, "A call with a known opaque token, against one with a static token", ratio)
	t.company.Hung.Store(true)
	interleave("The same, while the provider hangs", "an opaque token", known, "a static token", func() { static.succeed() })
	t.company.Hung.Store(false)
	plain := endpoint{"a static token", t.callers(address, func(int) string { return token }), b.latest}
	compare("The same, 32 callers", "calls a second", throughput("signed tokens", t.people(address, crowd)), throughput(plain.name, plain.call),
		throughput(theRelease, t.people(t.serveWith(*release, "released.hcl", entry("s")), crowd)))

	everything := strings.Replace(entry("s"), "{\n", "{\nscope = \"user\"\nlabels = [\"untrusted\"]\n", 1) + tenRules(1) + `audit { path = "audit.jsonl" }` + "\n"
	check(exec.Command(built("mooring"), "lock", "-c", b.file("everything.hcl", everything)).Run())
	address = t.serve("everything.hcl", everything)
	compareUnderLoad("32 callers, with a signed token, user scope, ten rules, a lock and the audit log", endpoint{"all of that", t.people(address, 1), b.latest},
		plain, endpoint{"with a child for each", t.people(address, crowd), b.latest})
	if *database != "" {
		t.measureStore()
	}
}

func (t team) measureStore() {
	under := func(name, rule string) string {
		const labelled = "server \"web\" {\ncommand = \"unused\"\nenabled = false\nlabels = [\"untrusted\"]\n}\n"
		return t.serve(name, fmt.Sprintf("store = %q\n%s%srule \"r\" {\n%s\n}\n", *database, entry("s"), labelled, rule))
	}
	free := under("free.hcl", "when = args.bytes < 0\naction = \"deny\"")
	reading := under("reading.hcl", "when = contains(seen, \"untrusted\")\naction = \"deny\"")
	counting := under("counting.hcl", `rate = "100000/s"`)
	neither, labels, rate := t.people(free, crowd), t.people(reading, crowd), t.people(counting, crowd)
	compare("With a store, one caller, under a rule on", "µs", latency("arguments", neither, small, time.Microsecond),
		latency("labels", labels, small, time.Microsecond), latency("a rate", rate, small, time.Microsecond))
	compare("The same, 32 people", "calls a second", throughput("arguments", neither), throughput("labels", labels),
		throughput("a rate", rate), throughput("a rate, all one person", t.people(counting, 1)))
}

func (t team) serve(name, hcl string) (address string) {
	return t.serveWith(built("mooring"), name, hcl)
}

func (t team) serveWith(program, name, hcl string) (address string) {
	address = freeAddress()
	const block = "oidc {\nissuer = %q\nclient_id = \"mooring\"\nclient_secret = %q\n}\nclient \"all\" { claims = {} }\n"
	hcl += fmt.Sprintf(block, t.company.URL, testissuer.ClientSecret)
	mooring := exec.Command(program, "serve", "-c", t.file(name, hcl), "--listen", address, "--expose", "s", "--public-url", teamURL)
	mooring.Env = append(os.Environ(), "MOORING_SERVE_TOKEN="+token, "MOORING_SERVE_KEY="+strings.Repeat("k", 32))
	t.start(mooring)
	return address
}

// token is as long as a usual one, of about 1,000 bytes.
func (t team) token(person int) string {
	return t.company.Token(fmt.Sprint("person-", person), teamURL+"/mcp", testissuer.Claims{"name": `"` + strings.Repeat("n", 200) + `"`})
}

// people shares out a crowd's callers among so many.
func (t team) people(address string, n int) caller {
	return t.callers(address, func(who int) string { return t.token(who % n) })
}

func (t team) callers(address string, tokenOf func(who int) string) caller {
	var all [crowd]*session
	for i := range all {
		all[i] = t.session(address, tokenOf(i))
	}
	return func(who, _ int) int { return all[who].succeed() }
}

// succeed makes a small call. A denial would be about as long as its result.
func (s *session) succeed() (size int) {
	var response bytes.Buffer
	frame := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"s_echo0","arguments":%s}}`, ruledArguments)
	if s.post(&response, frame); !bytes.Contains(response.Bytes(), []byte("harbour")) {
		log.Panicf("the call failed: %s", &response)
	}
	return response.Len()
}
