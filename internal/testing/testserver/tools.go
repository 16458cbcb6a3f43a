package testserver

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

func builtIn() [][]byte {
	tools := [][]byte{[]byte(`{"name":"echo","description":"Returns its arguments.","annotations":{"readOnlyHint":true},` +
		`"inputSchema":{"type":"object","properties":{"text":{"type":"string","description":"What to say"},"n":{"type":"integer"},` +
		`"tags":{"type":"array","items":{"type":"string"}},"region":{"type":"string","x-mcp-header":"Region"}}}}`)}
	for name := range strings.FieldsSeq("raw big deep fail refuse wait release add die deafen inspect ask") {
		tools = append(tools, []byte(Tool(name)))
	}
	return tools
}

// Inspection is the result of the tool inspect.
type Inspection struct {
	PID, Parent        int
	Dir                string
	Args, Env          []string
	Header             map[string][]string
	Meta, Capabilities string
	// ID is the call's argument of that name, and Instance is new for each start of a server.
	ID, Instance string
}

func text(s string) string {
	return `"content":[{"type":"text","text":` + string(rawjson.Quote(s)) + `}]`
}

// call records "call NAME", and then the argument "id" if there is one. With the
// argument "chatter", it first logs a message of that many bytes.
func (x *exchange) call() (string, *jsonrpc.Error) {
	name, arguments := x.Fields.String("name"), x.Fields.Object("arguments")
	x.record("%s", strings.TrimSpace("call "+name+" "+arguments.String("id")))
	n, _ := strconv.Atoi(string(arguments.Get("n")))
	if chatter := filler(arguments.Get("chatter")); chatter != nil {
		x.send(jsonrpc.Request(nil, "notifications/message", rawjson.Object{{Key: "data", Value: chatter}}))
	}
	if run := taskTools[name]; x.tasks && run.work != nil {
		return x.callTaskTool(run)
	}
	if err := attempt(arguments); err != nil && name != "refuse" {
		return "{" + text(err.Error()) + `,"isError":true}`, nil
	}
	switch name {
	case "notify": // Outside the call, to whoever listens.
		x.notifyAll(arguments.String("method"), arguments.Object("params"))
	case "log":
		for level := range rawjson.Elements(arguments.Get("levels")) {
			x.send(jsonrpc.Request(nil, "notifications/message", rawjson.Object{{Key: "level", Value: level}, {Key: "data", Value: arguments.Get("text")}}))
		}
	case "steps": // It reports progress n times, and takes 50 ms for each.
		for i := range n {
			x.send(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%d}}`,
				cmp.Or(string(x.Fields.Object("_meta").Get("progressToken")), "null"), i))
			_ = async.Sleep(x.ctx, 50*time.Millisecond)
		}
	case "raw":
		return string(arguments.Get("result")), nil
	case "big":
		return "{" + text(strings.Repeat("x", n)) + "}", nil
	case "deep":
		return `{"structuredContent":` + strings.Repeat("[", n) + strings.Repeat("]", n) + "}", nil
	case "fail":
		return "{" + text(os.ExpandEnv(arguments.String("text"))) + `,"isError":true}`, nil
	case "refuse":
		return "", &jsonrpc.Error{Code: int64(cmp.Or(n, -32003)), Message: os.ExpandEnv(arguments.String("text")), Data: arguments.Get("data")}
	case "wait":
		return x.wait(), nil
	case "release":
		x.mu.Lock()
		defer x.mu.Unlock()
		close(x.released)
		x.released = make(chan struct{})
	case "add":
		x.add(arguments.Get("tools"), n)
	case "die":
		x.die()
		return "", nil
	case "inspect":
		return x.inspect(), nil
	case "ask":
		params := arguments.Object("params")
		if pad := filler(arguments.Get("pad")); pad != nil {
			params = params.With("message", pad)
		}
		return x.ask(arguments.String("method"), params, max(n, 1)), nil
	case "replay": // The file has a whole message, with @ID@ for the request's id.
		message, _ := os.ReadFile(arguments.String("file"))
		x.send(bytes.Replace(message, []byte("@ID@"), x.ID, 1))
		return "", nil
	case "unsubscribe":
		x.unsubscribe()
	}
	echoed := x.Fields.Get("arguments")
	return fmt.Sprintf(`{%s,"structuredContent":%s}`, text(cmp.Or(arguments.String("text"), string(echoed))), echoed), nil
}

// filler returns a JSON string of the given length, or nil if none is given.
func filler(length []byte) []byte {
	n, err := strconv.Atoi(string(length))
	if err != nil {
		return nil
	}
	return rawjson.Quote(strings.Repeat("x", n))
}

// unsubscribe ends the latest subscription with a cancellation, and no response.
func (x *exchange) unsubscribe() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.running[string(x.subscription)]()
	x.send(jsonrpc.Request(nil, "notifications/cancelled", rawjson.Object{{Key: "requestId", Value: x.subscription}}))
}

// wait reports progress, and ends with a call to release or when it is cancelled.
func (x *exchange) wait() string {
	x.mu.Lock()
	released := x.released
	x.mu.Unlock()
	x.record("waiting")
	if token := x.Fields.Object("_meta").Get("progressToken"); token != nil {
		x.send(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":1,"total":2,"message":"half"}}`, token))
	}
	select {
	case <-released:
		return "{" + text("released") + "}"
	case <-x.ctx.Done():
		x.record("cancelled")
		return ""
	}
}

// add replaces the tools that it added before, and says so 1+extra times.
func (x *exchange) add(tools []byte, extra int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.added, _ = rawjson.ParseArray(tools)
	for _, notify := range x.listeners {
		for range 1 + extra {
			notify("notifications/tools/list_changed", nil)
		}
	}
}

func (s *server) notifyAll(method string, params rawjson.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, notify := range s.listeners {
		notify(method, params)
	}
}

func (x *exchange) inspect() string {
	x.mu.Lock()
	defer x.mu.Unlock()
	meta := x.Fields.Object("_meta")
	dir, _ := os.Getwd()
	report, _ := rawjson.Marshal(Inspection{
		os.Getpid(), os.Getppid(), dir, os.Args[1:], os.Environ(), x.header,
		string(meta.Bytes()), cmp.Or(string(meta.Get(protocol.MetaCapabilities)), string(x.capabilities)),
		x.Fields.Object("arguments").String("id"), x.instance,
	})
	return "{" + text(string(report)) + "}"
}

// ask puts a request to the client in the way of the era, rounds times, and returns
// the last answer. Without a method, a modern server asks only to be called again.
func (x *exchange) ask(method string, params rawjson.Object, rounds int) string {
	if x.modern {
		done, _ := strconv.Atoi(x.Fields.String("requestState"))
		if done == rounds {
			return "{" + text(string(x.Fields.Object("inputResponses").Get("q"))) + "}"
		}
		requests := fmt.Sprintf(`"inputRequests":{"q":{"method":%q,"params":%s}},`, method, params.Bytes())
		if method == "" {
			requests = ""
		}
		return fmt.Sprintf(`{"resultType":"input_required",%s"requestState":"%d"}`, requests, done+1)
	}
	var answer jsonrpc.Message
	for range rounds {
		if answer = x.request(method, params); x.ctx.Err() != nil {
			return ""
		}
		if answer.Error != nil {
			return "{" + text(answer.Error.Message) + `,"isError":true}`
		}
	}
	return "{" + text(string(answer.Body)) + "}"
}

// request asks a client of the older era, and waits for the response or the end of the exchange.
func (x *exchange) request(method string, params rawjson.Object) (response jsonrpc.Message) {
	waiter := make(chan jsonrpc.Message, 1)
	x.mu.Lock()
	x.lastID++
	id := fmt.Appendf(nil, `"ask-%d"`, x.lastID)
	x.asked[string(id)] = waiter
	x.mu.Unlock()
	x.send(jsonrpc.Request(id, method, params))
	select {
	case response = <-waiter:
	case <-x.ctx.Done():
	}
	return response
}
