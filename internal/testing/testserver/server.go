// Package testserver is the MCP server of every test: either era, any transport,
// and a flag or a tool for each way of going wrong.
package testserver

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

type options struct {
	modern, resources, prompts, tasks bool
	content                           string
	version, probe, cursor            string
	names, file, journal, gate        string
	many, pageSize                    int
	// These are for stdio.
	noisy, stubborn bool
	exit            string
}

func parseFlags(args []string) (o options, err error) {
	f := flag.NewFlagSet("testserver", flag.ContinueOnError)
	f.BoolVar(&o.modern, "modern", false, "speak 2026-07-28, and nothing older")
	f.StringVar(&o.version, "version", protocol.LatestLegacy, "the legacy revision to choose")
	f.StringVar(&o.probe, "probe", "", "what a legacy server does with server/discover: exit, ignore or odd")
	f.BoolVar(&o.resources, "resources", false, "offer a resource")
	f.BoolVar(&o.prompts, "prompts", false, "offer a prompt")
	f.StringVar(&o.content, "content", "", "offer the Content in this file, as it is at each request")
	f.BoolVar(&o.tasks, "tasks", false, "list tools that run as tasks, in place of the built-in ones")
	f.StringVar(&o.names, "tools", "", "list these names, which echo, in place of the built-in tools")
	f.StringVar(&o.file, "file", "", "list the definitions in this file too, a line each")
	f.IntVar(&o.many, "many", 0, "list this many more tools")
	f.IntVar(&o.pageSize, "page", 1<<30, "tools a page")
	f.StringVar(&o.cursor, "cursor", "", "give a cursor that will repeat, is endless, is empty for the second page (blank), or is empty after the last (trailing)")
	f.StringVar(&o.journal, "journal", "", "append a line to this file for each event")
	f.StringVar(&o.gate, "gate", "", "answer nothing until this file exists")
	f.BoolVar(&o.noisy, "noisy", false, "print banners, and flood stderr")
	f.BoolVar(&o.stubborn, "stubborn", false, "start a child, and like it ignore the end of input and TERM")
	f.StringVar(&o.exit, "exit", "", "print this, with variables expanded, and exit 1")
	return o, f.Parse(args)
}

type server struct {
	options
	// die ends the process, or an HTTP server's connections.
	die      func()
	instance string

	mu           sync.Mutex
	capabilities []byte
	subscription []byte
	added        [][]byte
	released     chan struct{}
	lastID       int
	// These are keyed by ids, and listeners by anything unique.
	running   map[string]context.CancelFunc
	asked     map[string]chan jsonrpc.Message
	listeners map[*int]func(method string, params rawjson.Object)
	byTaskID  map[string]*task
}

func newServer(o options) *server {
	return &server{
		options: o, instance: rand.Text(), released: make(chan struct{}),
		running: map[string]context.CancelFunc{}, asked: map[string]chan jsonrpc.Message{}, byTaskID: map[string]*task{},
		listeners: map[*int]func(string, rawjson.Object){},
	}
}

// exchange is one request, and the way back to its client.
type exchange struct {
	*server
	jsonrpc.Message
	ctx    context.Context
	header http.Header
	send   func([]byte)
}

func (s *server) record(format string, args ...any) {
	if file, err := os.OpenFile(s.journal, os.O_APPEND|os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		fmt.Fprintf(file, format+"\n", args...)
		_ = file.Close()
	}
}

// handle registers a message at once, and returns the work that it takes, if any.
func (s *server) handle(ctx context.Context, m jsonrpc.Message, header http.Header, send func([]byte)) (work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if waiter := s.asked[string(m.ID)]; m.Method == "" && waiter != nil {
		waiter <- m
	}
	if m.Method == "subscriptions/listen" {
		s.subscription = m.ID
	}
	if cancel := s.running[string(m.Fields.Get("requestId"))]; cancel != nil {
		s.record("notifications/cancelled")
		cancel()
	}
	if m.Method == protocol.RootsChanged {
		s.record("%s", m.Method)
	}
	if m.Method == "" || m.ID == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	s.running[string(m.ID)] = cancel
	return func() {
		defer cancel()
		x := &exchange{s, m, ctx, header, send}
		if result, err := x.respond(); err != nil {
			send(jsonrpc.Failure(m.ID, err))
		} else if result != "" {
			send(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, m.ID, result))
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.running, string(m.ID))
	}
}

// respond returns neither a result nor an error to stay silent.
func (x *exchange) respond() (string, *jsonrpc.Error) {
	if x.Method != "tools/call" {
		x.record("%s", x.Method)
	}
	for _, err := os.Stat(x.gate); x.gate != "" && err != nil && x.ctx.Err() == nil; _, err = os.Stat(x.gate) {
		time.Sleep(10 * time.Millisecond)
	}
	if x.modern && x.Fields.Object("_meta").String(protocol.MetaVersion) != protocol.Modern {
		return "", &jsonrpc.Error{Code: -32022, Message: "unsupported version", Data: []byte(`{"supported":["2026-07-28"]}`)}
	}
	if respond := contentMethods[x.Method]; respond != nil && x.content != "" {
		return x.serveContent(respond)
	} else if x.tasks && strings.HasPrefix(x.Method, "tasks/") {
		return x.serveTask()
	}
	switch x.Method {
	case "server/discover":
		return x.discover()
	case "initialize":
		x.mu.Lock()
		x.capabilities = x.Fields.Get("capabilities")
		x.mu.Unlock()
		return fmt.Sprintf(`{"protocolVersion":%q,"capabilities":%s,"serverInfo":{"name":"test","version":"1"}%s}`, x.version, x.offered(), x.instructions()), nil
	case "subscriptions/listen":
		tag := rawjson.Object{{Key: "_meta", Value: rawjson.Object{{Key: protocol.MetaSubscription, Value: x.ID}}.Bytes()}}
		defer x.listen(x.send, tag)()
		x.send(jsonrpc.Request(nil, "notifications/subscriptions/acknowledged", tag.With("notifications", x.Fields.Get("notifications"))))
		for uri := range rawjson.Elements(x.Fields.Object("notifications").Get("resourceSubscriptions")) {
			x.record("subscribe %s", rawjson.String(uri))
			defer x.record("unsubscribe %s", rawjson.String(uri))
		}
		<-x.ctx.Done()
		return "", nil
	case "ping":
		return "{}", nil
	case "tools/list":
		return x.list(), nil
	case "tools/call":
		return x.call()
	case "resources/list":
		return `{"resources":[{"uri":"test://readme","name":"readme"}]}`, nil
	case "resources/read":
		return fmt.Sprintf(`{"contents":[{"uri":%s,"text":"the readme"}]}`, x.Fields.Get("uri")), nil
	case "prompts/list":
		return `{"prompts":[{"name":"review"}]}`, nil
	case "prompts/get":
		return fmt.Sprintf(`{"messages":[{"role":"user","content":{"type":"text","text":%s}}]}`, x.Fields.Get("name")), nil
	}
	return "", &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "no such method"}
}

func (x *exchange) discover() (string, *jsonrpc.Error) {
	switch {
	case x.modern:
		return fmt.Sprintf(`{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":%s%s}`, x.offered(), x.instructions()), nil
	case x.probe == "exit":
		x.die()
		fallthrough
	case x.probe == "ignore":
		<-x.ctx.Done()
		return "", nil
	case x.probe == "odd":
		return "", &jsonrpc.Error{Code: -32003, Message: "not initialized"}
	}
	return "", &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "no such method"}
}

func (s *server) offered() []byte {
	offered := rawjson.Object{{Key: "tools", Value: []byte(`{"listChanged":true}`)}}
	if s.resources {
		offered = offered.With("resources", []byte("{}"))
	}
	if s.prompts {
		offered = offered.With("prompts", []byte("{}"))
	}
	return s.withContent(offered).Bytes()
}

// listen sends each notification, until stop is called.
func (s *server) listen(send func([]byte), tag rawjson.Object) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := new(int)
	s.listeners[key] = func(method string, params rawjson.Object) {
		send(jsonrpc.Request(nil, method, slices.Concat(tag, params)))
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.listeners, key)
	}
}

// Tool returns the definition of a tool that echoes.
func Tool(name string) string {
	return fmt.Sprintf(`{"name":%s,"description":"A tool.","inputSchema":{"type":"object"}}`, rawjson.Quote(name))
}

func (x *exchange) list() string {
	var tools [][]byte
	if x.tasks {
		tools = x.taskTools()
	} else if x.names == "" {
		tools = builtIn()
	}
	for name := range strings.FieldsFuncSeq(x.names, func(r rune) bool { return r == ',' }) {
		tools = append(tools, []byte(Tool(name)))
	}
	file, _ := os.ReadFile(x.file)
	for line := range strings.Lines(string(file)) {
		tools = append(tools, []byte(strings.TrimSpace(line)))
	}
	for i := range x.many {
		tools = append(tools, []byte(Tool("tool"+strconv.Itoa(i))))
	}
	x.mu.Lock()
	tools = slices.Concat(tools, x.added)
	x.mu.Unlock()

	page, _ := strconv.Atoi(x.Fields.String("cursor"))
	if x.cursor == "blank" && string(x.Fields.Get("cursor")) == `""` {
		page = 1
	}
	from := min(page*x.pageSize, len(tools))
	to, next := min(from+x.pageSize, len(tools)), "null"
	switch {
	case x.cursor == "repeat":
		next = `"0"`
	case x.cursor == "blank" && page == 0, x.cursor == "trailing" && to == len(tools):
		next = `""`
	case to < len(tools), x.cursor == "endless":
		next = fmt.Sprintf(`"%d"`, page+1)
	}
	return fmt.Sprintf(`{"tools":%s,"nextCursor":%s}`, rawjson.Array(tools[from:to]), next)
}
