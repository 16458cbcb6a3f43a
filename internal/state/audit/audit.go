// Package audit appends one JSON line per call to a file.
package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/text/printable"
)

// The line of a tool's call is of version 1. That of any other request has no Tool, and is of version 2.
const callVersion, requestVersion = 1, 2

// Line is one call. Its text is already redacted.
type Line struct {
	Version    int             `json:"version"`
	Time       time.Time       `json:"time"`
	ID         string          `json:"id"`
	Caller     string          `json:"caller"`
	Subject    string          `json:"subject,omitempty"`
	Project    string          `json:"project,omitempty"`
	Client     string          `json:"client,omitempty"`
	Server     string          `json:"server"`
	Method     string          `json:"method"`
	Target     string          `json:"target,omitempty"`
	Tool       string          `json:"tool"`
	RemoteTool string          `json:"remote_tool"`
	Decision   string          `json:"decision"`
	Rule       string          `json:"rule,omitempty"`
	DurationMS float64         `json:"duration_ms"`
	Outcome    string          `json:"outcome"`
	Error      string          `json:"error,omitempty"`
	Arguments  json.RawMessage `json:"arguments,omitempty"`
}

// maxOwed is how many bytes of lines may wait before those of calls that were not sent are
// dropped. The others are few, since no call is sent while a line is owed.
const maxOwed = 1 << 20

// A Log may be written from many goroutines and processes. It opens its file for
// each batch of lines, so the file can be rotated at any time. A line that cannot be written is
// owed, and is tried again each second.
type Log struct {
	path   string
	failed atomic.Pointer[error]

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

// New returns the log at a path. Close it.
func New(path string) *Log { return &Log{path: path} }

// Check creates the file if need be, for its owner only, and fails if no line could be written.
func (l *Log) Check() error {
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return fmt.Errorf("audit: %w", err)
	}
	_, err := appendLine(l.path, nil, 0)
	return errors.Join(err, checkRoom(filepath.Dir(l.path)))
}

// Write appends a line, now or later. It returns the error with which the log stops taking lines.
func (l *Log) Write(line Line, sent bool) error {
	line.Version = callVersion
	if line.Method != protocol.CallTool {
		line.Version = requestVersion
	}
	encoded, err := rawjson.Marshal(line)
	if err != nil {
		return err
	}
	b, first := l.join(printable.JSON(string(encoded)), sent)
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
		if torn, err = appendLine(l.path, data, 0); err == nil {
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
	if l.retry != nil {
		l.retry.Stop()
	}
	for _, line := range l.owed {
		lost = append(lost, string(bytes.TrimSpace(line.data)))
	}
	return lost
}
