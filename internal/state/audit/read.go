package audit

import (
	"bytes"
	"cmp"
	stdjson "encoding/json"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/segmentio/encoding/json"

	"github.com/mooring/mooring/internal/mcp/protocol"
)

const (
	// blockBytes is how much is read at a time, and maxParsers how many blocks are parsed side by side.
	blockBytes, maxParsers = 256 << 10, 4
	// maxLineBytes leaves room for the arguments of the largest call. A longer line is skipped.
	maxLineBytes = 32 << 20
	// A line longer than maxUncheckedBytes could be nested so deeply that the fast parser would run out of stack.
	maxUncheckedBytes = 16 << 10
)

// An Entry is a line that has been read. Its text shares the memory of its neighbours, so clone what is kept for long.
type Entry struct {
	Line
	// Raw is the line as it was written, without its line break.
	Raw []byte
}

// parse reports false for a line that is torn, is another program's, or is of a later version.
func (e *Entry) parse(raw []byte) bool {
	*e = Entry{Raw: bytes.TrimSpace(raw)}
	if len(raw) > maxUncheckedBytes && !stdjson.Valid(raw) {
		return false
	}
	rest, err := json.Parse(e.Raw, &e.Line, json.ZeroCopy|json.DontMatchCaseInsensitiveStructFields)
	e.Method = cmp.Or(e.Method, protocol.CallTool) // The first release wrote none.
	isKnown := e.Version == callVersion || e.Version == requestVersion
	return err == nil && len(rest) == 0 && isKnown && !e.Time.IsZero() && e.Decision != "" && e.Outcome != ""
}

// A Visit takes each line in turn. The entry itself is reused afterwards. An error ends the reading.
type Visit func(*Entry) error

// A block is some whole lines, which are parsed together.
type block struct {
	data    []byte
	entries []Entry
	skipped int
}

func (b *block) parse() {
	b.entries, b.skipped = b.entries[:0], 0
	for line := range bytes.Lines(b.data) {
		last := len(b.entries)
		if b.entries = slices.Grow(b.entries, 1)[:last+1]; b.entries[last].parse(line) {
			continue
		}
		if b.entries = b.entries[:last]; len(bytes.TrimSpace(line)) > 0 {
			b.skipped++
		}
	}
}

// A scanner reads the lines of one stream, which may still grow.
type scanner struct {
	in io.Reader
	// unended is the start of a line whose end has not come. It is dropped if the line is too long.
	unended   []byte
	isTooLong bool
	skipped   *int
}

// scan visits the whole lines up to the end of the stream.
func (s *scanner) scan(visit Visit) error {
	blocks := make([]block, min(runtime.GOMAXPROCS(0), maxParsers))
	for {
		var parsing sync.WaitGroup
		var err error
		read := 0
		for ; read < len(blocks) && err == nil; read++ {
			blocks[read].data, err = s.readBlock()
			parsing.Go(blocks[read].parse)
		}
		parsing.Wait()
		for _, b := range blocks[:read] {
			if err := s.visitAll(&b, visit); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (s *scanner) visitAll(b *block, visit Visit) error {
	*s.skipped += b.skipped
	for i := range b.entries {
		if err := visit(&b.entries[i]); err != nil {
			return err
		}
	}
	return nil
}

// readBlock returns whole lines, in memory that is never written again.
func (s *scanner) readBlock() ([]byte, error) {
	data := slices.Grow(s.unended, blockBytes)
	n, err := io.ReadFull(s.in, data[len(data):len(data)+blockBytes])
	fresh := data[len(data) : len(data)+n]
	data = data[:len(data)+n]
	lastBreak := bytes.LastIndexByte(fresh, '\n')
	if lastBreak < 0 {
		if s.unended = data; len(data) > maxLineBytes {
			s.unended, s.isTooLong = nil, true
		}
		return nil, err
	}
	end := len(data) - n + lastBreak + 1
	data, s.unended = data[:end], data[end:]
	if s.isTooLong {
		_, data, _ = bytes.Cut(data, []byte("\n"))
		s.isTooLong = false
		*s.skipped++
	}
	return data, err
}

// finish takes the stream's last line, which has no line break and will get none.
func (s *scanner) finish(visit Visit) error {
	last := block{data: s.unended}
	if last.parse(); s.isTooLong {
		last = block{skipped: 1}
	}
	s.unended, s.isTooLong = nil, false
	return s.visitAll(&last, visit)
}
