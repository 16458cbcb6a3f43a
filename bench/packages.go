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
// loopback, which is the best that it can do. Both figures include Mooring's own start and memory.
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
	mooring := func(config string, args ...string) *exec.Cmd {
		cmd := exec.Command(built("mooring"), append(args, "-c", config)...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
		return cmd
	}
	configs := []string{b.file("packages/locked.hcl", block), b.file("packages/unlocked.hcl", block)}
	must(mooring(configs[0], "lock", "--packages").Output())

	times, memory := make([][]float64, len(configs)), make([][]float64, len(configs))
	for round := range *rounds + 1 {
		for i, config := range configs {
			took, mebibytes := startAndWeigh(mooring(config, "serve", "--stdio", "--no-worker"))
			if round > 0 {
				times[i], memory[i] = append(times[i], float64(took.Milliseconds())), append(memory[i], mebibytes)
			}
		}
	}
	contenders := []contender{{name: "locked"}, {name: "npx -y"}}
	report("Starting server-memory, until its first call is answered", "ms", contenders, times)
	report("The memory of Mooring and of all that it has started then", "MiB of PSS", contenders, memory)
}

func startAndWeigh(serve *exec.Cmd) (took time.Duration, mebibytes float64) {
	ctx, began := context.Background(), time.Now()
	client := mcp.NewClient(&mcp.Implementation{Name: "bench", Version: "1"}, nil)
	session := must(client.Connect(ctx, &mcp.CommandTransport{Command: serve}, nil))
	defer session.Close()
	if result := must(session.CallTool(ctx, &mcp.CallToolParams{Name: "memory_read_graph"})); result.IsError {
		panic("server-memory did not read its graph")
	}
	took = time.Since(began)
	time.Sleep(settling)
	pid := serve.Process.Pid
	return took, memoryOf(slices.AppendSeq([]int{pid}, maps.Keys(await.Descendants(pid))), "Pss")
}
