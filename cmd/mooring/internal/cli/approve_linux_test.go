package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

func TestApproveAnswersWhatNobodyElseCan(t *testing.T) {
	t.Parallel()
	for way, hcl := range map[string]string{"an agent's own": "", "a worker": "", "no browser": `approver "approval-web" {}`} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			s := testserver.Start(t, testserver.Stdio)
			d := newDesk(t, s.Entry("s", `tools { approve = ["echo"] }`)+hcl).with("BROWSER=false")
			if way == "a worker" {
				d.serve()
			}
			expect.Contains(t, d.exits(2, "approve").stderr.String(), "no terminal")
			session := d.agentThatCannotAsk()
			expect.Contains(t, callText(t, session, "s_echo", "{}"), "denied", "mooring approve")

			p, keyboard := d.atTerminal(false, "approve")
			p.says("Answering for process")
			result := callLater(t, session, "s_echo", `{"text":"ran"}`)
			expect.Contains(t, p.says(approvalPrompt).stderr.String(), "Agent:     test", d.dir)
			press(t, keyboard, "y\r")
			expect.Equal(t, await.Next(t, result), "ran")

			result = callLater(t, session, "s_ask", askForm)
			p.says("Fill in its form?")
			press(t, keyboard, "n\r")
			expect.Contains(t, await.Next(t, result), "decline")

			result = callLater(t, session, "s_echo", `{"text":"left waiting"}`)
			p.says("left waiting")
			expect.OK(t, p.Process.Signal(syscall.SIGKILL))
			expect.Contains(t, await.Next(t, result), "denied")
			s.Expect("call echo", 1)
		})
	}
}

func TestAWorkerStopsWithoutWaitingForApprove(t *testing.T) {
	t.Parallel()
	d := newDesk(t, testserver.Start(t, testserver.HTTP).Entry("s"))
	worker := d.serve("--drain-timeout", "1h")
	p, _ := d.atTerminal(false, "approve")
	p.says("Answering for process")
	expect.OK(t, worker.Process.Signal(syscall.SIGTERM))
	worker.exits(0)
	p.says(fmt.Sprint("Answering for process ", d.serve().Process.Pid))
}

// A browser is one that only notes its links. The test reads and answers the page over HTTP.
type browser struct {
	t           *testing.T
	links, page string
}

// withPage returns a desk whose calls of s_echo wait on the approval page.
func withPage(t *testing.T, s *testserver.Instance, lines string) (*desk, *browser) {
	d := newDesk(t, onPage(s)+lines)
	b := &browser{t: t, links: d.write("links", "")}
	return d.with(`BROWSER=sh -c 'echo $0 >> ` + b.links + `'`), b
}

func onPage(s *testserver.Instance) string {
	return s.Entry("s", `tools { approve = ["echo"] }`) + "approver \"approval-web\" {}\naudit { path = \"audit.log\" }\n"
}

// link returns the nth that the browser was started with, from 1.
func (b *browser) link(n int) string {
	await.Until(b.t, "a browser is started", func() bool { return strings.Count(expect.File(b.t, b.links), "\n") >= n })
	return strings.Fields(expect.File(b.t, b.links))[n-1]
}

func (b *browser) read(resp *http.Response, err error) string {
	expect.OK(b.t, err)
	defer resp.Body.Close()
	if resp.Request.Response != nil {
		b.page = resp.Request.URL.String()
	}
	return string(expect.Value(io.ReadAll(resp.Body))(b.t))
}

func (b *browser) get(address string) string { return b.read(http.Get(address)) }

// card waits for the question that shows some words.
func (b *browser) card(words string) (id, html string) {
	await.Until(b.t, "the page shows "+words, func() bool {
		for _, html = range strings.Split(b.get(b.page), "<article")[1:] {
			if strings.Contains(html, words) {
				return true
			}
		}
		return false
	})
	return regexp.MustCompile(`id="(\w+)"`).FindStringSubmatch(html)[1], html
}

func (b *browser) answer(id, form string) string {
	values := expect.Value(url.ParseQuery(form + "&id=" + id))(b.t)
	return b.read(http.PostForm(b.page+"answer", values))
}

func TestThePageAnswersForAnAgentAndKeepsItsAddressToItself(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	d, b := withPage(t, s, "")
	worker, session := d.serve("--log-level", "trace"), d.agentThatCannotAsk()
	result := callLater(t, session, "s_echo", `{"text":"ran"}`)
	b.get(b.link(1))
	id, html := b.card("s_echo")
	expect.Contains(t, html, ">test<", d.dir, `data-seconds="2`)
	expect.Contains(t, b.answer(id, "choice=once"), `"summary":"Allowed once."`)
	expect.Equal(t, await.Next(t, result), "ran")

	result = callLater(t, session, "s_ask", askForm)
	id, _ = b.card("asks")
	expect.Contains(t, b.answer(id, "choice=accept&f0=Ada"), `"summary":"Sent."`)
	expect.Contains(t, await.Next(t, result), `"name":"Ada"`)

	d.configure(onPage(s) + `approval_timeout = "100ms"`)
	d.exits(0, "reload")
	late := callText(t, session, "s_echo", "{}")
	expect.Contains(t, late, "nobody answered within 100ms (approval_timeout)", "approval page", "--open")
	s.Expect("call echo", 1)

	lastPart := func(address string) string { return regexp.MustCompile(`\w{26}`).FindString(address) }
	everything := late + worker.stderr.String() + d.exits(0, "logs").stdout.String() + expect.File(t, d.dir+"/audit.log")
	expect.Lacks(t, everything, lastPart(b.link(1)), lastPart(b.page))
}

func TestThePageAndApproveAreViewsOfOneList(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	d, b := withPage(t, s, "")
	d.serve()
	session := d.agentThatCannotAsk()
	first := callLater(t, session, "s_echo", `{"text":"the-first"}`)
	b.get(b.link(1))
	id, _ := b.card("the-first")

	p, keyboard := d.atTerminal(false, "approve") // It starts after the call.
	p.says("the-first").says(approvalPrompt)
	press(t, keyboard, "n\r")
	expect.Contains(t, await.Next(t, first), "denied at the terminal")
	expect.Contains(t, b.answer(id, "choice=once"), "too late. Denied. The answer came from", "at the terminal")

	second := callLater(t, session, "s_echo", `{"text":"the-second"}`)
	p.says("the-second")
	id, _ = b.card("the-second")
	b.answer(id, "choice=once")
	expect.Equal(t, await.Next(t, second), "the-second")
	p.says("Allowed once. The answer came from").says("on the approval page")
	s.Expect("call echo", 1)
}

func TestApproveOpensThePageAgain(t *testing.T) {
	t.Parallel()
	d, b := withPage(t, testserver.Start(t, testserver.Stdio), "")
	expect.Contains(t, d.exits(3, "approve", "--open").stderr.String(), "no call is waiting")
	d.with("BROWSER=false").serve()
	p, _ := d.atTerminal(false, "approve")
	p.says("Answering for process")
	result := callLater(t, d.agentThatCannotAsk(), "s_echo", `{"text":"ran"}`)
	p.says(approvalPrompt)

	expect.Contains(t, d.with("BROWSER=false").exits(2, "approve", "--open").stderr.String(), "no browser")
	opened := d.exits(0, "approve", "--open")
	expect.Lacks(t, opened.stderr.String()+opened.stdout.String(), b.link(1))
	atTerminal, _ := d.atTerminal(false, "approve", "--open")
	atTerminal.says(b.link(2)).exits(0)
	b.get(b.link(2))
	id, _ := b.card("ran")
	b.answer(id, "choice=once")
	expect.Equal(t, await.Next(t, result), "ran")
}

func TestAYesThatWasMeantForACancelledCallApprovesNoOther(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	d := newDesk(t, s.Entry("s", `tools { approve = ["echo"] }`))
	d.serve()
	p, keyboard := d.atTerminal(false, "approve", "--json")
	p.says("Answering for process")
	session := d.agentThatCannotAsk()
	ctx, cancel := context.WithCancel(t.Context())
	go session.CallTool(ctx, &mcp.CallToolParams{Name: "s_echo", Arguments: json.RawMessage(`{}`)}) //nolint:errcheck // It is cancelled.
	p.says(approvalPrompt)
	second := callLater(t, session, "s_echo", `{"text":"the-second"}`)
	cancel()
	p.says(`"allowed":false,"for_run":false,"outcome":"cancelled"`).says("s_echo: The agent cancelled the call")
	prompted := func(n int) {
		await.Until(t, "it asks again", func() bool { return strings.Count(p.stderr.String(), approvalPrompt) == n })
	}
	prompted(2)
	press(t, keyboard, "y\r")
	prompted(3)
	expect.Contains(t, p.stderr.String(), "the-second", "as in y2")
	s.Expect("call echo", 0)
	press(t, keyboard, "y2\r")
	expect.Equal(t, await.Next(t, second), "the-second")
	p.says(`"allowed":true,"for_run":false,"outcome":"allowed","answered_here":true`)
}

func TestAFormAtTheTerminalSendsWhatItShows(t *testing.T) {
	t.Parallel()
	const form = `{"method":"elicitation/create","params":{"message":"می\u200cخواهم ❤\ufe0f","requestedSchema":{"properties":{
		"cc":{"type":"string","default":"boss"}, "code":{"type":"string","minLength":3,"default":""},
		"note":{"type":["string","null"]}, "share":{"type":"number"}, "at":{"type":"string","format":"date-time"}}}}}`
	d := newDesk(t, testserver.Start(t, testserver.Stdio).Entry("s")).with("TZ=UTC")
	p, keyboard := d.atTerminal(true, "call", "s_ask", "--args", form)
	p.says("می\u200cخواهم ❤\ufe0f")
	for _, step := range [][2]string{
		{"Fill in its form?", "y"}, {`- for none) ["boss"]`, "-"}, {"code (", ""}, {"note (", "hi"}, {"share (", ".5"},
		{"at (", "2026-01-31 09:30"}, {"Send them?", ""},
	} {
		p.says(step[0])
		press(t, keyboard, step[1]+"\r")
	}
	expect.Contains(t, p.exits(0).stdout.String(), `"content":{"note":"hi","share":0.5,"at":"2026-01-31T09:30:00Z"}`)
}
