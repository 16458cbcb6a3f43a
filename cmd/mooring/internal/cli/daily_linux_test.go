package cli_test

import (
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

// agentThatCannotAsk connects through a serve --stdio of its own.
func (d *desk) agentThatCannotAsk() *mcp.ClientSession {
	session := connect(d.t, d.stdio("--expose", "*"), "2025-11-25", &mcp.ClientOptions{Capabilities: new(mcp.ClientCapabilities)})
	listed(d.t, session)
	return session
}

func callLater(t *testing.T, session *mcp.ClientSession, tool, arguments string) <-chan string {
	result := make(chan string, 1)
	go func() { result <- callText(t, session, tool, arguments) }()
	return result
}

func TestLogsAndRestartReachTheServersUnderAgents(t *testing.T) {
	t.Parallel()
	shared := testserver.Start(t, testserver.Stdio)
	d := newDesk(t, shared.Entry("shared")+`server "loud" {
		command = "sh"
		args    = ["-c", "printf 'hello %s \\033[2J\\n' $KEY >&2; exec testserver"]
		env     = { KEY = "${KEY}" }
		scope   = "project"
	}`).with("KEY=the-secret-key")
	expect.Contains(t, d.exits(3, "restart", "loud").stderr.String(), "nothing to restart")
	following := d.command("logs", "loud", "-f").start()
	first, second := d.agentThatCannotAsk(), d.with("LANG=de").agentThatCannotAsk() // The second runs its own.
	greetings := func(n int) {
		await.Until(t, "the log has each greeting", func() bool { return strings.Count(following.stdout.String(), "info loud: hello") == n })
	}
	greetings(2)

	expect.Equal(t, strings.Count(d.exits(0, "restart", "loud").stdout.String(), "Restarted loud"), 2)
	greetings(4)
	shared.Expect("start", 2)
	d.exits(0, "restart", "shared")
	shared.Expect("start", 4)
	expect.Equal(t, callText(t, first, "loud_echo", `{"text":"a"}`)+callText(t, second, "shared_echo", `{"text":"b"}`), "ab")
	expect.Contains(t, d.exits(2, "restart", "lound").stderr.String(), `did you mean "loud"`)

	all := d.exits(0, "logs").stdout.String()
	expect.Contains(t, all, "state shared: ready", "state loud: ready", "hello")
	expect.Lacks(t, all, "the-secret-key", "\x1b")
	expect.Lacks(t, following.stdout.String(), "shared")
	d.exits(2, "logs", "nobody")
}

func TestTheLogSaysWhyServeCouldNotStart(t *testing.T) {
	t.Parallel()
	d := newDesk(t, `server "s" { comand = "x" }`)
	d.exits(2, "serve", "--stdio")
	expect.Contains(t, d.exits(0, "logs", "--json").stdout.String(), `"version":1`, `"level":"error"`, "comand")
}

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

func TestThePageAnswersForAnAgentAndKeepsItsAddressToItself(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	hcl := s.Entry("s", `tools { approve = ["echo"] }`) + "approver \"approval-web\" {}\naudit { path = \"audit.log\" }\n"
	d := newDesk(t, hcl)
	links := d.write("links", "")
	d = d.with(`BROWSER=sh -c 'echo $0 >> ` + links + `'`)
	worker, session := d.serve("--log-level", "trace"), d.agentThatCannotAsk()
	result := callLater(t, session, "s_echo", `{"text":"ran"}`)
	await.Until(t, "a browser is started", func() bool { return strings.HasSuffix(expect.File(t, links), "\n") })
	link := strings.TrimSpace(expect.File(t, links))
	page := link
	waiting := func() (id, html string) {
		await.Until(t, "a question is on the page", func() bool {
			resp, err := http.Get(page)
			expect.OK(t, err)
			defer resp.Body.Close()
			page, html = resp.Request.URL.String(), string(expect.Value(io.ReadAll(resp.Body))(t))
			return strings.Contains(html, "<article")
		})
		return regexp.MustCompile(`<article id="(\w+)"`).FindStringSubmatch(html)[1], html
	}
	answer := func(values url.Values) {
		id, _ := waiting()
		values.Set("id", id)
		resp, err := http.PostForm(page+"answer", values)
		expect.OK(t, err)
		expect.OK(t, resp.Body.Close())
	}
	_, html := waiting()
	expect.Contains(t, html, "s_echo", "<dd>test</dd>", d.dir, `data-seconds="2`)
	answer(url.Values{"choice": {"once"}})
	expect.Equal(t, await.Next(t, result), "ran")

	result = callLater(t, session, "s_ask", askForm)
	answer(url.Values{"choice": {"accept"}, "f0": {"Ada"}})
	expect.Contains(t, await.Next(t, result), `"name":"Ada"`)

	d.configure(hcl + `approval_timeout = "100ms"`)
	d.exits(0, "reload")
	late := callText(t, session, "s_echo", "{}")
	expect.Contains(t, late, "nobody answered within 100ms (approval_timeout)")
	s.Expect("call echo", 1)

	lastPart := func(address string) string { return regexp.MustCompile(`\w{26}`).FindString(address) }
	everything := late + worker.stderr.String() + d.exits(0, "logs").stdout.String() + expect.File(t, d.dir+"/audit.log")
	expect.Lacks(t, everything, lastPart(link), lastPart(page))
}
