// Package ssestream reads server-sent events in bounded memory.
package ssestream

import (
	"bytes"
	"io"
	"strconv"
	"time"

	"github.com/mooring/mooring/sdk"
	"github.com/mooring/mooring/sdk/lines"
)

const (
	// fieldRoom lets a line hold a field's name, or a long id, whatever the limit.
	fieldRoom  = 4 << 10
	blockBytes = 64 << 10
)

// An Event is one dispatched event. The caller owns Data.
type Event struct {
	// Type is "message" unless the server named another.
	Type string
	Data []byte
}

// IsMessage reports whether the event carries a JSON-RPC message.
func (e Event) IsMessage() bool { return e.Type == "message" && len(bytes.TrimSpace(e.Data)) > 0 }

// A Cursor is what a client needs in order to resume a stream.
type Cursor struct {
	// LastID is the id of the last complete event that had one.
	LastID string
	// Retry is the delay that the server asked for, or zero.
	Retry time.Duration
}

// A Reader reads one stream.
type Reader struct {
	// Cursor is kept up to date by Next. Set it first when resuming.
	Cursor Cursor

	paced   *lines.Paced // what lines reads from
	lines   *lines.Reader
	limit   int
	started bool
}

// NewReader returns a Reader for events of up to limit bytes of data.
func NewReader(src io.Reader, limit int) *Reader {
	paced := lines.NewPaced(src, limit+fieldRoom)
	r := &Reader{paced: paced, lines: lines.NewReader(paced, limit+fieldRoom), limit: limit}
	r.lines.CR = true
	return r
}

// Next returns the next event that has a data field. For one over the limit it
// returns an [sdk.OversizeError], and may be called again. An event that the end
// of the stream interrupts is dropped.
func (r *Reader) Next() (Event, error) {
	event, data, id := Event{Type: "message"}, payload{limit: r.limit}, r.Cursor.LastID
	for {
		line, err := r.lines.Next()
		if err != nil {
			return Event{}, err
		}
		if !r.started {
			r.started = true
			line.Text = bytes.TrimPrefix(line.Text, []byte("\uFEFF"))
		}
		if len(line.Text) == 0 {
			r.Cursor.LastID = id
			switch {
			case data.oversize != nil:
				return Event{}, data.oversize
			case data.present:
				event.Data = data.join()
				if event.IsMessage() {
					r.paced.FoundMessage()
				}
				return event, nil
			}
			event.Type = "message"
			continue
		}
		name, value, _ := bytes.Cut(line.Text, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(name) {
		case "data":
			data.add(value, line.Tail)
		case "event":
			if event.Type = "message"; len(value) > 0 && string(value) != "message" {
				event.Type = string(value)
			}
		case "id":
			if !line.Cut() && bytes.IndexByte(value, 0) < 0 {
				id = string(value)
			}
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				r.Cursor.Retry = time.Duration(ms) * time.Millisecond
			}
		}
	}
}

// A payload joins the data fields of one event. Short ones are gathered in blocks, so
// that many cost no more than a few long ones.
type payload struct {
	limit, size int
	present     bool
	blocks      [][]byte
	short       []byte // what follows blocks
	oversize    *sdk.OversizeError
}

// add takes ownership of one field's value. tail is its true end, if it was cut.
func (p *payload) add(value, tail []byte) {
	if p.present {
		p.append([]byte("\n"))
	}
	p.present = true
	p.append(value)
	if tail == nil && p.size <= p.limit {
		return
	}
	data := p.join()
	if p.oversize == nil {
		p.oversize = &sdk.OversizeError{Head: bytes.Clone(data[:min(len(data), lines.TailBytes)])}
	}
	if tail == nil {
		tail = bytes.Clone(lines.Tail(data))
	}
	p.oversize.Tail = tail
	p.blocks, p.size = [][]byte{tail}, p.limit+1
}

func (p *payload) append(part []byte) {
	p.size += len(part)
	if len(p.blocks) == 0 || len(part) >= blockBytes {
		p.endBlock()
		p.blocks = append(p.blocks, part)
		return
	}
	p.short = append(p.short, part...)
	if len(p.short) >= blockBytes {
		p.endBlock()
	}
}

func (p *payload) endBlock() {
	if len(p.short) > 0 {
		p.blocks = append(p.blocks, bytes.Clone(p.short))
		p.short = p.short[:0]
	}
}

func (p *payload) join() []byte {
	p.endBlock()
	if len(p.blocks) == 1 {
		return p.blocks[0]
	}
	return bytes.Join(p.blocks, nil)
}
