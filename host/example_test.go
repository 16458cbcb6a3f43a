package host_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/plugins/bundled"
	"github.com/mooring/mooring/sdk"
)

// demoConfig has one server, "demo", with these of the test server's tools.
func demoConfig(tools ...string) *config.Config {
	self, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	cfg, err := config.Parse("demo.hcl", fmt.Appendf(nil, `
		server "demo" {
			command = %q
			args    = ["--testserver"]
			tools { include = ["/^(%s)$/"] }
			sampling { enabled = true }
		}`, self, strings.Join(tools, "|")))
	if err != nil {
		log.Fatal(err)
	}
	return cfg
}

func openDemo(cfg *config.Config) (*host.Host, *host.Run) {
	h, err := host.Open(context.Background(), cfg, host.Options{Plugins: bundled.Plugins()})
	if err != nil {
		log.Fatal(err)
	}
	run, err := h.NewRun(host.RunOptions{})
	if err != nil {
		log.Fatal(err)
	}
	return h, run
}

// A program calls bundled.Main first thing in main, and then does this.
func Example() {
	ctx, cfg := context.Background(), demoConfig("echo") // or config.Load("mooring.hcl")

	h, err := host.Open(ctx, cfg, host.Options{Plugins: bundled.Plugins()})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	run, err := h.NewRun(host.RunOptions{Reserved: []string{"bash"}})
	if err != nil {
		fmt.Println(err)
		return
	}
	tools := run.Tools()
	for _, tool := range tools.List() {
		fmt.Println(tool.Name, "-", tool.Description)
	}
	result, err := tools.Call(ctx, "demo_echo", []byte(`{"text": "ahoy"}`))
	fmt.Println(result.Text(), err)
	// Output:
	// demo_echo - Returns its arguments.
	// ahoy <nil>
}

// A program that ships the plugins beside it needs no package bundled.
func ExampleOpen_pluginsByPath() {
	ctx, cfg := context.Background(), demoConfig("echo")

	cfg.Plugins = append(cfg.Plugins, config.Plugin{Name: "stdio", Path: "/opt/agent/mooring-plugin-stdio"})
	h, err := host.Open(ctx, cfg, host.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()
}

func ExampleHost_Servers() {
	cfg := demoConfig("echo", "fail")
	cfg.Servers = append(cfg.Servers, config.Server{Name: "absent", Command: config.Text("./no-such-program"), Optional: true})
	h, _ := openDemo(cfg)
	defer h.Close()

	for _, server := range h.Servers() {
		fmt.Println(server.Name, server.State, len(server.Tools), server.Err != nil)
	}
	// Output:
	// demo ready 2 false
	// absent failed 0 true
}

func ExampleHost_Reload() {
	ctx := context.Background()
	h, run := openDemo(demoConfig("echo"))
	defer h.Close()
	edited := demoConfig("fail")

	before := run.Tools()
	changes, err := h.Reload(ctx, edited)
	if err != nil {
		fmt.Println(err)
		return
	}
	<-before.Stale()
	fmt.Println(changes.Updated, before.List()[0].Name, run.Tools().List()[0].Name)

	_, err = before.Call(ctx, "demo_echo", nil)
	fmt.Println(errors.Is(err, host.ErrUnknownTool))
	// Output:
	// [demo] demo_echo demo_fail
	// true
}

func ExampleOptions_onCall() {
	ctx := context.Background()
	h, err := host.Open(ctx, demoConfig("fail"), host.Options{
		Plugins: bundled.Plugins(),
		OnCall:  func(call host.CallRecord) { fmt.Println(call.Caller, call.Tool, call.Decision, call.Outcome) },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	run, err := h.NewRun(host.RunOptions{Caller: host.Caller{Name: "ada"}})
	if err != nil {
		fmt.Println(err)
		return
	}
	_, _ = run.Tools().Call(ctx, "demo_fail", nil)
	// Output: ada demo_fail allowed tool_error
}

func ExampleToolset_Call() {
	ctx := context.Background()
	h, run := openDemo(demoConfig("echo", "fail", "die"))
	defer h.Close()

	tools := run.Tools()
	for _, name := range []string{"demo_echo", "demo_fail", "demo_ecko", "demo_die"} {
		arguments := []byte(`{"text": "aground"}`)
		switch result, err := tools.Call(ctx, name, arguments); {
		case errors.Is(err, host.ErrOutcomeUnknown):
			fmt.Println("it may have run, so check before calling again")
		case err != nil:
			fmt.Println("the call failed:", err)
		case result.IsError:
			fmt.Println("the tool failed:", result.Text())
		default:
			fmt.Println(result.Text())
		}
	}
	// Output:
	// aground
	// the tool failed: aground
	// the call failed: unknown tool "demo_ecko"; did you mean "demo_echo"?
	// it may have run, so check before calling again
}

func ExampleTool_OpenAI() {
	tool := host.Tool{Name: "clock_now", Description: "Tell the time.", InputSchema: []byte(`{"type":"object"}`)}
	fmt.Printf("%s\n", tool.OpenAI())
	// Output:
	// {"type":"function","function":{"name":"clock_now","description":"Tell the time.","parameters":{"type":"object","properties":{}}}}
}

// onlyFor approves the calls of one caller.
type onlyFor string

func (name onlyFor) Approve(_ context.Context, call sdk.Approval) (sdk.Decision, error) {
	if call.Caller != string(name) {
		return sdk.Decision{Reason: "ask " + string(name)}, nil
	}
	return sdk.Decision{Allow: true}, nil
}

func ExampleRun_Fork() {
	defer useTemporaryState()()
	ctx, cfg := context.Background(), demoConfig("echo")
	cfg.Servers[0].Approval, cfg.Servers[0].Scope = config.ApproveAlways, config.ScopeUser
	h, run := openDemo(cfg)
	defer h.Close()

	for _, user := range []string{"ada", "bob"} {
		own := run.Fork(host.Caller{Name: user, Subject: user, Approver: onlyFor("ada")})
		_, err := own.Tools().Call(ctx, "demo_echo", nil)
		fmt.Println(user, err)
	}
	for _, instance := range h.Servers()[0].Instances {
		fmt.Printf("an instance for %q\n", instance.Subject)
	}
	// Output:
	// ada <nil>
	// bob the call to demo_echo was denied: ask ada
	// an instance for "ada"
	// an instance for "bob"
}

func ExampleCaller_sampler() {
	h, run := openDemo(demoConfig("ask"))
	defer h.Close()

	tools := run.Tools().As(host.Caller{
		Sampler: func(_ context.Context, request host.SamplingRequest) (*mcp.CreateMessageWithToolsResult, error) {
			fmt.Println(request.Server, "asks for at most", request.Params.MaxTokens, "tokens")
			return &mcp.CreateMessageWithToolsResult{Role: "assistant", Model: "parrot", Content: []mcp.Content{&mcp.TextContent{Text: "Ahoy"}}}, nil
		},
	})
	// This tool sends the request that it is given, and returns the answer.
	request := `{"method": "sampling/createMessage", "params": {"messages": [], "maxTokens": 50}}`
	result, err := tools.Call(context.Background(), "demo_ask", []byte(request))
	fmt.Println(result.Text(), err)
	// Output:
	// demo asks for at most 50 tokens
	// {"content":{"type":"text","text":"Ahoy"},"model":"parrot","role":"assistant"} <nil>
}

func ExampleRunOptions_search() {
	ctx := context.Background()
	h, _ := openDemo(demoConfig("echo", "fail", "wait"))
	defer h.Close()

	run, err := h.NewRun(host.RunOptions{Search: true})
	if err != nil {
		fmt.Println(err)
		return
	}
	tools := run.Tools()
	for _, tool := range tools.List() {
		fmt.Println(tool.Name)
	}
	found, err := tools.Call(ctx, "search_tools", []byte(`{"query": "returns arguments", "limit": 1}`))
	fmt.Printf("%.29s... %v\n", found.Text(), err)
	result, err := tools.Call(ctx, "call_tool", []byte(`{"name": "demo_echo", "arguments": {"text": "ahoy"}}`))
	fmt.Println(result.Text(), err)
	// Output:
	// call_tool
	// search_tools
	// {"tools":[{"name":"demo_echo"... <nil>
	// ahoy <nil>
}

func ExampleToolset_Resources() {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	server.AddResource(&mcp.Resource{URI: "note://berth", Name: "berth"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "7"}}}, nil
	})
	endpoint := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer endpoint.Close()
	h, run := openDemo(&config.Config{Servers: []config.Server{{Name: "notes", URL: config.Text(endpoint.URL)}}})
	defer h.Close()

	ctx, tools := context.Background(), run.Tools()
	for _, item := range tools.Resources(ctx).Items {
		fmt.Println(item.Server, "has", item.Remote)
	}
	read, err := tools.ReadResource(ctx, "note://berth")
	if err != nil {
		log.Panic(err)
	}
	result, err := read.Decode()
	fmt.Println(result.Contents[0].Text, err)
	// Output:
	// notes has note://berth
	// 7 <nil>
}

func TestTheManualQuotesCodeThatIsCompiled(t *testing.T) {
	fold := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var compiled strings.Builder
	for _, path := range []string{
		"example_test.go", "config/example_test.go", "tooldef/example_test.go", "../gateway/example_test.go",
		"../examples/embed/main.go", "../examples/minimal/main.go", "../examples/eino/main.go",
	} {
		compiled.WriteString(fold(expect.File(t, path)))
	}
	page := expect.File(t, "../docs/embedding.md")
	blocks := regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindAllStringSubmatch(page, -1)
	if len(blocks) == 0 {
		t.Error("the page shows no code")
	}
	for _, block := range blocks {
		if !strings.Contains(compiled.String(), fold(block[1])) {
			t.Errorf("no example has this code:\n%s", block[1])
		}
	}
}

// useTemporaryState keeps the homes of an example's people out of the real state folder.
func useTemporaryState() (restore func()) {
	const variable = "MOORING_STATE_DIR"
	dir, err := os.MkdirTemp("", "mooring-example")
	if err != nil {
		log.Fatal(err)
	}
	before := os.Getenv(variable)
	_ = os.Setenv(variable, dir)
	return func() {
		_ = os.Setenv(variable, before)
		_ = os.RemoveAll(dir)
	}
}
