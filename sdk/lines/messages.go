package lines

import "io"

// Messages reads what a server prints: a JSON-RPC message on each line, among whatever else it has to say.
// It is paced, and is for one goroutine.
type Messages struct {
	paced *Paced
	lines *Reader
	limit int
	log   func(line string)
}

// NewMessages takes the fields of an [sdk.Link]. log gets what is no message, and may be nil.
func NewMessages(src io.Reader, maxMessageBytes int, log func(line string)) *Messages {
	paced := NewPaced(src, maxMessageBytes)
	return &Messages{paced, newLogReader(paced, maxMessageBytes), maxMessageBytes, log}
}

// Next returns the next message, which the caller then owns. After an [sdk.OversizeError] there is more to read.
// Any other error is that of the source.
func (m *Messages) Next() ([]byte, error) {
	for {
		line, err := m.lines.Next()
		noise, frame := splitFrame(line)
		if frame == nil {
			logTo(m.log, noise, line.Tail)
		} else {
			logTo(m.log, noise, nil)
		}
		switch {
		case frame == nil && err == nil:
		case frame == nil:
			return nil, err
		case line.Cut() || len(frame) > m.limit:
			return nil, oversize(frame, line.Tail)
		default:
			m.paced.FoundMessage()
			return frame, nil
		}
	}
}

// Log passes each line of a server's stderr to log, in the form that [sdk.Link.Log] wants, until the source ends.
func Log(src io.Reader, log func(line string)) {
	for r := newLogReader(NewPaced(src, 0), 0); ; {
		line, err := r.Next()
		if logTo(log, line.Text, line.Tail); err != nil {
			return
		}
	}
}

func newLogReader(src io.Reader, limit int) *Reader {
	r := NewReader(src, max(limit, HeadBytes))
	r.TailBytes = loggedTail
	return r
}

func logTo(log func(string), text, tail []byte) {
	if line := logLine(text, tail); line != "" && log != nil {
		log(line)
	}
}
