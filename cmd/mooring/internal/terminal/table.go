package terminal

import (
	"io"
	"strings"
	"unicode"

	"github.com/segmentio/encoding/ascii"
	"golang.org/x/text/width"
)

// Cell is one line of text in a table.
type Cell struct {
	Text  string
	Style Style
}

// Row returns cells without a style.
func Row(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// Table prints rows in aligned columns. On a terminal the last column is cut to
// fit, and the others stay whole, since they hold names that a person will copy.
func (o *Output) Table(headings []string, rows [][]Cell) {
	const gap = 2
	head := Row(headings...)
	for i := range head {
		head[i].Style = Bold
	}
	rows = append([][]Cell{head}, rows...)
	last := len(headings) - 1
	widths, left := make([]int, last), o.width()
	for i := range widths {
		for _, row := range rows {
			widths[i] = max(widths[i], Columns(row[i].Text)+gap)
		}
		left -= widths[i]
	}
	if o.width() > 0 {
		left = max(left, 1)
	}
	var out strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, w := range widths {
			line.WriteString(o.Paint(row[i].Style, row[i].Text) + strings.Repeat(" ", w-Columns(row[i].Text)))
		}
		line.WriteString(o.Paint(row[last].Style, fit(row[last].Text, left)))
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	_, _ = io.WriteString(o, out.String())
}

// fit cuts text to limit columns, unless limit is not positive.
func fit(text string, limit int) string {
	if limit <= 0 || Columns(text) <= limit {
		return text
	}
	used := 0
	for i, r := range text {
		used += runeColumns(r)
		if used >= limit {
			return text[:i] + "…"
		}
	}
	return text
}

// Columns returns how many a text takes on a terminal.
func Columns(text string) (n int) {
	if ascii.ValidPrintString(text) {
		return len(text)
	}
	for _, r := range text {
		n += runeColumns(r)
	}
	return n
}

func runeColumns(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
		return 2
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	}
	return 1
}

// Wrap indents a text, and on a terminal breaks it between words to fit.
func (o *Output) Wrap(indent, text string) string {
	var out strings.Builder
	out.WriteString(indent)
	limit, used := o.width()-len(indent), 0
	for word := range strings.FieldsSeq(text) {
		switch {
		case used == 0:
		case limit > 0 && used+1+Columns(word) > limit:
			out.WriteString("\n" + indent)
			used = 0
		default:
			out.WriteByte(' ')
			used++
		}
		out.WriteString(word)
		used += Columns(word)
	}
	return out.String()
}
