//go:build unix

package audit_test

import (
	"encoding/json"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mooring/mooring/internal/state/audit"
	"github.com/mooring/mooring/internal/testing/expect"
)

// padding starts each log, so that the limit on its size is past the test's own files.
const padding = 8 << 20

// leaveRoom makes a write fail part of the way, as on a disk that fills.
func leaveRoom(t *testing.T, path string, room int) (lift func()) {
	size := len(expect.File(t, path)) + room
	var before syscall.Rlimit
	expect.OK(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
	expect.OK(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(size), Max: before.Max}))
	lift = func() { expect.OK(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before)) }
	t.Cleanup(lift)
	return lift
}

// tools has "?" for each line that does not parse.
func tools(t *testing.T, path string) (all []string) {
	for text := range strings.Lines(expect.File(t, path)[padding:]) {
		line := audit.Line{Tool: "?"}
		_ = json.Unmarshal([]byte(text), &line)
		all = append(all, line.Tool)
	}
	return all
}

func newLog(t *testing.T) (*audit.Log, string) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	expect.Written(t, path, strings.Repeat("\n", padding))
	log := audit.New(path, "")
	expect.OK(t, log.Check())
	expect.OK(t, log.Write(&audit.Line{Tool: "first"}, audit.Flight{}))
	return log, path
}

func TestALineThatAFullDiskCutsIsCompletedOnceThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, path := newLog(t)
		lift := leaveRoom(t, path, 40)
		failure := log.Write(&audit.Line{Tool: "ran"}, audit.Flight{})
		_ = log.Write(&audit.Line{Tool: "denied", Outcome: audit.NotSent}, audit.Flight{})
		time.Sleep(time.Minute)
		still := log.Err()
		lift()
		expect.Error(t, failure, syscall.EFBIG)
		expect.Error(t, still, syscall.EFBIG)
		time.Sleep(2 * time.Second)
		expect.Equal(t, tools(t, path), []string{"first", "ran", "denied"})
		expect.OK(t, log.Err())
		expect.Equal(t, log.Close(), nil)
	})
}

func TestNoLineIsGluedToAHalfThatAnotherProcessLeft(t *testing.T) {
	log, path := newLog(t)
	other := audit.New(path, "")
	lift := leaveRoom(t, path, 40)
	_ = other.Write(&audit.Line{Tool: "lost"}, audit.Flight{})
	lost := other.Close()
	lift()
	expect.Contains(t, lost[0], `"tool":"lost"`)
	expect.OK(t, log.Write(&audit.Line{Tool: "later"}, audit.Flight{}))
	expect.Equal(t, tools(t, path), []string{"first", "?", "later"})
}

func TestWhatIsOwedIsBoundedButKeepsEveryCallThatWasSent(t *testing.T) {
	log, path := newLog(t)
	lift := leaveRoom(t, path, 0)
	for range 5000 {
		_ = log.Write(&audit.Line{Tool: strings.Repeat("x", 1000), Outcome: audit.NotSent}, audit.Flight{})
	}
	_ = log.Write(&audit.Line{Tool: "ran"}, audit.Flight{})
	lost := log.Close()
	lift()
	expect.Contains(t, lost[len(lost)-1], `"tool":"ran"`)
	expect.Equal(t, len(lost) < 1000, true)
}

func TestLinesFromManyWritersStayWhole(t *testing.T) {
	log, path := newLog(t)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for range 200 {
				expect.OK(t, log.Write(&audit.Line{Tool: "t", Caller: strings.Repeat("x", 9000)}, audit.Flight{}))
			}
		})
	}
	wg.Wait()
	expect.Equal(t, tools(t, path)[1:], slices.Repeat([]string{"t"}, 1600))
}

func TestNoLineOfABatchThatAFullDiskCutsIsWrittenTwice(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // The writers then all join the first.
	log, path := newLog(t)
	lift := leaveRoom(t, path, 700)
	var writers sync.WaitGroup
	for tool := range strings.FieldsSeq("a b c d e f g h") {
		writers.Go(func() { _ = log.Write(&audit.Line{Tool: tool}, audit.Flight{}) })
	}
	writers.Wait()
	lift()
	expect.OK(t, audit.New(path, "").Write(&audit.Line{Tool: "other"}, audit.Flight{}))
	expect.Equal(t, log.Close(), nil)
	whole := slices.DeleteFunc(tools(t, path), func(tool string) bool { return tool == "?" })
	expect.Equal(t, slices.Sorted(slices.Values(whole)), strings.Fields("a b c d e f first g h other"))
}
