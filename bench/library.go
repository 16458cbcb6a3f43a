package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/sdk"
)

func (b *bench) stdio() {
	tools := b.open(entry("s"))
	ours, theirs, pipe := raw(tools), b.goSDK(&mcp.CommandTransport{Command: exec.Command(built("echo-server"))}), b.barePipe()
	decoded := func(_, size int) int {
		result := must(must(tools.Call(context.Background(), "s_echo0", arguments(size))).Decode())
		return len(result.Content[0].(*mcp.TextContent).Text)
	}
	text := func(_, size int) int {
		return len(must(tools.Call(context.Background(), "s_echo0", arguments(size))).Text())
	}

	relayed := raw(b.open(strings.Replace(entry("s"), "{\n", "{\ntransport \"stdio\" { relay = true }\n", 1)))
	released := b.releasedLibrary(entry("s"))
	ratios := compare("Library, stdio, 32 callers", "calls a second", throughput("Mooring", ours),
		throughput("through the plugin", relayed), released.throughput(), throughput("go-sdk", theirs), throughput("bare pipe", pipe))
	atLeast(5, "The library's rate with 32 callers, against go-sdk's", ratios["go-sdk"])
	alone := func(name string, call caller) contender { return latency(name, call, small, time.Microsecond) }
	ratios = compare("Library, stdio, one caller, small result", "µs", alone("Mooring", ours), alone("through the plugin", relayed),
		released.latency(arguments(small), time.Microsecond), alone("go-sdk", theirs), alone("bare pipe", pipe))
	atMost(0.9, "A lone call through the library, against go-sdk's time", ratios["go-sdk"])
	slow := latency("go-sdk", theirs, large, time.Millisecond)
	ratios = compare("Library, stdio, 1 MiB result", "ms", latency("Mooring", ours, large, time.Millisecond),
		released.latency(arguments(large), time.Millisecond), slow, latency("bare pipe", pipe, large, time.Millisecond))
	atMost(1.1, "A result of 1 MiB through the library, against the release's time", ratios[theRelease])
	compare("The same, with Result.Text", "ms", latency("Mooring", text, large, time.Millisecond), slow)
	compare("The same, with Result.Decode", "ms", latency("Mooring", decoded, large, time.Millisecond), slow)
}

func (b *bench) http() {
	url := b.address(built("echo-server"), "-http")
	hcl := fmt.Sprintf("server \"s\" {\nurl = %q\nheaders = { Authorization = \"Bearer a-token-for-s\" }\n}", url)
	pooled := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: crowd}} // The default keeps two, which would be unfair.
	compare("Library, Streamable HTTP, 32 callers", "calls a second",
		throughput("Mooring", raw(b.open(hcl))), b.releasedLibrary(hcl).throughput(),
		throughput("go-sdk", b.goSDK(&mcp.StreamableClientTransport{Endpoint: url, HTTPClient: pooled})))
}

func arguments(size int) json.RawMessage { return fmt.Appendf(nil, `{"bytes":%d}`, size) }

// openHost takes the plugins from the built command, as bundled.Plugins would from this program.
func openHost(hcl string) *host.Host {
	plugins := sdk.Bundle{}
	for _, name := range []string{"stdio", "streamablehttp"} {
		plugins[name] = sdk.Executable{Path: built("mooring"), Args: []string{"--mooring-plugin=" + name}}
	}
	return must(host.Open(context.Background(), must(config.Parse("bench.hcl", []byte(hcl))), host.Options{Plugins: plugins}))
}

func (b *bench) open(hcl string) *host.Toolset {
	h := openHost(hcl)
	b.stops = append(b.stops, h.Close)
	return must(h.NewRun(host.RunOptions{})).Tools()
}

func raw(tools *host.Toolset) caller {
	return func(_, size int) int {
		return len(must(tools.Call(context.Background(), "s_echo0", arguments(size))).Raw)
	}
}

func (b *bench) goSDK(transport mcp.Transport) caller {
	session := must(mcp.NewClient(&mcp.Implementation{Name: "bench", Version: "1"}, nil).Connect(context.Background(), transport, nil))
	b.stops = append(b.stops, func() { _ = session.Close() })
	return func(_, size int) int {
		result := must(session.CallTool(context.Background(), &mcp.CallToolParams{Name: "echo0", Arguments: arguments(size)}))
		return len(result.Content[0].(*mcp.TextContent).Text)
	}
}

func callFrame(id int, tool string, size int) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", id, tool, arguments(size))
}

// barePipe parses nothing: a caller writes a line and takes the next one that comes.
func (b *bench) barePipe() caller {
	cmd := exec.Command(built("echo-server"))
	in, out := must(cmd.StdinPipe()), bufio.NewReaderSize(must(cmd.StdoutPipe()), 2*large)
	b.start(cmd)
	var reading sync.Mutex
	return func(_, size int) int {
		must(in.Write(callFrame(1, "echo0", size)))
		reading.Lock()
		defer reading.Unlock()
		return len(must(out.ReadSlice('\n')))
	}
}
