package edit

import (
	"cmp"
	"slices"
	"strings"
)

// A span is a stretch of a text, from the offset start up to the offset end.
type span struct{ start, end int }

// without removes spans in one pass. They may overlap, and be in any order.
func (t text) without(spans []span) text {
	splices := make([]splice, len(spans))
	for i, s := range spans {
		splices[i].span = s
	}
	return t.spliced(splices)
}

// A splice puts a text in the place of a span.
type splice struct {
	span span
	with text
}

// spliced applies splices in one pass. They may be in any order.
func (t text) spliced(splices []splice) text {
	var result strings.Builder
	done := 0
	byStart := func(a, b splice) int { return cmp.Compare(a.span.start, b.span.start) }
	for _, s := range slices.SortedStableFunc(slices.Values(splices), byStart) {
		result.WriteString(string(t[done:max(done, s.span.start)]) + string(s.with))
		done = max(done, s.span.end)
	}
	return text(result.String()) + t[done:]
}

// withoutLines removes spans of whole lines. A text that had no final line end is left without one.
func (t text) withoutLines(spans ...span) text { return t.without(spans).endingLike(t) }

// endingLike takes away the final line end, if the original had none.
func (t text) endingLike(original text) text {
	if !original.endsLine() && t.endsLine() {
		return text(strings.TrimSuffix(strings.TrimSuffix(string(t), "\n"), "\r"))
	}
	return t
}

// block returns the span of whole lines, with a blank line before them if a blank line or the end follows.
func (t text) block(start, end int) span {
	if start > 0 && t[t.lineStart(start-1):start].isBlank() && t[end:t.nextLine(end)].isBlank() {
		start = t.lineStart(start - 1)
	}
	return span{start, end}
}
