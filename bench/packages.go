package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/registry"
)

const lockedServer = "@modelcontextprotocol/server-memory"

// packages starts one server through Mooring, locked and by npx -y. npx has its cache filled, and its registry on
// loopback, which is the best that it can do.
func (b *bench) packages() {
	r := registry.Start()
	b.stops = append(b.stops, r.Close)
	check(r.PublishInstalled(must(filepath.Abs("bench")), lockedServer))
	home := filepath.Join(b.dir, "packages")
	check(os.Mkdir(home, 0o700))
	b.file("packages/.npmrc", fmt.Sprintf("registry=%s\nupdate-notifier=false\naudit=false\n", r.NPM()))
	const block = `server "memory" {
		command = "npx"
		args    = ["-y", "` + lockedServer + `"]
		expose  = true
	}`
	command := func(program, config string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, append(args, "-c", config)...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
		return cmd
	}
	locked, unlocked := b.file("packages/locked.hcl", block), b.file("packages/unlocked.hcl", block)
	must(command(built("mooring"), locked, "lock", "--packages").Output())

	ways := []struct{ program, config string }{{built("mooring"), locked}, {built("mooring"), unlocked}, {*release, unlocked}}
	starts := make([][]startFigures, len(ways))
	for round := range *rounds + 1 {
		for i, way := range ways {
			if figures := startAndWeigh(command(way.program, way.config, "serve", "--stdio", "--no-worker")); round > 0 {
				starts[i] = append(starts[i], figures)
			}
		}
	}
	row := func(title, unit string, of func(startFigures) float64) (againstNPX float64) {
		figures := make([][]float64, len(starts))
		for i, ofConfig := range starts {
			for _, f := range ofConfig {
				figures[i] = append(figures[i], of(f))
			}
		}
		return report(title, unit, []contender{{name: "locked"}, {name: "npx -y"}, {name: theRelease}}, figures)["npx -y"]
	}
	atMost(0.5, "A locked package's start, against the time of npx -y",
		row("Starting Mooring and server-memory, until the first call is answered", "ms",
			func(f startFigures) float64 { return float64(f.took.Milliseconds()) }))
	atMost(0.67, "A locked package's memory, against that of npx -y",
		row("The memory of the server's processes", "MiB of PSS", func(f startFigures) float64 { return f.server }))
	row("That together with Mooring's own", "MiB of PSS", func(f startFigures) float64 { return f.all })
}

// startFigures are those of one start. server and all are memory.
type startFigures struct {
	took        time.Duration
	server, all float64
}

func startAndWeigh(serve *exec.Cmd) (f startFigures) {
	ctx, began := context.Background(), time.Now()
	client := mcp.NewClient(&mcp.Implementation{Name: "bench", Version: "1"}, nil)
	session := must(client.Connect(ctx, &mcp.CommandTransport{Command: serve}, nil))
	defer session.Close()
	if result := must(session.CallTool(ctx, &mcp.CallToolParams{Name: "memory_read_graph"})); result.IsError {
		panic("server-memory did not read its graph")
	}
	f.took = time.Since(began)
	time.Sleep(settling)
	pids := slices.AppendSeq([]int{serve.Process.Pid}, maps.Keys(await.Descendants(serve.Process.Pid)))
	f.all = memoryOf(pids, "Pss")
	mooring := must(os.Stat(serve.Path))
	isMooring := func(pid int) bool { return os.SameFile(mooring, must(os.Stat(fmt.Sprintf("/proc/%d/exe", pid)))) }
	f.server = memoryOf(slices.DeleteFunc(pids, isMooring), "Pss")
	return f
}
