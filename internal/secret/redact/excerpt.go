package redact

import (
	"slices"

	"github.com/mooring/mooring/internal/text/printable"
)

const (
	// EndBytes is how much of each end of a long text [Redactor.Excerpt] reads.
	// Whoever has to shorten a text earlier keeps at least that.
	EndBytes = 32 << 10
	// cutMargin is dropped beside a cut once the secrets are masked, since it may
	// hold a part of one.
	cutMargin = 24 << 10

	// minStart is the shortest start of a secret that is masked, and brokenEscape the
	// most that a cut can leave of an escape that follows it.
	minStart     = 4
	brokenEscape = len(`\ud83d\ude0`)
)

// Ends returns all that [Redactor.Excerpt] would read of a text. It is not redacted.
func Ends[T string | []byte](text T) string {
	if len(text) <= 2*EndBytes {
		return string(text)
	}
	return string(text[:EndBytes]) + "…" + string(text[len(text)-EndBytes:])
}

// Excerpt folds a text of any length into a line of at most limit characters, with no
// secret nor part of one. If that is too few, it shows the start and the end.
func (r *Redactor) Excerpt(text string, limit int) string {
	if len(text) > limit {
		text = r.longString(text)
	} else {
		text = r.String(text)
	}
	line := []rune(printable.Line(text, len(text)))
	if len(line) <= limit {
		return string(line)
	}
	half := (limit - 1) / 2
	return string(line[:half]) + "…" + string(line[len(line)-half:])
}

// longString is String for a text that may have been cut off, and whose middle need not be shown.
func (r *Redactor) longString(text string) string {
	if len(text) <= 2*EndBytes {
		return r.cutOffString(text)
	}
	start := r.String(text[:EndBytes])
	end := r.cutOffString(text[len(text)-EndBytes:])
	return start[:max(len(start)-cutMargin, 0)] + " … " + end[min(cutMargin, len(end)):]
}

// cutOffString is String, and also masks the start of a secret at the end of text.
func (r *Redactor) cutOffString(text string) string {
	spans := slices.AppendSeq(r.findWith(text, (*index).startAtEnd), r.findAll(text))
	return printable.Text(URL(cover(text, slices.Values(sorted(spans)), masked)))
}

// startAtEnd is a [matcher] for a secret that the end of text interrupts, perhaps within an escape.
func (x *index) startAtEnd(spans []span, text string) []span {
	for end := max(len(text)-brokenEscape, 0); end <= len(text); end++ {
		if end < len(text) && text[end] != '%' && text[end] != '\\' {
			continue
		}
		for start := max(end-int(x.longest.Load()), 0); start+minStart <= end; start++ {
			if x.begins(text[start:end]) {
				spans = append(spans, span{start: start, end: len(text)})
				break
			}
		}
	}
	return spans
}
