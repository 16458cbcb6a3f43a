//go:build unix && !race

package plugins_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
)

const callers = 32

// A reporter is a server whose tool says which secret and which build of the auth plugin a call came with.
// It refuses the secret "revoked".
type reporter struct {
	url string
	// ran counts the runs of each call, by its id.
	ran sync.Map
}

func newReporter(t *testing.T) *reporter {
	type arguments struct {
		ID string `json:"id"`
	}
	r, server := new(reporter), mcp.NewServer(&mcp.Implementation{Name: "reporter", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "report", Description: "Say how the call has arrived."},
		func(_ context.Context, req *mcp.CallToolRequest, in arguments) (*mcp.CallToolResult, any, error) {
			runs, _ := r.ran.LoadOrStore(in.ID, new(atomic.Int32))
			runs.(*atomic.Int32).Add(1)
			time.Sleep(20 * time.Millisecond) // So calls are in flight at each change.
			text := fmt.Sprintf("secret=%s auth=%s policy=MASK.", req.Extra.Header.Get("X-Secret"), req.Extra.Header.Get("X-Build"))
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
		})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	r.url = guarded(t, handler, func(req *http.Request) bool { return req.Header.Get("X-Secret") != "revoked" })
	return r
}

// traffic is the calls that some sessions make without a pause.
type traffic struct {
	t       *testing.T
	server  *reporter
	stop    context.CancelFunc
	calling sync.WaitGroup
	// latest has each caller's last result, and made the number of its calls.
	latest [callers]atomic.Pointer[string]
	made   [callers]atomic.Int64
}

func startTraffic(t *testing.T, server *reporter, sessionOf func(caller int) *mcp.ClientSession) *traffic {
	going, stop := context.WithCancel(t.Context())
	tr := &traffic{t: t, server: server, stop: stop}
	for caller := range callers {
		session := sessionOf(caller)
		tr.calling.Go(func() {
			for going.Err() == nil && tr.call(session, caller) {
				time.Sleep(20 * time.Millisecond)
			}
		})
	}
	t.Cleanup(tr.end)
	return tr
}

// call reports whether the call has succeeded, and has run exactly once.
func (tr *traffic) call(session *mcp.ClientSession, caller int) bool {
	id := fmt.Sprint(caller, "-", tr.made[caller].Load())
	params := &mcp.CallToolParams{Name: "s_report", Arguments: map[string]string{"id": id}}
	result, err := session.CallTool(context.Background(), params)
	if err != nil {
		tr.t.Errorf("the call %s is lost: %v", id, err)
		return false
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if runs, _ := tr.server.ran.Load(id); result.IsError || runs == nil || runs.(*atomic.Int32).Load() != 1 {
		tr.t.Errorf("the call %s has not run exactly once: %s", id, text)
		return false
	}
	tr.latest[caller].Store(&text)
	tr.made[caller].Add(1)
	return true
}

// sees waits until each caller has made two more calls, and its last result has some text.
func (tr *traffic) sees(text string) {
	tr.t.Helper()
	var before [callers]int64
	for caller := range callers {
		before[caller] = tr.made[caller].Load()
	}
	for caller := range callers {
		await.Until(tr.t, "a result with "+text, func() bool {
			hasGoneOn := tr.made[caller].Load() >= before[caller]+2
			return tr.t.Failed() || hasGoneOn && strings.Contains(*tr.latest[caller].Load(), text)
		})
	}
	expect.Equal(tr.t, tr.t.Failed(), false)
}

func (tr *traffic) end() {
	tr.stop()
	tr.calling.Wait()
	var total int64
	for caller := range callers {
		total += tr.made[caller].Load()
	}
	tr.t.Logf("%d calls each ran once", total)
}
