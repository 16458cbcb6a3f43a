//go:build e2e

package agents_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// serverFlag makes the test binary an MCP server. Its name and its journal follow, and then any other arguments.
const serverFlag = "-mcp-server"

// slowStart is how long the server "slow" takes to start. Codex waits one second for a server that is not required.
const slowStart = 4 * time.Second

// The long names differ only in their middles, which Gemini cuts out of a name of more than 63 characters. Under
// Gemini's prefix for "notes" they have just that many.
const (
	longCreate = "repository_branch_rule_create_for_every_single_member"
	longDelete = "repository_branch_rule_delete_for_every_single_member"
)

// watchedVariables are those whose values the tool "look" returns, for each server that needs any. Under an agent that
// passes every credential, import deliberately keeps from a server those that are not its own.
var watchedVariables = map[string][]string{
	"notes":  {"AUTH", "DATABASE_URL"},
	"github": {"GITHUB_TOKEN"},
	"image":  {"IMAGE_KEY"},
	"slow":   {"DATABASE_URL", "GITHUB_TOKEN", "REMOTE_TOKEN"},
}

// failingText makes any tool report an error.
const failingText = "the-text-that-fails"

type arguments struct {
	Text string `json:"text"`
}

// ran is what a tool returns, and adds to the journal.
func ran(tool, text, folder string) string {
	return fmt.Sprintf("ran %s with %s in %s.", tool, text, folder)
}

// serve stands for a server that the user had before Mooring. It needs the key that its entry gives it.
func serve(name, journal string) {
	if os.Getenv("API_KEY") != serverKey {
		log.Fatal("API_KEY is wrong")
	}
	if name == "slow" {
		time.Sleep(slowStart)
	}
	folder, _ := os.Getwd()
	fmt.Fprintln(os.Stderr, name, "started in", folder)
	_ = newServer(name, journal, folder).Run(context.Background(), new(mcp.StdioTransport))
}

// serveRemote starts the server "remote", which wants serverKey as its token, and returns its address.
// It answers for any host, and so is also a proxy that leads to it.
func (m *machine) serveRemote() string {
	server := newServer("remote", m.root+"/journal", "the cloud")
	anyHost := &mcp.StreamableHTTPOptions{DisableLocalhostProtection: true}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, anyHost)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+serverKey {
			http.Error(w, "the token is wrong", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	m.t.Cleanup(func() {
		web.CloseClientConnections()
		web.Close()
	})
	return web.URL
}

// instructionsOf has about 1,800 characters. Those of a few servers are more than Claude Code keeps for one entry.
func instructionsOf(name string) string {
	advice := strings.Repeat("Read before you write. ", 76)
	return fmt.Sprintf("How to use %s. %sThat is all about %s.", name, advice, name)
}

func newServer(name, journal, folder string) *mcp.Server {
	options := &mcp.ServerOptions{Instructions: instructionsOf(name)}
	server := mcp.NewServer(&mcp.Implementation{Name: name, Version: "1"}, options)
	add := func(tool *mcp.Tool, answer func(arguments) string) {
		run := func(_ context.Context, _ *mcp.CallToolRequest, in arguments) (*mcp.CallToolResult, any, error) {
			err := appendLine(journal, ran(name+"_"+tool.Name, in.Text, folder))
			if in.Text == failingText {
				err = errors.New("it cannot take " + in.Text)
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer(in)}}}, nil, err
		}
		mcp.AddTool(server, tool, run)
	}
	plain := func(tool *mcp.Tool) {
		add(tool, func(in arguments) string { return ran(name+"_"+tool.Name, in.Text, folder) })
	}
	// An agent may shorten a name, so the model knows a tool by its description.
	described := func(tool string) *mcp.Tool {
		return &mcp.Tool{Name: tool, Description: "[" + name + "_" + tool + "]"}
	}

	plain(described("where"))
	add(described("look"), func(arguments) string { return surroundings(name) })
	refresh := described("refresh")
	refresh.Meta = mcp.Meta{"ui": map[string][]string{"visibility": {"model", "app"}}}
	plain(refresh)
	if name == "notes" {
		for _, tool := range []string{"write", "drop", longCreate, longDelete, "dotted.name"} {
			plain(described(tool))
		}
		plain(&mcp.Tool{Name: "undescribed"})
		server.AddResource(&mcp.Resource{Name: "index", URI: "notes://index"}, readIndex)
	}
	return server
}

func readIndex(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "notes://index", Text: "No notes."}}}, nil
}

// surroundings describes what the server was started with.
func surroundings(server string) string {
	text := fmt.Sprintf("arguments %v", os.Args[min(4, len(os.Args)):])
	for _, name := range watchedVariables[server] {
		text += fmt.Sprintf(", %s=%s", name, os.Getenv(name))
	}
	return text
}

func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = fmt.Fprintln(file, line)
	return err
}
