package soak_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/plugins/bundled"
)

var (
	calls  = flag.Int("calls", 5000, "how many calls to make")
	faults = flag.Int("faults", 20, "how many kills and reloads to spread among them")
	seed   = flag.Uint64("seed", 1, "chooses the faults")
)

const callers, serverCount = 32, 13

// The last three servers are not shared. Each owner is a person in a project of their own, and the last server has no room for all.
const sharedCount, ownerCount = 10, 6

type soak struct {
	t        *testing.T
	host     *host.Host
	runs     [ownerCount]*host.Run
	projects [ownerCount]string
	// owners has the owner of each child process or session that has answered.
	owners  sync.Map
	servers []*testserver.Instance
	// versions counts the reloads that changed each entry.
	versions [serverCount]int
	random   *rand.Rand
}

// config leaves out the server absent, if there is one of that number.
func (s *soak) config(absent int) *config.Config {
	var hcl string
	for i, server := range s.servers {
		scope := map[int]string{10: `scope = "project"`, 11: `scope = "user"`, 12: `scope = "user"`}[i]
		if i > 10 && server.URL == "" { // A child's journal lies outside its home.
			scope += "\nsandbox { enabled = false }"
		}
		if i >= sharedCount {
			scope += fmt.Sprint("\nmax_instances = ", ownerCount-i/12)
		}
		if i != absent {
			hcl += server.Entry(fmt.Sprint("s", i), scope, `call_timeout = "1m"`, fmt.Sprintf(`connect_timeout = "%ds"`, 30+s.versions[i]))
		}
	}
	return expect.Value(config.Parse("soak.hcl", []byte(hcl)))(s.t)
}

// disturb returns what it did.
func (s *soak) disturb() string {
	i := s.random.IntN(serverCount)
	switch server := s.servers[i]; {
	case s.random.IntN(4) == 0:
		s.versions[i]++
		expect.Value(s.host.Reload(s.t.Context(), s.config(s.random.IntN(4*serverCount))))(s.t)
		expect.Value(s.host.Reload(s.t.Context(), s.config(-1)))(s.t)
		return "reload"
	case s.random.IntN(3) == 0:
		return s.kill("mooring-plugin-")
	case server.URL == "":
		return s.kill("--testserver")
	default:
		server.Forget()
		server.Drop()
		return "restart of an HTTP server"
	}
}

// kill ends one of the test's own descendants that has this in its command line.
func (s *soak) kill(kind string) string {
	var pids []int
	await.Until(s.t, kind+" runs", func() bool {
		below := await.Descendants(os.Getpid())
		maps.DeleteFunc(below, func(_ int, line string) bool { return !strings.Contains(line, kind) })
		pids = slices.Sorted(maps.Keys(below))
		return pids != nil
	})
	_ = syscall.Kill(pids[s.random.IntN(len(pids))], syscall.SIGKILL) // It may have just ended.
	return "kill of " + kind
}

// call returns how call number n ended.
func (s *soak) call(n int) string {
	id, owner := strconv.Itoa(n), n/serverCount%ownerCount
	result, err := s.runs[owner].Tools().Call(s.t.Context(), toolOf(n), []byte(`{"id":"`+id+`"}`))
	switch {
	case err == nil && n%serverCount < sharedCount && result.Text() == `{"id":"`+id+`"}`:
		return "answered"
	case err == nil && n%serverCount >= sharedCount && s.isOwn(n, owner, result):
		return "answered"
	case errors.Is(err, context.DeadlineExceeded):
	case errors.Is(err, host.ErrOutcomeUnknown):
		return "unknown"
	case errors.Is(err, host.ErrUnavailable), errors.Is(err, host.ErrUnknownTool):
		return "not sent"
	}
	s.t.Errorf("call %d gave %q, %v", n, result.Raw, err)
	return "wrong"
}

func toolOf(n int) string {
	if n%serverCount >= sharedCount {
		return fmt.Sprintf("s%d_inspect", n%serverCount)
	}
	return fmt.Sprintf("s%d_echo", n%serverCount)
}

// isOwn reports whether the answer to call n is to that call, and comes from an instance that has served no other owner.
func (s *soak) isOwn(n, owner int, result host.Result) bool {
	var seen testserver.Inspection
	if json.Unmarshal([]byte(result.Text()), &seen) != nil || seen.ID != strconv.Itoa(n) {
		return false
	} else if n%serverCount == sharedCount {
		return seen.Dir == s.projects[owner]
	}
	first, _ := s.owners.LoadOrStore(seen.Instance+fmt.Sprint(seen.Header["Mcp-Session-Id"]), owner)
	return first == owner
}

type footprint struct{ goroutines, descriptors, heapKiB int }

// settle measures the process once every server has answered.
func (s *soak) settle() footprint {
	for i := range serverCount * ownerCount {
		await.Until(s.t, fmt.Sprint("server ", i%serverCount, " answers"), func() bool {
			_, err := s.runs[i/serverCount].Tools().Call(s.t.Context(), fmt.Sprintf("s%d_big", i%serverCount), nil)
			return err == nil
		})
	}
	runtime.GC()
	runtime.GC() // The second empties the pools.
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return footprint{runtime.NumGoroutine(), len(expect.Value(os.ReadDir("/proc/self/fd"))(s.t)), int(memory.HeapAlloc >> 10)}
}

func TestSoak(t *testing.T) {
	s := &soak{t: t, random: rand.New(rand.NewPCG(*seed, 0))}
	kinds := [serverCount]testserver.Kind{
		testserver.Stdio, testserver.StdioModern, testserver.HTTP, testserver.HTTPModern, testserver.SSE,
		testserver.StdioRelayed, testserver.StdioRelayed, testserver.HTTP, testserver.HTTPModern, testserver.SSE,
		testserver.Stdio, testserver.StdioModern, testserver.HTTP,
	}
	for _, kind := range kinds {
		s.servers = append(s.servers, testserver.Start(t, kind))
	}
	s.host = expect.Value(host.Open(t.Context(), s.config(-1), host.Options{Plugins: bundled.Plugins(), StateDir: t.TempDir()}))(t)
	defer s.host.Close()
	for i := range ownerCount {
		s.projects[i] = expect.Value(filepath.EvalSymlinks(t.TempDir()))(t)
		s.runs[i] = expect.Value(s.host.NewRun(host.RunOptions{Caller: host.Caller{Subject: fmt.Sprint("person", i), Project: s.projects[i]}}))(t)
	}
	outcomes, done := make([]string, *calls), map[string]int{}
	before := s.settle()

	numbers := make(chan int, callers)
	var wg sync.WaitGroup
	for range callers {
		wg.Go(func() {
			for n := range numbers {
				outcomes[n] = s.call(n)
			}
		})
	}
	for n, every := 0, max(*calls / *faults, 1); n < *calls; n++ {
		if numbers <- n; n%every == every/2 {
			done[s.disturb()]++
		}
	}
	close(numbers)
	wg.Wait()
	t.Log("faults:", done)
	t.Log("calls:", s.reconcile(outcomes))
	s.owners.Clear()

	// The test's own HTTP servers keep a goroutine and a descriptor for each idle connection.
	var after footprint
	defer func() { t.Logf("before: %+v, after: %+v", before, after) }()
	await.Until(t, "the process is as small as it began", func() bool {
		for _, server := range s.servers {
			server.CloseIdle()
		}
		after = s.settle()
		return after.goroutines <= before.goroutines && after.descriptors <= before.descriptors && after.heapKiB <= before.heapKiB+1024
	})
	runtime.KeepAlive(outcomes)
}

// reconcile holds each outcome against the server's own record.
func (s *soak) reconcile(outcomes []string) map[string]int {
	runs, tally := map[string]int{}, map[string]int{}
	for _, server := range s.servers {
		for _, event := range server.Journal() {
			runs[event]++
		}
	}
	for n, outcome := range outcomes {
		tally[outcome]++
		if ran := runs[fmt.Sprint("call echo ", n)] + runs[fmt.Sprint("call inspect ", n)]; ran > 1 || ran == 0 && outcome == "answered" || ran == 1 && outcome == "not sent" {
			s.t.Errorf("call %d was %s, and ran %d times", n, outcome, ran)
		}
	}
	if tally["answered"] < len(outcomes)/2 {
		s.t.Error("most calls failed")
	}
	return tally
}
