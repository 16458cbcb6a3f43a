package soak_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/testing/testserver"
)

const neighbourFlag = "--neighbour"

// misbehaviours are what each neighbour does once it has been listed. Those that return go on reading.
var misbehaviours = map[string]func(*neighbour){
	"hangs": func(*neighbour) { _, _ = io.Copy(io.Discard, os.Stdin); os.Exit(0) },
	"deaf":  func(*neighbour) { time.Sleep(time.Hour) },
	"stdout": func(n *neighbour) {
		go n.flood(os.Stdout, func(int) string { return "not a message" })
	},
	"stderr": func(n *neighbour) {
		go n.flood(os.Stderr, func(int) string { return "a line" })
	},
	"requests": func(n *neighbour) {
		go n.flood(os.Stdout, func(i int) string { return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"}`, i) })
	},
	"changes": func(n *neighbour) {
		n.tools = 1000
		go n.flood(os.Stdout, func(int) string { return `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}` })
	},
}

// A neighbour is a server on stdio that does all it can to harm the others.
type neighbour struct {
	writing sync.Mutex
	// tools is how many it lists besides echo, under new names each time.
	tools, lists int
}

func neighbourEntry(name string, kind testserver.Kind) string {
	transport := ""
	if kind == testserver.StdioRelayed {
		transport = testserver.Relay
	}
	self, _ := os.Executable()
	return fmt.Sprintf("server %q {\ncommand = %q\nargs = [%q, %q]\ncall_timeout = \"1s\"\nconnect_timeout = \"5s\"\nrequired = false\n%s\n}\n",
		name, self, neighbourFlag, name, transport)
}

// neighbourMain serves and exits, if this process was started as a neighbour.
func neighbourMain() {
	if len(os.Args) != 3 || os.Args[1] != neighbourFlag {
		return
	}
	n := new(neighbour)
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		m, _ := jsonrpc.Parse(in.Bytes())
		if m.Method == "" || m.ID == nil {
			continue
		}
		n.write(os.Stdout, fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", m.ID, n.result(m.Method)))
		if m.Method == "tools/list" && n.lists == 1 {
			misbehaviours[os.Args[2]](n)
		}
	}
	os.Exit(0)
}

func (n *neighbour) result(method string) string {
	switch method {
	case "initialize":
		return `{"protocolVersion":"2025-11-25","capabilities":{"tools":{"listChanged":true}}}`
	case "tools/list":
		n.lists++
		tools := []string{testserver.Tool("echo")}
		for i := range n.tools {
			tools = append(tools, testserver.Tool(fmt.Sprintf("t%d_%d", n.lists, i)))
		}
		return `{"tools":[` + strings.Join(tools, ",") + `]}`
	}
	return "{}"
}

func (n *neighbour) flood(to *os.File, line func(int) string) {
	for i := 0; ; {
		var lines strings.Builder
		for ; lines.Len() < 32<<10; i++ {
			lines.WriteString(line(i) + "\n")
		}
		n.write(to, lines.String())
	}
}

func (n *neighbour) write(to *os.File, text string) {
	if to == os.Stdout {
		n.writing.Lock()
		defer n.writing.Unlock()
	}
	_, _ = to.WriteString(text) // A closed pipe ends the process.
}
