package redact

import (
	"cmp"
	"iter"
	"sort"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// span is where a secret stands in a text.
type span struct {
	start, end int
	name       string
}

// replace masks each secret, however it is percent-encoded or JSON-escaped.
// Secrets that overlap become one mask.
func (r *Redactor) replace(text string, mask func(name string) string) string {
	return cover(text, r.findAll(text), mask)
}

// cover takes spans in the order of [sorted].
func cover(text string, spans iter.Seq[span], mask func(name string) string) string {
	var out strings.Builder
	done := 0
	for s := range spans {
		if done == 0 {
			out.Grow(len(text))
		}
		if s.start >= done {
			out.WriteString(text[done:s.start])
			out.WriteString(mask(s.name))
		}
		done = max(done, s.end)
	}
	if done == 0 {
		return text
	}
	out.WriteString(text[done:])
	return out.String()
}

func sorted(spans []span) []span {
	if len(spans) > 1 {
		sort.Slice(spans, func(i, j int) bool {
			return cmp.Or(spans[i].start-spans[j].start, spans[j].end-spans[i].end) < 0
		})
	}
	return spans
}

// Contains reports whether a secret stands anywhere in text.
func (r *Redactor) Contains(text []byte) bool {
	for range r.findAll(string(text)) {
		return true
	}
	return false
}

// A matcher appends to spans what it finds in text of the secrets of x.
type matcher func(x *index, spans []span, text string) []span

// window is how much is searched at once, so that memory does not follow the number of secrets in a text.
const window = 256 << 10

// findAll yields spans in the order of [sorted].
func (r *Redactor) findAll(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		for start := 0; start < len(text); {
			rest := text[start:]
			own, searched := len(rest), len(rest)
			if own > window {
				// The next window must not begin between the two characters of an escape.
				own = window + (window-len(strings.TrimRight(rest[:window], `\`)))%2
				searched = min(own+r.longest()*len(`\u0041`), len(rest))
			}
			for _, s := range sorted(r.findWith(rest[:searched], (*index).whole)) {
				if s.start < own && !yield(span{start + s.start, start + s.end, s.name}) {
					return
				}
			}
			start += own
		}
	}
}

// longest returns the length of the longest secret.
func (r *Redactor) longest() (length int) {
	for _, x := range r.searched(nil) {
		length = max(length, int(x.longest.Load()))
	}
	return length
}

func (r *Redactor) findWith(text string, match matcher) (spans []span) {
	if len(text) < minLength {
		return nil
	}
	for _, x := range r.searched(make([]*index, 0, 2)) {
		spans = match(x, spans, text)
		spans = encoding{'%', unescapePercent}.find(x, spans, text, match)
		spans = encoding{'\\', unescapeJSON}.find(x, spans, text, match)
	}
	return spans
}

// An encoding has escapes that start with its marker.
type encoding struct {
	marker byte
	// unescape decodes the escape that starts s, and returns its width, or zero if there is none.
	unescape func(s string) (decoded string, width int)
}

// stride is about how much is decoded between two checkpoints.
const stride = 256

// next decodes one escape, or the plain text before one.
func (e encoding) next(rest string) (decoded string, width int) {
	if rest[0] == e.marker {
		if decoded, width = e.unescape(rest); width > 0 {
			return decoded, width
		}
	}
	plain := rest[:min(len(rest), stride)]
	if i := strings.IndexByte(plain[1:], e.marker); i >= 0 {
		plain = plain[:1+i]
	}
	return plain, len(plain)
}

// A checkpoint ties an offset in a decoded copy to one in the original.
type checkpoint struct{ decoded, original int }

// find searches a decoded copy of text. Encoders differ in what they
// escape and how, so no list of encoded forms would be complete.
func (e encoding) find(x *index, spans []span, text string, match matcher) []span {
	if strings.IndexByte(text, e.marker) < 0 {
		return spans
	}
	checkpoints := []checkpoint{{}}
	var decoded strings.Builder
	decoded.Grow(len(text))
	for at := 0; at < len(text); {
		plain, width := e.next(text[at:])
		decoded.WriteString(plain)
		at += width
		if decoded.Len() >= checkpoints[len(checkpoints)-1].decoded+stride {
			checkpoints = append(checkpoints, checkpoint{decoded.Len(), at})
		}
	}
	original := func(offset int) int {
		at := checkpoints[sort.Search(len(checkpoints), func(i int) bool { return checkpoints[i].decoded > offset })-1]
		for at.original < len(text) {
			plain, width := e.next(text[at.original:])
			if at.decoded+len(plain) > offset {
				break
			}
			at = checkpoint{at.decoded + len(plain), at.original + width}
		}
		return min(at.original+offset-at.decoded, len(text))
	}
	before := len(spans)
	spans = match(x, spans, decoded.String())
	for i := before; i < len(spans); i++ {
		spans[i].start, spans[i].end = original(spans[i].start), original(spans[i].end)
	}
	return spans
}

func unescapePercent(s string) (string, int) {
	if b, ok := hexAt(s, 1, 2); ok {
		return string([]byte{byte(b)}), 3
	}
	return "", 0
}

func unescapeJSON(s string) (string, int) {
	if len(s) < 2 {
		return "", 0
	}
	if i := strings.IndexByte(`"\/bfnrt`, s[1]); i >= 0 {
		return "\"\\/\b\f\n\r\t"[i : i+1], 2
	}
	high, ok := hexAt(s, 2, 4)
	if s[1] != 'u' || !ok {
		return "", 0
	}
	if low, ok := hexAt(s, 8, 4); ok && s[6:8] == `\u` {
		if r := utf16.DecodeRune(high, low); r != utf8.RuneError {
			return string(r), 12
		}
	}
	return string(high), 6
}

func hexAt(s string, at, digits int) (rune, bool) {
	if len(s) < at+digits {
		return 0, false
	}
	n, err := strconv.ParseUint(s[at:at+digits], 16, 16)
	return rune(n), err == nil
}
