//go:build !race

package soak_test

import (
	"bufio"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

var messageSize = flag.Int("message-size", 16*mebibyte, "the size of the costliest messages")

const (
	modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}`
	callEcho   = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"s_big",`
	response   = `{"jsonrpc":"2.0","id":@ID@,`
	// answer follows a message that answers no call.
	answer = "\n" + response + `"result":{}}`
)

// A costlyShape is a message whose bulk is one unit, repeated. A %d in that is given each number in turn.
type costlyShape struct{ before, unit, after string }

func (s costlyShape) message() string {
	var text strings.Builder
	text.WriteString(s.before)
	for n := 0; text.Len() < *messageSize-4096; n++ {
		text.WriteString(strings.Replace(s.unit, "%d", fmt.Sprint(n), 1))
	}
	return text.String() + s.after
}

var fromServers = map[string]costlyShape{
	"text":          {response + `"result":{"content":[{"type":"text","text":"`, "0123456789abcdef", `"}]}}`},
	"numbers":       {response + `"result":{"structuredContent":{"a":[`, "0,0,0,0,", `0]}}}`},
	"bare numbers":  {response + `"result":{"structuredContent":[`, `"","",0,`, `0]}}`},
	"keys":          {response + `"result":{`, `"%d":0,`, `"content":[]}}`},
	"odd blocks":    {response + `"result":{"content":[`, `{},"",0,`, `{}]}}`},
	"unknown block": {response + `"result":{"content":[{"type":"other","a":"`, `\"\"\"\"`, `"}]}}`},
	"odd bytes":     {response + `"result":{"content":[{"type":"other","a":"`, "\xE9a\xE9\\\"", `"}]}}`},
	"blocks":        {response + `"result":{"content":[`, `{"type":"text","text":"","_meta":0},`, `{}]}}`},
	"base64":        {response + `"result":{"content":[{"type":"image","mimeType":"a/b","data":"`, `AAAA-_\/A`, `"}]}}`},
	"not UTF-8":     {response + `"result":{"content":[{"type":"text","text":"`, "\xE9a\xE9a\xE9a\xE9a", `"}]}}`},
	"secrets":       {response + `"result":{"isError":true,"content":[{"type":"text","text":"`, secret + `\u0061`, `"}]}}`},
	"only secrets":  {response + `"result":{"isError":true,"content":[{"type":"text","text":"%\\n`, secret, `"}]}}`},
	"error":         {response + `"error":{"code":1,"message":"`, `0123456\n` + secret, `"}}`},
	"error's data":  {response + `"error":{"code":-32000,"message":"m","data":[`, "0,0,0,0,", `0]}}`},
	"batch":         {`[`, `{},{},0,`, `0]` + answer},
	"log":           {`{"jsonrpc":"2.0","method":"notifications/message","params":{"data":[`, "0,0,0,0,", `0]}}` + answer},
	"form":          {`{"jsonrpc":"2.0","id":1,"method":"elicitation/create","params":{"requestedSchema":{"enum":[`, "0,0,0,0,", `0]}}}` + answer},
	"not a message": {"", "0123456789abcdef", answer},
}

var fromClients = map[string]costlyShape{
	"text":    {callEcho + `"arguments":{"a":"`, "0123456789abcdef", `"}}}`},
	"numbers": {callEcho + `"arguments":{"a":[`, "0, 0,0,0,", `0]}}}`},
	"keys":    {callEcho + modernMeta + `,"requestState":"a","arguments":{"a":{`, `"%d":0,`, `"a":0}}}}`},
	"objects": {callEcho + `"arguments":{"a":[`, `{"b":0,"a":0},`, `0]}}}`},
	"params":  {callEcho, `"%d":0,`, `"a":0}}`},
	"name":    {`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`, `\u0001<>\"`, `"}}`},
	"batch":   {`[`, `{},{},0,`, `0]`},
}

// cost returns by how much the peak memory of the host and its plugin rises with one request, in messages.
func cost(t *testing.T, request string) float64 {
	entry := testserver.Start(t, testserver.Stdio, "-tools=replay,big").Entry("s", "expose = true", `env = { TOKEN = "${SECRET}" }`)
	m := newMooring(t, newFolder(t, entry+`audit { path = "audit" }`), "serve", "--stdio", "--no-worker")
	requests, responses := expect.Value(m.StdinPipe())(t), bufio.NewReader(expect.Value(m.StdoutPipe())(t))
	m.start()
	exchange := func(request string) string {
		expect.Value(fmt.Fprintln(requests, request))(t)
		return expect.Value(responses.ReadString('\n'))(t)
	}
	expect.Contains(t, exchange(callEcho+`"arguments":{}}}`), `"result"`)
	before := m.sum(memory("VmRSS"))
	exchange(request)
	expect.Contains(t, exchange(callEcho+`"arguments":{}}}`), `"result"`)
	return float64(m.sum(memory("VmHWM"))-before) / float64(*messageSize)
}

func replay(t *testing.T, shape costlyShape) (arguments string) {
	file := filepath.Join(t.TempDir(), "message")
	expect.Written(t, file, shape.message())
	return fmt.Sprintf(`{"file":%q}`, file)
}

func TestAMessageCostsAtMostEightTimesItsSize(t *testing.T) {
	try := func(name string, request func(*testing.T) string) {
		t.Run(name, func(t *testing.T) {
			times := cost(t, request(t))
			t.Logf("%.1f times its size", times)
			if times > 8 {
				t.Fail()
			}
		})
	}
	for _, name := range slices.Sorted(maps.Keys(fromServers)) {
		try("a server's "+name, func(t *testing.T) string {
			return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"s_replay","arguments":` + replay(t, fromServers[name]) + `}}`
		})
	}
	for _, name := range slices.Sorted(maps.Keys(fromClients)) {
		try("a client's "+name, func(*testing.T) string { return fromClients[name].message() })
	}
}
