package cli_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

// agent connects go-sdk's client to a serve --stdio whose process the test can watch.
func (d *desk) agent(version string, opts *mcp.ClientOptions, flags ...string) (*mcp.ClientSession, *process) {
	return d.agentOn(d.command(append([]string{"serve", "--stdio"}, flags...)...), version, opts)
}

func (d *desk) agentOn(p *process, version string, opts *mcp.ClientOptions) (*mcp.ClientSession, *process) {
	responses, stdout := io.Pipe()
	p.Stdout = stdout
	requests := expect.Value(p.StdinPipe())(d.t)
	p.start()
	go func() {
		<-p.exited
		stdout.CloseWithError(fmt.Errorf("%v has exited: %s", p.Args, p.stderr))
	}()
	return connect(d.t, &mcp.IOTransport{Reader: responses, Writer: requests}, version, opts), p
}

// ofEra has a kind of server for each revision. Under --server, a client has the era of its server.
var ofEra = map[string]testserver.Kind{"2025-11-25": testserver.Stdio, "2026-07-28": testserver.StdioModern}

func eachEra(t *testing.T, test func(t *testing.T, version string)) {
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			test(t, version)
		})
	}
}

func TestAnAgentOutlivesItsWorkers(t *testing.T) {
	t.Parallel()
	eachEra(t, func(t *testing.T, version string) {
		s := testserver.Start(t, testserver.HTTP)
		d := newDesk(t, s.Entry("s", "expose = true"))
		first := d.serve("--drain-timeout", "50ms")
		changed, asked, results := make(chan struct{}, 10), make(chan string, 10), make(chan string, 1)
		session, attached := d.agent(version, &mcp.ClientOptions{
			ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} },
			ElicitationHandler:     accepting(map[string]any{"name": "Ada"}, asked),
		})
		// works shows that the client's capabilities and its subscription are in force.
		works := func(server, fresh string) {
			t.Helper()
			expect.Contains(t, listed(t, session), server+"_echo")
			expect.Contains(t, callText(t, session, server+"_ask", askForm), `"name":"Ada"`)
			callText(t, session, server+"_add", `{"tools":[`+testserver.Tool(fresh)+`]}`)
			await.Next(t, changed)
			expect.Contains(t, listed(t, session), server+"_"+fresh)
		}
		works("s", "one")

		// The next worker has another config. It is there before the first has gone.
		go func() { results <- callText(t, session, "s_wait", "{}") }()
		s.Await("waiting", 1)
		expect.OK(t, attached.Process.Signal(syscall.SIGSTOP))
		expect.OK(t, first.Process.Signal(syscall.SIGTERM))
		first.exits(0)
		d.configure(s.Entry("next", "expose = true"))
		second := d.serve()
		expect.OK(t, attached.Process.Signal(syscall.SIGCONT))
		expect.Contains(t, await.Next(t, results), "the outcome is unknown")
		attached.says(fmt.Sprint("process ", second.Process.Pid))
		await.Next(t, changed)
		works("next", "two")

		go func() { results <- callText(t, session, "next_wait", "{}") }()
		s.Await("waiting", 2)
		expect.OK(t, second.Process.Kill())
		expect.Contains(t, await.Next(t, results), "the outcome is unknown")
		expect.Equal(t, callText(t, session, "next_echo", `{"text":"its own"}`), "its own")
		await.Next(t, changed)
		works("next", "three")

		s.Expect("call wait", 2)
		expect.OK(t, session.Close())
		attached.exits(0)
	})
}

func TestEachServerOfAWorkerCanBeAnEntryOfItsOwn(t *testing.T) {
	t.Parallel()
	eachEra(t, func(t *testing.T, version string) {
		web, mail := testserver.Start(t, testserver.Stdio), testserver.Start(t, ofEra[version], "-tools=echo,fail")
		d := newDesk(t, web.Entry("web")+mail.Entry("mail"))
		worker := d.serve()
		session, attached := d.agent(version, nil, "--server", "mail")
		attached.says(fmt.Sprint("process ", worker.Process.Pid))
		expect.Lacks(t, listed(t, session), "mail_", "inspect")
		expect.Equal(t, callText(t, session, "echo", `{"text":"hello"}`), "hello")
		mail.Expect("start", 1)
	})
}

func TestAWorkerThatDrainsEndsNoSubscription(t *testing.T) {
	t.Parallel()
	eachEra(t, func(t *testing.T, version string) {
		d := newDesk(t, testserver.Start(t, testserver.HTTP).Entry("s", "expose = true"))
		worker, changed := d.serve(), make(chan struct{}, 10)
		session, attached := d.agent(version, &mcp.ClientOptions{
			ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} },
		})
		listed(t, session)
		callText(t, session, "s_add", `{"tools":[`+testserver.Tool("fresh")+`]}`)
		await.Next(t, changed)

		expect.OK(t, worker.Process.Signal(syscall.SIGTERM))
		worker.exits(0)
		await.Next(t, changed)
		expect.Contains(t, listed(t, session), "s_echo")
		expect.OK(t, attached.Process.Signal(syscall.SIGTERM))
		attached.exits(0)
	})
}

func TestAQuestionGoesWithItsWorker(t *testing.T) {
	t.Parallel()
	eachEra(t, func(t *testing.T, version string) {
		s := testserver.Start(t, testserver.HTTP)
		d := newDesk(t, s.Entry("s", "expose = true"))
		worker := d.serve()
		questions, answer, result := make(chan context.Context, 1), make(chan struct{}), make(chan string, 1)
		session, attached := d.agent(version, &mcp.ClientOptions{
			ElicitationHandler: func(ctx context.Context, _ *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				questions <- ctx
				<-answer
				return &mcp.ElicitResult{Action: "decline"}, nil
			},
		})
		go func() { result <- callText(t, session, "s_ask", askForm) }()
		question := await.Next(t, questions)
		expect.OK(t, worker.Process.Kill())
		attached.says("The worker has gone")
		if version == "2025-11-25" { // A modern client's question was a result, which cannot be taken back.
			await.Next(t, question.Done())
		}
		close(answer)
		expect.Contains(t, await.Next(t, result), "the outcome is unknown")
		s.Expect("call ask", 1)
	})
}

func TestAnAgentIsNotServedFromAConfigThatIsNoLongerValid(t *testing.T) {
	t.Parallel()
	d := newDesk(t, testserver.Start(t, testserver.HTTP).Entry("s", "expose = true"))
	worker := d.serve()
	_, attached := d.agent("2025-11-25", nil)
	d.configure("server {")
	expect.OK(t, worker.Process.Kill())
	attached.exits(2)
}

func TestAnAgentStaysConnectedIfTheNextWorkerHasNothingForIt(t *testing.T) {
	t.Parallel()
	entry := testserver.Start(t, testserver.HTTP).Entry("s", "expose = true")
	for _, hcl := range []string{
		strings.Replace(entry, "true", "false", 1),
		"server \"s\" {\ncommand = \"no-such-program\"\nexpose = true\n}",
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, entry)
			worker := d.serve()
			session, _ := d.agent("2025-11-25", nil)
			d.configure(hcl)
			expect.OK(t, worker.Process.Kill())
			worker.exits(-1)
			expect.Lacks(t, listed(t, session), "echo")
		})
	}
}

func TestANewAgentIsRefusedIfARequiredServerIsDown(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "server \"s\" {\ncommand = \"no-such-program\"\nexpose = true\n}")
	expect.Contains(t, d.exits(3, "serve", "--stdio").stderr.String(), "no-such-program")
}
