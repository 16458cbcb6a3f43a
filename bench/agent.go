package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// agent measures the way that an agent's call takes: through its entry's process and the worker, to a real server.
// The client does next to nothing, so none of its own time hides Mooring's.
func (b *bench) agent() {
	graph := filepath.Join(b.dir, "graph.jsonl")
	server, config := fromNPM("mcp-server-memory"), filepath.Join(b.dir, "agent.hcl")
	env := append(os.Environ(), "HOME="+b.dir, "MEMORY_FILE_PATH="+graph)
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Env, cmd.Dir = env, b.dir
		return cmd
	}
	check(command(built("mooring"), "-c", config, "add", "memory", "--env", "MEMORY_FILE_PATH="+graph, "--", server).Run())
	b.stops = append(b.stops, func() { _ = command(built("mooring"), "-c", config, "stop").Run() })
	released := b.file("released.hcl", fmt.Sprintf("server \"memory\" {\ncommand = %q\nenv = { MEMORY_FILE_PATH = %q }\n}\n", server, graph))

	direct := b.lineClient(command(server))
	ours := b.lineClient(command(built("mooring"), "-c", config, "serve", "--stdio", "--server", "memory"))
	earlier := b.lineClient(command(*release, "-c", released, "serve", "--stdio", "--expose", "memory"))
	direct.call("create_entities", `{"entities":[{"name":"harbour","entityType":"place","observations":["It opens at seven."]}]}`)
	search := func(name string, c *lineClient, tool string) contender {
		return timed(name, time.Microsecond, func() { c.call(tool, `{"query":"harbour"}`) })
	}
	ratios := compare("An agent's call to the real server-memory", "µs", search("Mooring", ours, "search_nodes"),
		search("direct", direct, "search_nodes"), search(theRelease, earlier, "memory_search_nodes"))
	atMost(1.5, "An agent's call to server-memory, against a direct one", ratios["direct"])
}

// A lineClient makes one request at a time on a program's standard input.
type lineClient struct {
	in     io.Writer
	out    *bufio.Reader
	lastID int
}

func (b *bench) lineClient(cmd *exec.Cmd) *lineClient {
	c := &lineClient{in: must(cmd.StdinPipe()), out: bufio.NewReader(must(cmd.StdoutPipe()))}
	b.start(cmd)
	c.request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	must(fmt.Fprintln(c.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	return c
}

func (c *lineClient) request(method, params string) []byte {
	c.lastID++
	must(fmt.Fprintf(c.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.lastID, method, params))
	for {
		if line := must(c.out.ReadBytes('\n')); !bytes.Contains(line, []byte(`"method":"notifications/`)) {
			return line
		}
	}
}

func (c *lineClient) call(tool, arguments string) {
	response := c.request("tools/call", `{"name":"`+tool+`","arguments":`+arguments+`}`)
	if !bytes.Contains(response, []byte("opens at seven")) {
		log.Panicf("the call failed: %s", response)
	}
}
