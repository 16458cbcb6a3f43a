package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/testing/testissuer"
)

const (
	population = 1000
	// peopleIdle is long enough for all to sign in before the first one's instance stops.
	peopleIdle = time.Minute
)

// A service is mooring serve with a token for each of some people, who have all signed in to its one server.
type service struct {
	*exec.Cmd
	config   string
	sessions []*session
	// empty is its memory before the first of them came.
	empty float64
}

func (b *bench) people() {
	url := b.address(built("echo-server"), "-http", "-login", "-tools=20")
	many := b.service(built("mooring"), url, population)
	signedIn, one := many.memory(), b.service(built("mooring"), url, 1)
	next := 0
	inTurn := func(_, size int) int {
		next++
		return many.sessions[next%population].call("s_echo0", size)
	}
	first := func(s *service) caller {
		return func(_, size int) int { return s.sessions[0].call("s_echo0", size) }
	}
	alone := latency("alone", first(one), small, time.Microsecond)
	compare("One person's small call through serve --listen, with a login and a session each", "µs", latency("among 1,000", first(many), small, time.Microsecond), alone)
	compare("The same, each call by the next person", "µs", latency("among 1,000", inTurn, small, time.Microsecond), alone)

	if running := many.instances(); running != population {
		log.Panicf("%d instances are running", running)
	}
	busy := many.memory()
	for _, s := range many.sessions {
		check(s.conn.Close())
	}
	for many.instances() > 0 {
		time.Sleep(time.Second)
	}
	time.Sleep(10 * time.Second)
	fmt.Printf("\nHost and plugins, for 1,000 people (MiB PSS)\n  %.1f before the first, %.1f with all signed in, %.1f with each calling every second,\n"+
		"  and %.1f ten seconds after the last idle instance stopped\n", many.empty, signedIn, busy, many.memory())

	b.stop()
	released := b.service(*release, b.address(built("echo-server"), "-http", "-login", "-tools=20"), population).memory()
	fmt.Printf("  The release has %.1f with all signed in\n", released)
	atMost(1.1, "The memory for 1,000 people, against the release's", signedIn/released)
}

func (b *bench) service(program, url string, people int) *service {
	hcl := fmt.Appendf(nil, "server \"s\" {\nurl = %q\nscope = \"user\"\nidle_timeout = %q\nauth \"oauth\" {}\n}\n", url, peopleIdle)
	name := func(i int) string { return fmt.Sprintf("person-%d-of-%d", i, people) }
	for i := range people {
		hcl = fmt.Appendf(hcl, "client %q { token = \"token-of-%[1]s\" }\n", name(i))
	}
	s, address := &service{config: b.file(fmt.Sprint(people, ".hcl"), string(hcl))}, freeAddress()
	s.Cmd = exec.Command(program, "serve", "-c", s.config, "--listen", address, "--expose", "s")
	s.Env = append(os.Environ(), "MOORING_STATE_DIR="+must(os.MkdirTemp(b.dir, ""))) // Nobody has signed in there.
	b.start(s.Cmd)
	b.session(address, "token-of-"+name(0))
	s.empty = s.memory()
	for i := range people {
		s.sessions = append(s.sessions, b.session(address, "token-of-"+name(i)))
		signIn(s.sessions[i], name(i))
	}
	return s
}

var shownAddress = regexp.MustCompile(`http://\S+`)

func signIn(s *session, person string) {
	var response bytes.Buffer
	s.post(&response, callFrame(0, "s_sign_in", 0))
	for block := range rawjson.Elements(rawjson.Find(rawjson.Find(response.Bytes(), "result"), "content")) {
		check(testissuer.Visit(context.Background(), shownAddress.FindString(rawjson.String(rawjson.Find(block, "text"))), person))
	}
	for deadline := time.Now().Add(time.Minute); !strings.Contains(response.String(), "harbour"); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			log.Panicf("%s is not signed in: %s", person, &response)
		}
		response.Reset()
		s.post(&response, callFrame(0, "s_echo0", small))
	}
}

func (s *service) instances() int {
	status := exec.Command(s.Path, "status", "--json", "-c", s.config)
	status.Env = s.Env
	return bytes.Count(must(status.Output()), []byte(`"subject"`))
}

func (s *service) memory() float64 {
	mebibytes, _ := usage(withPlugins(s.Cmd))
	return mebibytes
}
