package edit

import (
	"bytes"
	"strings"
)

const byteOrderMark = "\ufeff"

// A text is a file's, after any byte order mark.
type text string

func textOf(content []byte) (_ text, mark string) {
	rest, marked := bytes.CutPrefix(content, []byte(byteOrderMark))
	if marked {
		mark = byteOrderMark
	}
	return text(rest), mark
}

// lines returns s with the line ends of t.
func (t text) lines(s string) text { return t.lineEnd().apply(s) }

// A lineEnd is LF or CRLF.
type lineEnd string

func (t text) lineEnd() lineEnd {
	if strings.Contains(string(t), "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (end lineEnd) apply(s string) text {
	return text(strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\n", string(end)))
}

func (t text) insert(at int, s string) text { return t[:at] + t.lines(s) + t[at:] }

func (t text) lineStart(at int) int { return strings.LastIndexByte(string(t[:at]), '\n') + 1 }

// nextLine returns the start of the line after that of an offset, or the end.
func (t text) nextLine(at int) int {
	if i := strings.IndexByte(string(t[at:]), '\n'); i >= 0 {
		return at + i + 1
	}
	return len(t)
}

func (t text) isBlank() bool { return strings.TrimSpace(string(t)) == "" }

func (t text) endsLine() bool { return t == "" || t[len(t)-1] == '\n' }

// indentation returns that of the line of an offset.
func (t text) indentation(at int) string {
	line := string(t[t.lineStart(at):])
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// beforeComments moves an end back over the lines that are blank or begin with #, which belong to what follows.
func (t text) beforeComments(start, end int) int {
	for end > start {
		last := t.lineStart(end - 1)
		if line := strings.TrimSpace(string(t[last:end])); line != "" && line[0] != '#' {
			break
		}
		end = last
	}
	return end
}

// appendBlock adds whole lines after a blank one. [text.cutBlock] undoes it.
func (t text) appendBlock(block string) text {
	switch {
	case t == "":
	case t.endsLine():
		block = "\n" + block
	default:
		block = "\n\n" + strings.TrimRight(block, "\r\n")
	}
	return t.insert(len(t), block)
}

// cutBlock removes whole lines, and a blank one before them.
func (t text) cutBlock(start, end int) text { return t.withoutLines(t.block(start, end)) }

// reindent swaps one indentation for another on each line that has it, and ends the last line.
func reindent(block, from, to string) string {
	var b strings.Builder
	for line := range strings.Lines(strings.TrimRight(block, "\r\n") + "\n") {
		if rest, ok := strings.CutPrefix(line, from); ok && !text(line).isBlank() {
			line = to + rest
		}
		b.WriteString(line)
	}
	return b.String()
}
