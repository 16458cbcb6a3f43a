package audit

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mooring/mooring/internal/state/folders"
)

// maxOwed is how many bytes of lines may wait before those of calls that were not sent are
// dropped. The others are few, since no call is sent while a line is owed.
const maxOwed = 1 << 20

// A Log is the file that an audit block names. It may be written from many goroutines and processes. It opens its
// file for each batch of lines, so the file can be rotated at any time. A line that cannot be written is
// owed, and is tried again each second.
type Log struct {
	path    string
	journal *journal
	failed  atomic.Pointer[error]

	// writing keeps one batch from taking another, which the system has yet to finish, for a torn line.
	writing sync.Mutex
	// retrying is held by the one who writes what is owed. No call waits for it.
	retrying sync.Mutex

	mu sync.Mutex
	// open, if set, is the batch that a line joins.
	open      *batch
	owed      []owedLine
	owedBytes int
	retry     *time.Timer
	closed    bool
}

type owedLine struct {
	data []byte
	// torn is how many of its bytes reached the file.
	torn int
}

// New returns the log at a path. It notes its calls in flight in a state folder, unless that is "". Close it.
func New(path, stateDir string) *Log {
	l := &Log{path: path, journal: new(journal)}
	if stateDir != "" {
		l.journal.dir = filepath.Join(stateDir, "in-flight", folders.NameFor(path))
	}
	return l
}

// Check creates the file if need be, for its owner only, and fails if no line could be written.
// It adds the lines that killed processes have left.
func (l *Log) Check() error {
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return fmt.Errorf("audit: %w", err)
	}
	_, err := appendLine(l.path, nil, 0)
	if err = errors.Join(err, checkRoom(filepath.Dir(l.path))); err != nil {
		return err
	}
	return adoptOrphans(l.journal.dir, func(lines []byte) error {
		_, err := appendLine(l.path, withoutKnown(lines, l.path), 0)
		return err
	})
}

// Begin notes the line that a call is to have if this process is killed before [Log.Write].
func (l *Log) Begin(line *Line) Flight { return l.journal.begin(line) }

// Write appends a line, now or later, in place of its flight. It returns the error with which the log
// stops taking lines.
func (l *Log) Write(line *Line, flight Flight) error {
	defer flight.End()
	var b *batch
	var first bool
	withEncoded(line, func(encoded []byte) { b, first = l.join(encoded, line.Outcome != NotSent) })
	if !first {
		<-b.done
		return nil
	}
	defer close(b.done)
	l.gather(b)
	return l.writeOrOwe(b.data, b.sent)
}

func (l *Log) writeOrOwe(data []byte, sent bool) (err error) {
	torn := 0
	if l.failed.Load() == nil {
		l.writing.Lock()
		torn, err = appendLine(l.path, data, 0)
		l.writing.Unlock()
		if err == nil {
			return nil
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for line := range bytes.Lines(data) {
		if torn < len(line) && (sent || l.owedBytes < maxOwed) {
			l.owed, l.owedBytes = append(l.owed, owedLine{line, torn}), l.owedBytes+len(line)
		}
		torn = max(torn-len(line), 0)
	}
	if err != nil {
		l.failed.Store(&err)
	}
	if l.retry == nil && !l.closed {
		l.retry = time.AfterFunc(time.Second, l.writeOwedOrWait)
	}
	return err
}

// Err tries the lines that are owed, and says why some still are.
func (l *Log) Err() error {
	if l.failed.Load() != nil && l.retrying.TryLock() {
		defer l.retrying.Unlock()
		l.writeOwed()
	}
	if err := l.failed.Load(); err != nil {
		return *err
	}
	return nil
}

func (l *Log) writeOwedOrWait() {
	l.retrying.Lock()
	defer l.retrying.Unlock()
	l.writeOwed()
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.owed) == 0 || l.closed {
		l.retry = nil
	} else {
		l.retry.Reset(time.Second)
	}
}

// writeOwed is called with l.retrying held. It puts first a line that it can complete.
func (l *Log) writeOwed() {
	l.mu.Lock()
	lines := l.owed
	l.owed = nil
	l.mu.Unlock()
	sort.SliceStable(lines, func(i, j int) bool { return lines[i].torn > lines[j].torn })
	var err error
	written := 0
	for len(lines) > 0 {
		if lines[0].torn, err = appendLine(l.path, lines[0].data, lines[0].torn); err != nil {
			break
		}
		written, lines = written+len(lines[0].data), lines[1:]
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.owed, l.owedBytes = append(lines, l.owed...), l.owedBytes-written
	if err != nil {
		l.failed.Store(&err)
	} else if len(l.owed) == 0 {
		l.failed.Store(nil)
	}
}

// Close tries the lines that are owed once more, and returns those that are lost.
func (l *Log) Close() (lost []string) {
	l.retrying.Lock()
	defer l.retrying.Unlock()
	l.writeOwed()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.journal.close()
	if l.retry != nil {
		l.retry.Stop()
	}
	for _, line := range l.owed {
		lost = append(lost, string(bytes.TrimSpace(line.data)))
	}
	return lost
}
