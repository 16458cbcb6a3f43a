//go:build !race

package soak_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

var duration = flag.Duration("duration", 5*time.Second, "how long the bad neighbours misbehave; from a minute on, trends are checked")

// An endpoint is a Mooring that listens, and a modern client of it.
type endpoint struct {
	*mooring
	url    string
	client *http.Client
}

func newEndpoint(t *testing.T, hcl string) *endpoint {
	m := newMooring(t, newFolder(t, hcl), "serve", "--listen", "127.0.0.1:0", "--expose", "*")
	e := &endpoint{m, m.listen(), &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}}
	t.Cleanup(e.client.CloseIdleConnections)
	return e
}

func (e *endpoint) call(ctx context.Context, tool, arguments string) string {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s,%s}}`, tool, arguments, modernMeta)
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, e.url+"/mcp", strings.NewReader(body))
	req.Header = http.Header{"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {tool}}
	return fetch(e.client, req)
}

// timeHealthyCall fails the test if the call fails.
func (e *endpoint) timeHealthyCall(tool string, n int) time.Duration {
	began := time.Now()
	got := e.call(e.t.Context(), tool, fmt.Sprintf(`{"text":"call %d"}`, n))
	took := time.Since(began)
	expect.Contains(e.t, got, fmt.Sprintf(`"text":"call %d"`, n))
	return took
}

// A usage is that of the host and its plugins, except that only the host's goroutines are known.
type usage struct{ mebibytes, descriptors, goroutines int }

var goroutinesMetric = regexp.MustCompile(`(?m)^go_goroutines(?:\{\})? (\d+)`)

func (e *endpoint) usage() usage {
	metrics := fetch(e.client, expect.Value(http.NewRequest(http.MethodGet, e.url+"/metrics", nil))(e.t))
	goroutines := expect.Value(strconv.Atoi(goroutinesMetric.FindStringSubmatch(metrics)[1]))(e.t)
	resident := e.sum(memory("RssAnon")) + memory("RssFile")(e.Process.Pid) // They are one program, whose pages they share.
	return usage{resident / mebibyte, e.sum(descriptors), goroutines}
}

// hungOverHTTP connects and lists, and answers no call, ping or cancellation.
func hungOverHTTP(t *testing.T) string {
	s := testserver.Start(t, testserver.HTTP)
	s.Intercept(func(_ http.ResponseWriter, r *http.Request, m jsonrpc.Message) bool {
		hangs := slices.Contains([]string{"tools/call", "ping", "notifications/cancelled"}, m.Method)
		if hangs {
			<-r.Context().Done()
		}
		return hangs
	})
	return s.Entry("hangshttp", `call_timeout = "1s"`, `connect_timeout = "5s"`)
}

// stopReading attaches a client that asks for 600 MiB, and reads none of it.
func (e *endpoint) stopReading() {
	unread, output, err := os.Pipe()
	expect.OK(e.t, err)
	e.t.Cleanup(func() { _, _ = unread.Close(), output.Close() })
	client := newMooring(e.t, e.Dir, "serve", "--stdio", "--expose", "*")
	client.Stdout = output
	requests := expect.Value(client.StdinPipe())(e.t)
	client.start()
	for id := range 600 {
		fmt.Fprintf(requests, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"big_big","arguments":{"n":%d}}}`+"\n", id, mebibyte)
	}
	await.Until(e.t, "the client's calls reach the worker", func() bool {
		return strings.Contains(fetch(e.client, expect.Value(http.NewRequest(http.MethodGet, e.url+"/metrics", nil))(e.t)), `tool="big_big"`)
	})
}

// provoke keeps calling the neighbours that only misbehave when they are called, until ctx ends.
func (e *endpoint) provoke(ctx context.Context, wg *sync.WaitGroup) (made map[string]*atomic.Int64) {
	var costly []string
	for _, name := range slices.Sorted(maps.Keys(fromServers)) {
		costly = append(costly, replay(e.t, fromServers[name]))
	}
	large := []string{`{"text":"` + strings.Repeat("x", 256<<10) + `"}`}
	made = map[string]*atomic.Int64{}
	for tool, load := range map[string]struct {
		callers   int
		arguments []string
	}{"hangs_echo": {32, []string{"{}"}}, "hangshttp_echo": {32, []string{"{}"}}, "deaf_echo": {16, large}, "costly_replay": {1, costly}} {
		count := new(atomic.Int64)
		made[tool] = count
		for range load.callers {
			wg.Go(func() {
				for pace := time.Tick(time.Second); ctx.Err() == nil; <-pace {
					e.call(ctx, tool, load.arguments[int(count.Add(1))%len(load.arguments)])
				}
			})
		}
	}
	return made
}

func TestBadNeighbours(t *testing.T) {
	for _, kind := range []testserver.Kind{testserver.Stdio, testserver.StdioRelayed} {
		t.Run(string(kind), func(t *testing.T) { callBesideBadNeighbours(t, kind) })
	}
}

func callBesideBadNeighbours(t *testing.T, kind testserver.Kind) {
	healthy := testserver.Start(t, kind).Entry("local") + testserver.Start(t, testserver.HTTP).Entry("remote")
	neighbours := hungOverHTTP(t) + testserver.Start(t, kind).Entry("big") +
		testserver.Start(t, kind, "-tools=replay").Entry("costly", `env = { TOKEN = "${SECRET}" }`)
	for name := range misbehaviours {
		neighbours += neighbourEntry(name, kind)
	}
	crowded, alone := newEndpoint(t, healthy+neighbours), newEndpoint(t, healthy)
	ctx, stop := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()
	made := crowded.provoke(ctx, &wg)
	crowded.stopReading()

	var beside, apart []time.Duration
	var samples []usage
	pace := time.Tick(5 * time.Millisecond)
	for n, began := 0, time.Now(); (time.Since(began) < *duration || n < 100) && !t.Failed(); n++ {
		tool := []string{"local_echo", "remote_echo"}[n%2]
		<-pace
		beside = append(beside, crowded.timeHealthyCall(tool, n))
		<-pace
		apart = append(apart, alone.timeHealthyCall(tool, n))
		if n%25 == 0 {
			samples = append(samples, crowded.usage())
		}
	}
	for _, p := range []int{50, 99} {
		a, b := percentile(beside, p), percentile(apart, p)
		t.Logf("percentile %d of %d healthy calls: %v beside the neighbours, %v in a second Mooring, %.1f times", p, len(beside), a, b, a.Seconds()/b.Seconds())
	}
	for tool, count := range made {
		t.Logf("%s was called %d times", tool, count.Load())
	}
	checkUsage(t, samples)
}

func checkUsage(t *testing.T, samples []usage) {
	for name, measure := range map[string]struct {
		of    func(usage) int
		limit int
	}{
		"MiB":         {func(u usage) int { return u.mebibytes }, 300},
		"descriptors": {func(u usage) int { return u.descriptors }, 512},
		"goroutines":  {func(u usage) int { return u.goroutines }, 2000},
	} {
		var values, medians []int
		for _, u := range samples {
			values = append(values, measure.of(u))
		}
		for i := range 4 {
			medians = append(medians, percentile(values[i*len(values)/4:(i+1)*len(values)/4], 50))
		}
		t.Logf("%s: at most %d, and the median of each quarter %v", name, slices.Max(values), medians)
		if slices.Max(values) >= measure.limit {
			t.Errorf("%s reached the limit of %d", name, measure.limit)
		}
		if *duration >= time.Minute && medians[3] > max(medians[0], medians[1])*6/5 {
			t.Errorf("%s rose", name)
		}
	}
}

func percentile[T int | time.Duration](values []T, p int) T {
	return slices.Sorted(slices.Values(values))[len(values)*p/100]
}
