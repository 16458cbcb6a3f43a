package cli_test

import (
	"strings"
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
