package display

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Span is text that may be shown as it is, or else the escape for one character that would deceive.
type Span struct {
	Text     string
	IsEscape bool
}

// Spans splits a line at each character that would be invisible, would reorder its neighbours or would act on
// a terminal, and at each byte that is not UTF-8. It keeps the invisible characters that a language or an emoji
// needs, where it needs them.
func Spans(line string) (spans []Span) {
	hasRightToLeft := strings.ContainsFunc(line, IsRightToLeft)
	before, start := ' ', 0
	for at := 0; at < len(line); {
		r, size := utf8.DecodeRuneInString(line[at:])
		isInvalid := r == utf8.RuneError && size == 1
		switch {
		case r == wavingFlag:
			size += len(flagTags(line[at+size:]))
		case isInvalid, !isVisible(r) && !isNeeded(before, r, line[at+size:], hasRightToLeft):
			if start < at {
				spans = append(spans, Span{Text: line[start:at]})
			}
			spans, start = append(spans, Span{escapeOf(line[at : at+size]), true}), at+size
			r = 0 // What is escaped makes nothing after it needed.
		}
		before, at = r, at+size
	}
	if start < len(line) {
		spans = append(spans, Span{Text: line[start:]})
	}
	return spans
}

// Escape returns a line for a terminal, with the escapes of [Spans]. It doubles the backslashes of
// text that was typed in the form of an escape, so that the two differ.
func Escape(line string) string {
	var b strings.Builder
	spans := Spans(line)
	for i, s := range spans {
		if s.IsEscape {
			b.WriteString(s.Text)
		} else {
			writeTyped(&b, s.Text, i < len(spans)-1)
		}
	}
	return b.String()
}

// EscapeJSON is [Escape] for a line of JSON, in which a typed backslash is doubled already.
func EscapeJSON(line string) string {
	var b strings.Builder
	for _, s := range Spans(line) {
		b.WriteString(s.Text)
	}
	return b.String()
}

func writeTyped(b *strings.Builder, text string, escapeFollows bool) {
	for {
		at := strings.IndexByte(text, '\\')
		if at < 0 {
			b.WriteString(text)
			return
		}
		rest := strings.TrimLeft(text[at:], `\`)
		b.WriteString(text[:len(text)-len(rest)])
		if looksLikeEscape(rest) || rest == "" && escapeFollows {
			b.WriteString(text[at : len(text)-len(rest)])
		}
		text = rest
	}
}

// looksLikeEscape takes the text after a backslash.
func looksLikeEscape(text string) bool {
	return len(text) >= 3 && strings.ContainsAny(text[:1], "uUx") && strings.Trim(text[1:3], "0123456789abcdef") == ""
}

func escapeOf(character string) string {
	switch r, size := utf8.DecodeRuneInString(character); {
	case r == utf8.RuneError && size == 1:
		return fmt.Sprintf(`\x%02x`, character[0])
	case r > 0xffff:
		return fmt.Sprintf(`\U%08x`, r)
	default:
		return fmt.Sprintf(`\u%04x`, r)
	}
}

// isVisible reports whether r prints as something that a person can see.
func isVisible(r rune) bool {
	if !unicode.IsPrint(r) {
		return false
	}
	return r < utf8.RuneSelf || !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
