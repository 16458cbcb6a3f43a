// Command echo-server is an MCP server that costs next to nothing, so that a benchmark
// measures its clients. Each tool returns as many bytes of text as it is asked for.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/testing/testissuer"
)

// sample has the escapes and accents of real text, which cost a parser more than plain letters.
const sample = "The harbour master's log for Tuesday notes \"calm seas\" and a café that opens at seven.\n" +
	"\tif berth := dock.Find(name); berth != nil && berth.Depth > draught {\n\t\treturn berth.Reserve(`C:\\boats`)\n\t}\n"

var (
	tools   = flag.Int("tools", 1, "how many tools to list")
	delay   = flag.Duration("sleep", 0, "how long to sleep first")
	padding = flag.Int("padding", 0, "how many more parameters each tool has")
	web     = flag.Bool("http", false, "serve Streamable HTTP, and print its address")
	login   = flag.Bool("login", false, "with -http, want a login, and give each session a stream")
	content = flag.Bool("resources", false, "offer the resources echo://N, of N bytes")
	results sync.Map
)

const (
	callResult = `{"content":[{"type":"text","text":%[2]s}]}`
	readResult = `{"contents":[{"uri":"echo://%s","text":%s}]}`
)

func result(form, size string) []byte {
	key := [2]string{form, size}
	if known, ok := results.Load(key); ok {
		return known.([]byte)
	}
	n, _ := strconv.Atoi(size)
	text := strings.ToValidUTF8(strings.Repeat(sample, n/len(sample)+1)[:n], "")
	encoded := fmt.Appendf(nil, form, size, rawjson.Quote(text))
	results.Store(key, encoded)
	return encoded
}

func list() []byte {
	definitions := make([][]byte, *tools)
	var more []byte
	for i := range *padding {
		more = fmt.Appendf(more, `,"option%d":{"type":"string","description":"One more way in which to choose from the log, which is left out by default"}`, i)
	}
	for i := range definitions {
		definitions[i] = fmt.Appendf(nil, `{"name":"echo%d","description":"Returns text of a given length from log number %[1]d of the harbour master, for measuring clients.",`+
			`"inputSchema":{"type":"object","properties":{"bytes":{"type":"integer","description":"How much text to return"}%s},"required":["bytes"]}}`, i, more)
	}
	return fmt.Appendf(nil, `{"tools":%s}`, rawjson.Array(definitions))
}

// respond returns the parts of a response, or nil for a notification.
func respond(message []byte) net.Buffers {
	m, _ := rawjson.ParseObject(message)
	member, body := `,"result":`, []byte("{}")
	switch m.String("method") {
	case "tools/call":
		body = result(callResult, string(m.Object("params").Object("arguments").Get("bytes")))
	case "resources/read":
		body = result(readResult, strings.TrimPrefix(m.Object("params").String("uri"), "echo://"))
	case "resources/list":
		body = []byte(`{"resources":[]}`)
	case "resources/templates/list":
		body = []byte(`{"resourceTemplates":[{"name":"text","uriTemplate":"echo://{bytes}"}]}`)
	case "tools/list":
		body = list()
	case "initialize":
		offered := fmt.Sprintf(`"tools":{"listChanged":%t}`, *login)
		if *content {
			offered += `,"resources":{}`
		}
		body = fmt.Appendf(nil, `{"protocolVersion":"2025-11-25","capabilities":{%s},"serverInfo":{"name":"echo","version":"1"}}`, offered)
	case "ping":
	default:
		member, body = `,"error":`, []byte(`{"code":-32601,"message":"no such method"}`)
	}
	if m.Get("id") == nil {
		return nil
	}
	return net.Buffers{[]byte(`{"jsonrpc":"2.0","id":` + string(m.Get("id")) + member), body, []byte("}\n")}
}

func serveHTTP(w http.ResponseWriter, r *http.Request) {
	message, _ := io.ReadAll(r.Body)
	if parts := respond(message); r.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
	} else if parts == nil {
		w.WriteHeader(http.StatusAccepted)
	} else {
		w.Header().Set("Content-Type", "application/json")
		_, _ = parts.WriteTo(w)
	}
}

// serveSessions refuses a session to all but the person who began it.
func serveSessions(w http.ResponseWriter, r *http.Request) {
	person := testissuer.Person(r.Header)
	switch id := r.Header.Get("Mcp-Session-Id"); {
	case id != "" && id != person:
		w.WriteHeader(http.StatusForbidden)
	case r.Method == http.MethodGet:
		w.Header().Set("Content-Type", "text/event-stream")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	default:
		w.Header().Set("Mcp-Session-Id", person)
		serveHTTP(w, r)
	}
}

func main() {
	flag.Parse()
	time.Sleep(*delay)
	if *web {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("http://%s/mcp\n", listener.Addr())
		var handler http.Handler = http.HandlerFunc(serveHTTP)
		if *login {
			handler = testissuer.Protect(http.HandlerFunc(serveSessions))
		}
		log.Fatal(http.Serve(listener, handler))
	}
	in, out := bufio.NewReader(os.Stdin), bufio.NewWriter(os.Stdout)
	for {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		parts := respond(line)
		_, _ = parts.WriteTo(out)
		if in.Buffered() == 0 {
			_ = out.Flush()
		}
	}
}
