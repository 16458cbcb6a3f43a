//go:build e2e && unix

package replicas_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mooring/mooring/e2e/oauth/rig"
	"github.com/mooring/mooring/internal/testing/expect"
)

// A step is a click of a person's, during which Mooring asks something of a party.
type step struct {
	name string
	// reach takes a person to the page with the control that is clicked.
	reach func(person)
	click string
	// retry is the control that the page then offers, and result what it shows once that has worked.
	retry, result string
}

// A letdown is a step at which a party has a fault, and the words in which the page tells of each.
type letdown struct {
	step
	gate  *rig.Gate
	path  string
	words map[rig.Fault]string
}

// recover has a person try again, and get through.
func (s step) recover(p person) {
	p.t.Helper()
	p.do("link", s.retry)
	p.do("see", s.result)
}

func (o *office) steps() (toProvider, signIn, begin, finish, unlink step) {
	open := func(p person) { p.do("open", o.page, "Your servers") }
	toProvider = step{"going to sign in", func(p person) { p.do("visit", o.page+"/nowhere") }, "See your servers", "Try again", "Your servers"}
	signIn = step{"signing in", func(p person) {
		p.do("visit", o.page, "Allow")
		p.do("tabTo", "user")
		p.do("type", p.name)
	}, "Allow", "Try again", "Your servers"}
	begin = step{"beginning a link", open, "Link notes", "Try again notes", "notes is linked"}
	finish = step{"finishing a link", func(p person) {
		open(p)
		p.do("click", "Link notes", "Allow")
		p.do("tabTo", "user")
		p.do("type", p.name)
	}, "Allow", "Try again notes", "notes is linked"}
	unlink = step{"unlinking", func(p person) {
		open(p)
		p.do("link", "Link notes", "notes is linked")
	}, "Unlink notes", "Try again notes", "notes is unlinked"}
	return toProvider, signIn, begin, finish, unlink
}

func TestThePageSaysWhichPartyHasLetItDown(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.serve(o.config(everybody + o.entry("notes", "") + o.entry("tv", `grant = "device_code"`)))
	toProvider, signIn, begin, finish, unlink := o.steps()
	askCode := step{"asking for a code", begin.reach, "Link tv", "Try again tv", "enter this code"}
	wordsOf := func(party string) map[rig.Fault]string {
		down := party + " is out of order, or cannot be reached. Try again in a minute."
		return map[rig.Fault]string{rig.Refuses: party + " refused", rig.Fails: down, rig.Drops: down, rig.Hangs: party + " did not answer in time. Try again in a minute."}
	}
	without := func(words map[rig.Fault]string, faults ...rig.Fault) map[rig.Fault]string {
		for _, fault := range faults {
			delete(words, fault)
		}
		return words
	}
	const company, provider, server = "Your company's sign-in service", "The sign-in service of notes", "The server"
	serversMetadata := wordsOf(server)
	serversMetadata[rig.Refuses] = provider + " refused" // A server without metadata is its own provider.

	var hanging []func()
	for i, l := range []letdown{
		{toProvider, o.company, "/auth", without(wordsOf(company), rig.Refuses)}, // A refusal there is the button Deny.
		{signIn, o.company, "/token", wordsOf(company)},
		{begin, o.notes.Gate, "/mcp", without(wordsOf(server), rig.Refuses, rig.Fails)}, // Those stop no link.
		{begin, o.notes.Gate, "/", serversMetadata},
		{begin, o.provider, "/.well-known/", wordsOf(provider)},
		{begin, o.provider, "/reg", wordsOf(provider)},
		{finish, o.provider, "/token", wordsOf(provider)},
		{askCode, o.provider, "/device/auth", wordsOf("The sign-in service of tv")},
		{unlink, o.provider, "/token/revocation", wordsOf(provider)},
	} {
		for _, fault := range []rig.Fault{rig.Refuses, rig.Fails, rig.Drops, rig.Hangs} {
			words, applies := l.words[fault]
			if !applies {
				continue
			}
			t.Logf("%s: %s %s", l.name, l.path, fault)
			p := o.person(fmt.Sprint("person", i, fault))
			l.reach(p)
			mend := l.gate.Break(l.path, fault)
			p.do("begin", l.click)
			isTold := func() {
				p.do("finish", "")
				p.do("see", words)
				p.look(fmt.Sprint("fault-", i, "-", fault))
			}
			recovers := func() {
				l.recover(p)
				p.do("leave", "")
			}
			if fault == rig.Hangs && l.gate != o.company { // The others go on meanwhile.
				mend()
				hanging = append(hanging, isTold, recovers)
				continue
			}
			isTold()
			mend()
			recovers()
		}
	}
	for _, next := range hanging {
		next()
	}
}

func TestThePageSaysWhatElseCanGoWrong(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	mend := o.company.Break("/", rig.Fails)
	o.serve(o.config(everybody + o.entry("notes", "") + o.entry("tv", `grant = "device_code"`)))
	ann := o.person("ann")
	ann.do("visit", o.page, "Your company's sign-in service is out of order")
	mend()
	ann.do("click", "Try again", "Allow")
	ann.do("click", "Deny", "You are not signed in", "was cancelled")
	ann.look("sign-in-declined")
	ann.do("click", "Try again")
	ann.do("allow", "ann", "Your servers")

	// Only the browser asks for the page at which a person consents.
	mend = o.provider.Break("/auth", rig.Refuses)
	ann.do("click", "Link notes")
	mend()
	ann.do("back", "", "Not linked")
	ann.do("link", "Link notes", "notes is linked")

	for fault, words := range map[rig.Fault]string{rig.Refuses: "out of order", rig.Fails: "out of order", rig.Hangs: "has not answered yet"} {
		p := o.signedIn(fmt.Sprint("person-", fault))
		p.do("click", "Link notes", "Allow")
		mend := o.notes.Gate.Break("/mcp", fault)
		expect.Lacks(t, p.do("allow", p.name, "notes is linked", words, "Try again"), "return to your agent")
		p.look(fmt.Sprint("linked-but-", fault))
		if mend(); fault != rig.Hangs {
			rig.Await(t, "the server's tools", func() bool { return strings.Contains(p.do("reload", ""), "2 tools") })
		}
	}

	// A code outlasts an outage of its provider, but not a refusal.
	ann.do("click", "Link tv")
	ann.do("see", "enter this code")
	mend = o.provider.Break("/token", rig.Fails)
	mend()
	ann.do("reload", "", "enter this code")
	mend = o.provider.Break("/token", rig.Refuses)
	ann.do("see", "The sign-in service of tv refused")
	mend()
}

func TestThePageSaysWhenTheDatabaseIsAway(t *testing.T) {
	t.Parallel()
	o, pg := newOffice(t), startPostgres(t)
	cable := pg.cable()
	o.serve(fmt.Sprintf("store = %q\n", databaseURL(cable.address)) + o.config(everybody+o.entry("notes", "")))
	_, signIn, begin, finish, unlink := o.steps()
	const words = "Mooring could not use its database. Try again in a minute."
	readOnly := func(value string) {
		pg.query("ALTER SYSTEM SET default_transaction_read_only = " + value)
		pg.query("SELECT pg_reload_conf()")
		rig.Await(t, "the setting", func() bool { return pg.query("SHOW default_transaction_read_only") == value })
		cable.set(working) // That ends the connections which may have yet to notice.
	}
	for fault, outage := range map[rig.Fault][2]func(){
		rig.Refuses: {func() { readOnly("on") }, func() { readOnly("off") }},
		rig.Drops:   {func() { cable.set(cut) }, func() { cable.set(working) }},
		rig.Hangs:   {func() { cable.set(silent) }, func() { cable.set(working) }},
	} {
		for i, s := range []step{signIn, begin, finish, unlink} {
			t.Logf("%s: the database %s", s.name, fault)
			p := o.person(fmt.Sprint("person", i, fault))
			s.reach(p)
			outage[0]()
			p.do("click", s.click, words)
			p.look(fmt.Sprint("database-", i, "-", fault))
			outage[1]()
			switch shown := p.do("link", p.do("labelOf", "Try again")); {
			case s.name == signIn.name, s.name == finish.name, fault == rig.Refuses:
				expect.Contains(t, shown, s.result)
			default: // The page is back, and says that the click had no effect.
				expect.Contains(t, shown, words)
				p.do("link", s.click, s.result)
			}
			p.do("leave", "")
		}
	}
}
