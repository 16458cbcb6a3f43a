package lines

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/mooring/mooring/sdk"
)

const (
	// maxGuesses bounds the search for a frame in a line of noise.
	maxGuesses = 8
	// loggedTail is what [sdk.Link.Log] needs of the end of a long line.
	loggedTail = 32 << 10
)

// splitFrame divides a line of stdout into stray text and a frame. Either may
// be missing. Whether a frame is really JSON-RPC is for the host to find.
func splitFrame(line Line) (noise, frame []byte) {
	text := bytes.TrimSpace(line.Text)
	switch {
	case len(text) == 0:
		return nil, nil
	case text[0] == '{':
		return nil, text
	}
	if i := indexAfterBanner(text, line.Cut()); i > 0 {
		return text[:i], text[i:]
	}
	if text[0] == '[' {
		return nil, text
	}
	return line.Text, nil
}

// indexAfterBanner finds a frame that follows text printed with no newline. It
// passes over requests, which are more likely to be a debug line's copy of ours.
func indexAfterBanner(text []byte, cut bool) int {
	if cut {
		return bytes.Index(text, []byte(`{"jsonrpc"`))
	}
	if text[len(text)-1] != '}' || !bytes.Contains(text, []byte(`"jsonrpc"`)) {
		return -1
	}
	for start, guesses := 0, 0; guesses < maxGuesses; start, guesses = start+1, guesses+1 {
		i := bytes.IndexByte(text[start:], '{')
		if i < 0 {
			break
		}
		start += i
		var envelope struct {
			JSONRPC string          `json:"jsonrpc"`
			Method  string          `json:"method"`
			ID      json.RawMessage `json:"id"`
		}
		if json.Unmarshal(text[start:], &envelope) != nil {
			continue
		}
		if envelope.JSONRPC == "2.0" && (envelope.Method == "" || envelope.ID == nil) {
			return start
		}
		break
	}
	return -1
}

// oversize describes a frame that is too long. tail is its true end, if it was cut.
func oversize(frame, tail []byte) error {
	if tail == nil {
		tail = frame
	}
	head := frame[:min(len(frame), TailBytes)]
	return &sdk.OversizeError{Head: bytes.Clone(head), Tail: bytes.Clone(Tail(tail))}
}

// logLine returns text, or both ends of a long one. tail is its true end, if it was cut.
func logLine(text, tail []byte) string {
	if tail == nil && len(text) > HeadBytes {
		tail = text[len(text)-loggedTail:]
	}
	if tail != nil {
		text = slices.Concat(text[:min(len(text), HeadBytes)], []byte("…"), tail)
	}
	return string(bytes.TrimRight(text, " \t\r"))
}
