// Package markup makes HTML of text from a server or a model, for a page on which a person judges that text.
//
// The text stays text. Prose reads in its own direction, and a path in the order of its parts. A character that would
// deceive is spelt out inside a mark element. Give the element around the result "white-space: pre-wrap".
package markup

import (
	"html/template"
	"strings"
	"unicode"

	"github.com/mooring/mooring/plugins/internal/display"
)

// Lines returns text with its lines and tabs, each line in the direction of most of its words.
func Lines(text string) template.HTML {
	var b strings.Builder
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if !strings.ContainsFunc(text, display.IsRightToLeft) {
		for line := range strings.Lines(text) {
			withoutBreak := strings.TrimSuffix(line, "\n")
			writeCells(&b, withoutBreak)
			b.WriteString(line[len(withoutBreak):])
		}
		return template.HTML(b.String())
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		b.WriteString(`<div dir="` + directionOf(line) + `">`)
		writeLine(&b, line)
		b.WriteString("</div>")
	}
	return template.HTML(b.String())
}

// Line returns text that stands inside a line of the page, and cannot reorder what is around it.
func Line(text string) template.HTML {
	var b strings.Builder
	b.WriteString(`<bdi dir="` + directionOf(text) + `">`)
	writeLine(&b, text)
	b.WriteString("</bdi>")
	return template.HTML(b.String())
}

// HasHidden reports whether text has characters that a control of a form would not show.
func HasHidden(text string) bool { return strings.Contains(string(Lines(text)), escapeTag) }

func directionOf(line string) string {
	if startsAsPath(line) {
		return "ltr"
	}
	balance, first := 0, 0
	for word := range strings.FieldsSeq(line) {
		weight := 0
		switch {
		case isPath(word):
		case strings.ContainsFunc(word, display.IsRightToLeft):
			weight = 1
		case strings.ContainsFunc(word, unicode.IsLetter):
			weight = -1
		}
		if balance += weight; first == 0 {
			first = weight
		}
	}
	// Prose in Hebrew or Arabic often has many English words, and English prose seldom starts with a word of those.
	if balance > 0 || first > 0 {
		return "rtl"
	}
	return "ltr"
}

const separators = `/\`

// startsAsPath reports whether a whole line is a path or an address, whose parts may have spaces.
func startsAsPath(line string) bool {
	at := strings.IndexAny(line, separators)
	if at < 0 || strings.HasPrefix(line, "// ") || strings.HasPrefix(line, "/* ") {
		return false
	}
	root := line[:at]
	return strings.Trim(root, "~.") == "" || strings.HasSuffix(root, ":") && !strings.Contains(root, " ") ||
		!strings.Contains(line, " ")
}

// isPath takes a word of prose, in which one slash between two words means "or".
func isPath(word string) bool {
	at := strings.IndexAny(word, separators)
	if at < 0 {
		return false
	}
	return at == 0 || strings.ContainsAny(strings.TrimRight(word[at+1:], "."), separators+".")
}

func writeLine(b *strings.Builder, line string) {
	switch {
	case !strings.ContainsFunc(line, display.IsRightToLeft):
		writeCells(b, line)
	case startsAsPath(line):
		writePath(b, line)
	default:
		writeProse(b, line)
	}
}

func writeProse(b *strings.Builder, line string) {
	start, at := 0, 0
	for word := range strings.SplitSeq(line, " ") {
		if isPath(word) {
			writeCells(b, line[start:at])
			writePath(b, word)
			start = at + len(word)
		}
		at += len(word) + 1
	}
	writeCells(b, line[start:])
}

// writePath isolates each part, so that the parts stay in their order from left to right.
func writePath(b *strings.Builder, path string) {
	b.WriteString(`<bdi dir="ltr">`)
	for path != "" {
		end := strings.IndexAny(path+"/", separators)
		b.WriteString(`<bdi dir="ltr">`)
		writeCells(b, path[:end])
		b.WriteString("</bdi>")
		next := min(end+1, len(path))
		writeText(b, path[end:next])
		path = path[next:]
	}
	b.WriteString("</bdi>")
}

// writeCells keeps tabs.
func writeCells(b *strings.Builder, text string) {
	for i, cell := range strings.Split(text, "\t") {
		if i > 0 {
			b.WriteByte('\t')
		}
		writeText(b, cell)
	}
}

const escapeTag = `<mark dir="ltr" title="A hidden character">`

// writeText is the one way by which foreign text is written. It marks each escape, which so differs from the same
// text typed.
func writeText(b *strings.Builder, text string) {
	for _, span := range display.Spans(text) {
		if span.IsEscape {
			b.WriteString(escapeTag + span.Text + "</mark>")
		} else {
			b.WriteString(template.HTMLEscapeString(span.Text))
		}
	}
}
