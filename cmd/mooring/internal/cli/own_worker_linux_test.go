package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/window"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

const (
	legacy     = "2025-11-25"
	perSession = "scope = \"session\"\nlazy = true"
)

type workerStatus struct {
	Worker  control.Process
	Clients []control.WindowReport
}

func (d *desk) status() (status workerStatus) {
	d.t.Helper()
	expect.OK(d.t, json.Unmarshal([]byte(d.exits(0, "status", "--json").stdout.String()), &status))
	return status
}

// otherWindow connects an entry whose parent is a process of its own, and not the test.
func (d *desk) otherWindow(server string) *mcp.ClientSession {
	p := d.command()
	p.Path, p.Args = "/bin/sh", []string{"sh", "-c", "mooring serve --stdio --server " + server + "; exit"}
	session, _ := d.agentOn(p, legacy, nil)
	return session
}

func inspected(t *testing.T, session *mcp.ClientSession) (seen testserver.Inspection) {
	t.Helper()
	expect.OK(t, json.Unmarshal([]byte(callText(t, session, "inspect", "{}")), &seen))
	return seen
}

func awaitEnd(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		process, _ := window.Find(pid)
		await.Until(t, fmt.Sprint(process, " has ended"), func() bool { return !process.IsRunning() })
	}
}

func TestFortyClientsAtOnceGetOneWorkerWhichLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	d := newDesk(t, s.Entry("s")).with("MOORING_WORKER_IDLE=200ms")
	sessions, clients := make([]*mcp.ClientSession, 40), make([]*process, 40)
	var starting sync.WaitGroup
	for i := range sessions {
		starting.Go(func() { sessions[i], clients[i] = d.agent(legacy, nil, "--server", "s") })
	}
	starting.Wait()
	worker := d.status().Worker.PID
	for i, client := range clients {
		client.says(fmt.Sprint("process ", worker))
		expect.Equal(t, callText(t, sessions[i], "echo", `{"text":"hi"}`), "hi")
		expect.Equal(t, len(await.Descendants(client.Process.Pid)), 0) // An agent may end all that descends from it.
	}
	s.Expect("start", 1)

	below := await.Descendants(worker)
	expect.Contains(t, fmt.Sprint(below), "mooring-plugin-stdio", "--testserver ")
	for _, session := range sessions {
		expect.OK(t, session.Close())
	}
	awaitEnd(t, worker)
	await.Gone(t, below)
	expect.Contains(t, d.exits(3, "status").stderr.String(), "no worker is running")
}

func TestAClientThatMeetsALeavingWorkerAttachesToTheOneThatAnotherHasStarted(t *testing.T) {
	t.Parallel()
	d := newDesk(t, testserver.Start(t, testserver.Stdio).Entry("s", perSession))
	d.agent(legacy, nil, "--server", "s")
	worker := d.status().Worker.PID
	socket := expect.Value(filepath.Glob(filepath.Join(d.dir, ".local/state/mooring/workers/*.b*.sock")))(t)[0]
	dir := expect.Value(os.Open(filepath.Dir(socket)))(t) // The socket's own path is too long for an address.
	defer dir.Close()
	expect.OK(t, os.Rename(socket, socket+".next"))
	leaving := expect.Value(net.Listen("unix", fmt.Sprintf("/proc/self/fd/%d/leaving", dir.Fd())))(t)
	defer leaving.Close()
	expect.OK(t, os.Rename(filepath.Join(dir.Name(), "leaving"), socket))
	go func() {
		if conn, err := leaving.Accept(); err == nil {
			_ = os.Rename(socket+".next", socket) // Otherwise the client finds no worker, which fails the test.
			_ = conn.Close()
		}
	}()

	_, late := d.agent(legacy, nil, "--expose", "s")
	late.says("worker")
	expect.Contains(t, late.stderr.String(), fmt.Sprint("Sharing the sessions of the worker, process ", worker))
}

func TestEachWindowHasItsOwnFolderEnvironmentAndInstance(t *testing.T) {
	t.Parallel()
	s, unused := testserver.Start(t, testserver.Stdio), testserver.Start(t, testserver.Stdio)
	d := newDesk(t, s.Entry("s", perSession, `env = { WHO = "${NAME}" }`)+unused.Entry("unused"))
	d = d.with("MOORING_CONFIG=" + filepath.Join(d.dir, "mooring.hcl"))
	elsewhere := d.with("NAME=second")
	elsewhere.dir = expect.Value(filepath.EvalSymlinks(t.TempDir()))(t)
	first, _ := d.with("NAME=first", "LANG=fr").agent(legacy, nil, "--server", "s", "--agent", "codex")
	second := elsewhere.otherWindow("s")

	one, two := inspected(t, first), inspected(t, second)
	expect.Contains(t, fmt.Sprint(one.Env), "WHO=first", "LANG=fr")
	expect.Contains(t, fmt.Sprint(two.Env), "WHO=second")
	expect.Lacks(t, fmt.Sprint(two.Env), "LANG")
	expect.Equal(t, two.Dir, elsewhere.dir)
	unused.Expect("start", 0)

	status := d.status()
	expect.Equal(t, len(status.Clients), 2)
	own := status.Clients[slices.IndexFunc(status.Clients, func(w control.WindowReport) bool { return w.PID == os.Getpid() })]
	expect.Equal(t, own, control.WindowReport{
		Agent: "codex", Folder: d.dir, PID: os.Getpid(), Worker: status.Worker.PID, Servers: []string{"s"}, Running: []string{"s"},
	})
	expect.Contains(t, d.exits(0, "status").stdout.String(), "codex", elsewhere.dir)

	expect.OK(t, first.Close())
	awaitEnd(t, one.PID)
	expect.Equal(t, inspected(t, second).PID, two.PID)
}

func TestTheCommandsInAFolderAreOneClientOfTheWorkerAndStartNone(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	d := newDesk(t, s.Entry("s", perSession, `env = { WHO = "${NAME}" }`)).with("NAME=one")
	instanceOf := func(d *desk) string {
		_, instance, _ := strings.Cut(d.exits(0, "call", "s_inspect").stdout.String(), `"Instance"`)
		return instance
	}
	first, second := instanceOf(d), instanceOf(d)
	expect.Equal(t, first == second, false)
	s.Expect("start", 2)
	d.exits(3, "status")

	session, _ := d.agent(legacy, nil, "--server", "s")
	commands := instanceOf(d)
	expect.Equal(t, instanceOf(d.with("UNRELATED=1")), commands)
	expect.Equal(t, instanceOf(d.with("NAME=two")) == commands, false)
	expect.Lacks(t, commands, inspected(t, session).Instance)
}

func TestAClientThatWouldGiveASharedServerOtherVariablesRunsItsOwn(t *testing.T) {
	t.Parallel()
	d := newDesk(t, testserver.Start(t, testserver.Stdio).Entry("s"))
	first, _ := d.with("LANG=fr").agent(legacy, nil, "--server", "s")
	second, alone := d.with("LANG=de").agent(legacy, nil, "--server", "s")
	alone.says("would inherit other variables here")
	expect.Contains(t, fmt.Sprint(inspected(t, first).Env), "LANG=fr")
	expect.Contains(t, fmt.Sprint(inspected(t, second).Env), "LANG=de")
}

func TestAFlowRuleHoldsAcrossTheEntriesOfOneWindowAndNoFurther(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"in one worker": nil, "in two processes": {"--no-worker"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := testserver.Start(t, testserver.Stdio)
			const rules = `
			rule "flow" {
				tools  = ["mail_echo"]
				when   = contains(seen, "untrusted")
				action = "deny"
			}
			rule "once" {
				tools  = ["*_big"]
				rate   = "1/h"
				action = "deny"
			}`
			d := newDesk(t, s.Entry("web", perSession, `labels = ["untrusted"]`)+s.Entry("mail", perSession)+rules)
			mail, _ := d.agent(legacy, nil, "--server", "mail")
			web, _ := d.agent(legacy, nil, append(flags, "--server", "web")...)
			other := d.otherWindow("mail")
			send := func(session *mcp.ClientSession) string { return callText(t, session, "echo", `{"text":"sent"}`) }
			expect.Equal(t, send(mail), "sent")

			worker := d.status().Worker.PID
			expect.Equal(t, callText(t, web, "big", `{"n":1}`), "x")
			expect.Contains(t, send(mail), `denied by the rule "flow"`)
			expect.Contains(t, callText(t, mail, "big", `{"n":1}`), `"once"`)
			expect.Equal(t, send(other), "sent")
			expect.Equal(t, callText(t, other, "big", `{"n":1}`), "x")

			expect.OK(t, syscall.Kill(worker, syscall.SIGKILL))
			awaitEnd(t, worker)
			listed(t, mail) // A list is made again for the next worker, and a call would not be.
			listed(t, other)
			expect.Contains(t, send(mail), `denied by the rule "flow"`)
			expect.Equal(t, send(other), "sent")
		})
	}
}

func TestAKilledWorkerCostsOnlyTheCallInFlight(t *testing.T) {
	t.Parallel()
	eachEra(t, func(t *testing.T, version string) {
		s := testserver.Start(t, ofEra[version])
		d := newDesk(t, s.Entry("s", perSession))
		session, _ := d.agent(version, nil, "--server", "s")
		result := make(chan string, 1)
		go func() { result <- callText(t, session, "wait", "{}") }()
		s.Await("waiting", 1)
		first := d.status().Worker.PID
		below := await.Descendants(first)

		expect.OK(t, syscall.Kill(first, syscall.SIGKILL))
		expect.Contains(t, await.Next(t, result), "the outcome is unknown")
		expect.Equal(t, callText(t, session, "echo", `{"text":"again"}`), "again")
		await.Gone(t, below)
		s.Expect("call wait", 1)

		second := d.status().Worker.PID
		stop := d.exits(0, "stop")
		expect.Contains(t, stop.stdout.String(), fmt.Sprint("Stopped the worker, process ", second))
		expect.Contains(t, listed(t, session), "echo")
		expect.Equal(t, slices.Contains([]int{first, second}, d.status().Worker.PID), false)
	})
}

func TestAWindowKeepsAFolderThatIsMadeAnewWhenItsWorkerGoes(t *testing.T) {
	t.Parallel()
	d := newDesk(t, testserver.Start(t, testserver.Stdio).Entry("s", perSession))
	project := d.with("MOORING_CONFIG=" + filepath.Join(d.dir, "mooring.hcl"))
	project.dir = expect.Value(filepath.EvalSymlinks(t.TempDir()))(t)
	p := project.command("serve", "--stdio", "--server", "s")
	p.Env = slices.DeleteFunc(p.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "PWD=") })
	session, _ := project.agentOn(p, legacy, nil)

	expect.OK(t, os.Remove(project.dir))
	expect.OK(t, os.Mkdir(project.dir, 0o700))
	d.exits(0, "stop")
	listed(t, session)
	expect.Equal(t, inspected(t, session).Dir, project.dir)
}

func TestAnOpenWindowFollowsTheConfigAndANewOneSeesAnEditAtOnce(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	d, changed := newDesk(t, s.Entry("s", perSession)), make(chan struct{}, 10)
	notifying := &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} },
	}
	session, _ := d.agent(legacy, notifying, "--server", "s", "--agent", "codex")
	expect.Contains(t, listed(t, session), "echo")
	instance, worker := inspected(t, session).Instance, d.status().Worker.PID

	d.configure(s.Entry("s", perSession, `disabled_for = ["codex"]`) + s.Entry("added"))
	added, attached := d.agent(legacy, nil, "--server", "added")
	attached.says(fmt.Sprint("process ", worker))
	expect.Contains(t, listed(t, added), "echo")
	await.Next(t, changed)
	expect.Lacks(t, listed(t, session), "echo")
	expect.Contains(t, listed(t, d.otherWindow("s")), "echo")

	d.configure("server {")
	await.Until(t, "the log has the mistake", func() bool {
		return strings.Contains(d.exits(0, "logs").stdout.String(), "nothing was reloaded")
	})
	d.configure(s.Entry("s", perSession))
	await.Next(t, changed)
	expect.Equal(t, inspected(t, session).Instance, instance)
}

func TestANewBuildGetsItsOwnWorkerAndTheOldOneKeepsItsClients(t *testing.T) {
	t.Parallel()
	d := newDesk(t, testserver.Start(t, testserver.Stdio).Entry("s", perSession)).with("MOORING_WORKER_IDLE=0s")
	program := filepath.Join(t.TempDir(), "mooring")
	install := func() {
		expect.OK(t, exec.Command("install", expect.Value(exec.LookPath("mooring"))(t), program).Run())
	}
	open := func() *mcp.ClientSession {
		p := d.command("serve", "--stdio", "--server", "s")
		p.Path = program
		session, _ := d.agentOn(p, legacy, nil)
		return session
	}
	install()
	old := open()
	instance, oldWorker := inspected(t, old).Instance, d.status().Worker.PID

	install()
	fresh := open()
	inspected(t, fresh)
	clients := d.status().Clients
	expect.Equal(t, len(clients), 2)
	expect.Equal(t, clients[0].Worker == clients[1].Worker, false)
	expect.Equal(t, inspected(t, old).Instance, instance)

	expect.OK(t, old.Close())
	awaitEnd(t, oldWorker)
	inspected(t, fresh)

	// The new worker writes its history as it leaves, so it must be gone before the folder is removed.
	expect.OK(t, fresh.Close())
	awaitEnd(t, clients[0].Worker, clients[1].Worker)
}

func TestWithoutAWorkerTheCommandServesAlone(t *testing.T) {
	t.Parallel()
	d := newDesk(t, testserver.Start(t, testserver.Stdio).Entry("s", perSession))
	for variable, reason := range map[string]string{
		"MOORING_WORKER_IDLE=soon":         `MOORING_WORKER_IDLE is "soon"`,
		"MOORING_STATE_DIR=/dev/null/none": "not a directory",
	} {
		session, alone := d.with(variable).agent(legacy, nil, "--server", "s")
		alone.says("no worker could start").says(reason)
		expect.Equal(t, callText(t, session, "echo", `{"text":"alone"}`), "alone")
	}
}

func TestTheWorkerTakesUpAPluginThatIsReplaced(t *testing.T) {
	t.Parallel()
	plugins := t.TempDir()
	install := func() {
		expect.OK(t, exec.Command("install", expect.Value(exec.LookPath("mooring-plugin-door"))(t), plugins).Run())
	}
	install()
	s := testserver.Start(t, testserver.HTTP)
	d := newDesk(t, s.Entry("s", perSession, `auth "door" {}`)).with("MOORING_PLUGIN_DIR=" + plugins)
	session, _ := d.agent(legacy, nil, "--server", "s")
	inspected(t, session)
	s.Expect("initialize", 1)

	install()
	s.Await("initialize", 2)
	inspected(t, session)
}

func TestAClientWithOtherAuthoritiesGetsAnotherWorker(t *testing.T) {
	t.Parallel()
	d := newDesk(t, testserver.Start(t, testserver.HTTP).Entry("s", perSession))
	d.agent(legacy, nil, "--server", "s")
	d.with("SSL_CERT_FILE=/dev/null").agent(legacy, nil, "--server", "s")
	clients := d.status().Clients
	expect.Equal(t, len(clients) == 2 && clients[0].Worker != clients[1].Worker, true)
}
