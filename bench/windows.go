package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/internal/testing/await"
)

const (
	windowCount, folderCount = 6, 3
	// windowRounds is fewer than the other groups have, since thirty starts through npx take long.
	windowRounds = 3
	// settling lets each process finish its start before its memory is read.
	settling = 3 * time.Second
)

// A realServer is started through npx. call is how a window uses it.
type realServer struct {
	name string
	args []string
	call mcp.CallToolParams
}

var realServers = []realServer{
	{"files", []string{"@modelcontextprotocol/server-filesystem", "."}, mcp.CallToolParams{Name: "list_allowed_directories"}},
	{"memory", []string{"@modelcontextprotocol/server-memory"}, mcp.CallToolParams{Name: "read_graph"}},
	{"everything", []string{"@modelcontextprotocol/server-everything"}, mcp.CallToolParams{
		Name: "echo", Arguments: json.RawMessage(`{"message":"hello"}`),
	}},
	{"thinking", []string{"@modelcontextprotocol/server-sequential-thinking"}, mcp.CallToolParams{
		Name:      "sequentialthinking",
		Arguments: json.RawMessage(`{"thought":"Yes.","thoughtNumber":1,"totalThoughts":1,"nextThoughtNeeded":false}`),
	}},
	{name: "browser", args: []string{"@playwright/mcp", "--headless"}},
}

// usedServers leaves out Playwright, each of whose tools needs a browser.
var usedServers = realServers[:4]

// agentFile is the part of Cursor's file that has its servers.
type agentFile struct {
	Servers map[string]agentEntry `json:"mcpServers"`
}

type agentEntry struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// A desktop is a home folder with an agent's file, and projects below a folder in which npx finds the servers.
type desktop struct{ home string }

// windowFigures are those of one round.
type windowFigures struct {
	listing                  time.Duration
	tools                    int
	idle, used               float64
	processes, usedProcesses int
	// perEntry is the memory of the process that the agent starts for one entry, and privatePerEntry
	// the part of that which it shares with no other.
	perEntry, privatePerEntry float64
}

func (b *bench) windows() {
	d := newDesktop(filepath.Join(b.dir, "home"))
	direct := d.agentFile()
	must(d.command(built("mooring"), "import").Output())
	must(d.command(built("mooring"), "agent", "install", "cursor").Output())
	through := d.agentFile()

	earlier := newDesktop(filepath.Join(b.dir, "released-home"))
	must(earlier.command(*release, "import").Output())
	must(earlier.command(*release, "agent", "install", "cursor", "--replace").Output())

	var ours, theirs, released []windowFigures
	for range windowRounds {
		ours, theirs = append(ours, d.round(through)), append(theirs, d.round(direct))
		released = append(released, earlier.round(earlier.agentFile()))
	}
	if ours[0].tools != theirs[0].tools {
		log.Panicf("the windows have %d tools through Mooring, and %d without", ours[0].tools, theirs[0].tools)
	}
	row := func(title, unit string, of func(windowFigures) float64) {
		figures := make([][]float64, 3)
		for i, all := range [][]windowFigures{ours, theirs, released} {
			for _, f := range all {
				figures[i] = append(figures[i], of(f))
			}
		}
		report(title, unit, []contender{{name: "Mooring"}, {name: "direct"}, {name: theRelease}}, figures)
	}
	title := fmt.Sprintf("Opening %d windows in turn, until each has its %d tools", windowCount, ours[0].tools/windowCount)
	row(title, "ms", func(f windowFigures) float64 { return float64(f.listing.Milliseconds()) })
	row("Their memory with no call made", "MiB of PSS", func(f windowFigures) float64 { return f.idle })
	row("Their processes then", "count", func(f windowFigures) float64 { return float64(f.processes) })
	row("Their memory with one server used in each window", "MiB of PSS", func(f windowFigures) float64 { return f.used })
	row("Their processes then", "count", func(f windowFigures) float64 { return float64(f.usedProcesses) })
	row("The process that an agent starts for one entry", "MiB of PSS", func(f windowFigures) float64 { return f.perEntry })
	row("The private part of that", "MiB", func(f windowFigures) float64 { return f.privatePerEntry })
}

func newDesktop(home string) desktop {
	d, file := desktop{home}, agentFile{Servers: map[string]agentEntry{}}
	for _, s := range realServers {
		file.Servers[s.name] = agentEntry{"npx", append([]string{"-y"}, s.args...)}
	}
	for i := range folderCount {
		check(os.MkdirAll(d.project(i), 0o700))
	}
	check(os.MkdirAll(filepath.Dir(d.agentPath()), 0o700))
	check(os.WriteFile(d.agentPath(), must(json.Marshal(file)), 0o600))
	check(os.WriteFile(filepath.Join(home, ".npmrc"), []byte("offline=true\nupdate-notifier=false\n"), 0o600))
	check(os.WriteFile(filepath.Join(home, "package.json"), []byte("{}"), 0o600))
	check(os.Symlink(must(filepath.Abs("bench/node_modules")), filepath.Join(home, "node_modules")))
	return d
}

func (d desktop) project(i int) string {
	return filepath.Join(d.home, fmt.Sprint("project", i%folderCount))
}

func (d desktop) agentPath() string { return filepath.Join(d.home, ".cursor", "mcp.json") }

func (d desktop) agentFile() (file agentFile) {
	check(json.Unmarshal(must(os.ReadFile(d.agentPath())), &file))
	return file
}

func (d desktop) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = d.project(0), []string{"HOME=" + d.home, "PATH=" + os.Getenv("PATH")}
	return cmd
}

// round begins with no worker, so the first window also waits for that.
func (d desktop) round(file agentFile) (f windowFigures) {
	defer func() { must(d.command(built("mooring"), "stop").Output()) }()
	var windows []*window
	began := time.Now()
	for i := range windowCount {
		w := d.open(file, d.project(i))
		defer w.close()
		windows, f.tools = append(windows, w), f.tools+w.tools
	}
	f.listing = time.Since(began)

	var entries []int
	for _, w := range windows {
		entries = append(entries, w.pids...)
	}
	f.idle, f.processes = d.memory()
	f.perEntry = memoryOf(entries, "Pss") / float64(len(entries))
	f.privatePerEntry = memoryOf(entries, "Private_Dirty") / float64(len(entries))
	for i, w := range windows {
		w.use(usedServers[i%len(usedServers)])
	}
	f.used, f.usedProcesses = d.memory()
	return f
}

// memory counts all that descends from this process, and the worker with all that descends from that.
func (d desktop) memory() (mebibytes float64, processes int) {
	time.Sleep(settling)
	var status struct{ Worker struct{ PID int } }
	printed, _ := d.command(built("mooring"), "status", "--json").Output() // Without Mooring there is no worker.
	check(json.Unmarshal(printed, &status))
	pids := slices.Collect(maps.Keys(await.Descendants(os.Getpid())))
	if worker := status.Worker.PID; worker != 0 {
		pids = slices.AppendSeq(append(pids, worker), maps.Keys(await.Descendants(worker)))
	}
	return memoryOf(pids, "Pss"), len(pids)
}

// A window stands for an agent. It has its folder as its root, and starts its entries side by side.
type window struct {
	mu       sync.Mutex
	sessions map[string]*mcp.ClientSession
	pids     []int
	tools    int
}

func (d desktop) open(file agentFile, folder string) *window {
	ctx, w := context.Background(), &window{sessions: map[string]*mcp.ClientSession{}}
	var starting sync.WaitGroup
	for name, entry := range file.Servers {
		starting.Go(func() {
			client, cmd := mcp.NewClient(&mcp.Implementation{Name: "bench", Version: "1"}, nil), d.command(entry.Command, entry.Args...)
			client.AddRoots(&mcp.Root{URI: "file://" + folder})
			cmd.Dir = folder
			opts := &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"}
			session := must(client.Connect(ctx, &mcp.CommandTransport{Command: cmd}, opts))
			tools := must(session.ListTools(ctx, nil)).Tools
			w.mu.Lock()
			defer w.mu.Unlock()
			w.sessions[name], w.pids, w.tools = session, append(w.pids, cmd.Process.Pid), w.tools+len(tools)
		})
	}
	starting.Wait()
	return w
}

func (w *window) use(s realServer) {
	session := w.sessions[s.name]
	if session == nil { // The release gives an agent one entry for all servers.
		session, s.call.Name = w.sessions["mooring"], s.name+"_"+s.call.Name
	}
	if result := must(session.CallTool(context.Background(), &s.call)); result.IsError {
		log.Panicf("%s: %s", s.name, must(json.Marshal(result)))
	}
}

func (w *window) close() {
	var closing sync.WaitGroup
	for _, session := range w.sessions {
		closing.Go(func() { _ = session.Close() }) // A server that had to be signalled is gone all the same.
	}
	closing.Wait()
}
