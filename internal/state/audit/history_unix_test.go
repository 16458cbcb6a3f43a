//go:build unix

package audit_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/mooring/mooring/internal/state/audit"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
)

// The test binary is one of these other processes if its first argument says so. A state folder follows.
const writerFlag, hangerFlag = "-write-history", "-hang-in-flight"

func TestMain(m *testing.M) {
	switch args := slices.Concat(os.Args[1:], []string{""}); args[0] {
	case writerFlag:
		count, _ := strconv.Atoi(args[3])
		writeMany(args[1], args[2], count)
	case hangerFlag:
		hangInFlight(args[1])
	default:
		m.Run()
	}
}

func lineOf(id string) *audit.Line {
	return &audit.Line{Time: time.Now(), ID: id, Method: "tools/call", Tool: "t", Decision: "allowed", Outcome: "ok"}
}

func folderIn(state string) audit.Folder { return audit.FolderFor(state, "/mooring.hcl") }

// writeMany waits for its standard input to end, so that all writers begin together. Its lines have 2 KiB.
func writeMany(state, name string, count int) {
	_, _ = io.ReadAll(os.Stdin)
	// Each history takes no more than may wait for the disk, and has written that when it is closed.
	for numbers := range slices.Chunk(make([]struct{}, count), 500) {
		h := audit.NewHistory(folderIn(state), func(err error) { panic(err) })
		for range numbers {
			line := lineOf(fmt.Sprint(name, " ", count))
			line.Target, count = strings.Repeat("x", 1900), count-1
			h.Write(line, h.Begin(line))
		}
		h.Close()
	}
}

// hangInFlight has one call in flight, and has finished two. The lock of the folder is the test's.
func hangInFlight(state string) {
	h, log := audit.NewHistory(folderIn(state), func(error) {}), audit.New(filepath.Join(state, "audit.jsonl"), state)
	for _, id := range []string{"first", "flying", "second"} {
		line := lineOf(id)
		line.Outcome = audit.Unknown
		inHistory, inLog := h.Begin(line), log.Begin(line)
		if line.Outcome = audit.OK; id != "flying" {
			h.Write(line, inHistory)
			_ = log.Write(line, inLog)
		}
	}
	fmt.Println("ready")
	_, _ = io.ReadAll(os.Stdin)
}

// calls returns the id and the outcome of each line.
func calls(t *testing.T, r *audit.Reader) (all []string) {
	t.Helper()
	defer r.Close()
	expect.OK(t, r.All(func(e *audit.Entry) error {
		all = append(all, e.ID+" "+string(e.Outcome))
		return nil
	}))
	return all
}

func writeAtOnce(t *testing.T, state string, processes, linesOfEach int) {
	gate, open, err := os.Pipe()
	expect.OK(t, err)
	defer gate.Close()
	var writers []*exec.Cmd
	for i := range processes {
		cmd := exec.Command(os.Args[0], writerFlag, state, fmt.Sprint("p", i), fmt.Sprint(linesOfEach))
		cmd.Stdin, cmd.Stderr = gate, os.Stderr
		expect.OK(t, cmd.Start())
		writers = append(writers, cmd)
	}
	expect.OK(t, open.Close())
	for _, cmd := range writers {
		expect.OK(t, cmd.Wait())
	}
}

func TestTwentyProcessesLoseNoLineAndTheHistoryKeepsToItsSize(t *testing.T) {
	state := t.TempDir()
	writeAtOnce(t, state, 20, 500) // That fills five segments.
	reader := folderIn(state).Reader()
	got := slices.Sorted(slices.Values(calls(t, reader)))
	expect.Equal(t, []int{len(got), len(slices.Compact(got)), reader.Skipped}, []int{10_000, 10_000, 0})

	writeAtOnce(t, state, 20, 2000)
	reader, last := folderIn(state).Reader(), map[string]int{}
	for _, call := range calls(t, reader) { // Each process counts down, and only its oldest lines may be gone.
		var name string
		var number int
		expect.Value(fmt.Sscan(call, &name, &number))(t)
		if before, seen := last[name]; seen && number != before-1 {
			t.Fatalf("line %d of %s follows line %d", number, name, before)
		}
		last[name] = number
	}
	for name, number := range last {
		expect.Equal(t, fmt.Sprint(name, " ", number), name+" 1")
	}
	size := int64(0)
	for _, file := range expect.Value(os.ReadDir(folderIn(state).Dir))(t) {
		info := expect.Value(file.Info())(t)
		size += info.Size()
		expect.Equal(t, info.Mode().Perm(), 0o600)
	}
	if size > audit.MaxHistoryBytes || size < audit.MaxHistoryBytes*9/10 || reader.Skipped > 0 {
		t.Errorf("the history has %d bytes, and %d torn lines", size, reader.Skipped)
	}
}

func TestAProcessThatIsKilledLosesNoLineAndLeavesItsFlightAsUnknown(t *testing.T) {
	state := t.TempDir()
	folder := folderIn(state)
	expect.OK(t, os.MkdirAll(folder.Dir, 0o700))
	stuck := flock.New(filepath.Join(folder.Dir, "lock"))
	expect.OK(t, stuck.Lock())
	cmd := exec.Command(os.Args[0], hangerFlag, state)
	expect.Value(cmd.StdinPipe())(t)
	out := expect.Value(cmd.StdoutPipe())(t)
	expect.OK(t, cmd.Start())
	expect.Value(bufio.NewReader(out).ReadString('\n'))(t)

	expect.Equal(t, calls(t, folder.Reader()), []string{"first ok", "second ok"})
	expect.OK(t, cmd.Process.Kill())
	_ = cmd.Wait()
	expect.OK(t, stuck.Close())
	for range 2 {
		expect.Equal(t, calls(t, folder.Reader()), []string{"first ok", "flying unknown", "second ok"})
		log := audit.New(filepath.Join(state, "audit.jsonl"), state)
		expect.OK(t, log.Check())
		log.Close()
		inLog := calls(t, expect.Value(audit.OpenFile(filepath.Join(state, "audit.jsonl")))(t))
		expect.Equal(t, inLog, []string{"first ok", "second ok", "flying unknown"})
	}
	expect.Equal(t, expect.Value(filepath.Glob(filepath.Join(folder.Dir, "*.journal")))(t), nil)
}

func TestAFullDiskHoldsUpNoCallAndItsLinesComeLater(t *testing.T) {
	folder, warnings := folderIn(t.TempDir()), make(chan error, 10)
	segment := filepath.Join(folder.Dir, "00000001.jsonl")
	expect.OK(t, os.MkdirAll(folder.Dir, 0o700))
	expect.Written(t, segment, strings.Repeat("\n", 3<<20))
	lift := leaveRoom(t, segment, 40)
	h := audit.NewHistory(folder, func(err error) { warnings <- err })
	h.Write(lineOf("cut"), audit.Flight{})
	failure := await.Next(t, warnings)
	h.Write(lineOf("behind"), audit.Flight{})
	meanwhile := calls(t, folder.Reader())
	lift()
	h.Close()
	expect.Error(t, failure, syscall.EFBIG)
	expect.Equal(t, meanwhile, []string{"cut ok", "behind ok"})
	reader := folder.Reader()
	expect.Equal(t, calls(t, reader), []string{"cut ok", "behind ok"})
	expect.Equal(t, reader.Skipped, 1)
}

func TestWhatWaitsForAStuckDiskIsBoundedAndCounted(t *testing.T) {
	folder, warnings := folderIn(t.TempDir()), make(chan error, 10)
	expect.OK(t, os.MkdirAll(folder.Dir, 0o700))
	stuck := flock.New(filepath.Join(folder.Dir, "lock"))
	expect.OK(t, stuck.Lock())
	h := audit.NewHistory(folder, func(err error) { warnings <- err })
	const total = 10_000
	for i := range total {
		line := lineOf(fmt.Sprint(i))
		line.Target = strings.Repeat("x", 2000)
		h.Write(line, h.Begin(line))
	}
	expect.OK(t, stuck.Close())
	h.Close()
	dropped := total - len(calls(t, folder.Reader()))
	for range len(warnings) {
		var count int
		expect.Value(fmt.Sscanf((<-warnings).Error(), "the lines of %d calls were dropped", &count))(t)
		dropped -= count
		expect.Equal(t, count > 0, true)
	}
	expect.Equal(t, dropped, 0)
}

func TestAJournalThatIsCutShortFailsNoCall(t *testing.T) {
	folder := folderIn(t.TempDir())
	h := audit.NewHistory(folder, func(err error) { t.Error(err) })
	flight := h.Begin(lineOf("a"))
	expect.OK(t, os.Truncate(expect.Value(filepath.Glob(filepath.Join(folder.Dir, "*.journal")))(t)[0], 0))
	h.Write(lineOf("a"), flight)
	h.Close()
	expect.Equal(t, calls(t, folder.Reader()), []string{"a ok"})
}

func TestAFollowerGetsEachLineOnceAcrossSegments(t *testing.T) {
	folder := folderIn(t.TempDir())
	h, reader := audit.NewHistory(folder, func(err error) { t.Error(err) }), folder.Reader()
	defer reader.Close()
	seen := map[string]int{}
	follow := func() {
		expect.OK(t, reader.Next(func(e *audit.Entry) error {
			seen[e.ID]++
			return nil
		}))
	}
	for i := range 1200 {
		line := lineOf(fmt.Sprint(i))
		line.Target = strings.Repeat("x", 3800)
		if h.Write(line, audit.Flight{}); i%100 == 0 {
			follow()
			expect.Equal(t, len(seen), i+1)
		}
		if i == 600 { // No more may wait for the disk.
			h.Close()
			h = audit.NewHistory(folder, func(err error) { t.Error(err) })
		}
	}
	h.Close()
	follow()
	for i := range 1200 {
		expect.Equal(t, seen[fmt.Sprint(i)], 1)
	}
}

func BenchmarkACallInTheHistory(b *testing.B) {
	h := audit.NewHistory(folderIn(b.TempDir()), func(error) {})
	defer h.Close()
	line := lineOf("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	line.Caller, line.Client, line.Server, line.RemoteTool, line.DurationMS = "http", "bench", "s", "echo", 0.123
	for b.Loop() {
		h.Write(line, h.Begin(line))
	}
}
