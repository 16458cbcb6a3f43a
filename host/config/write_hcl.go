package config

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/text/unicode/norm"

	"github.com/mooring/mooring/host/config/internal/ascii"
	"github.com/mooring/mooring/host/config/internal/ref"
)

// An hclWriter writes HCL without indentation, which the formatter adds.
type hclWriter struct {
	out bytes.Buffer
	// at and server say what is being written, for problems.
	at       Pos
	server   string
	problems Problems

	// describes means that the text is for a person, and need not be a valid config.
	describes bool
	// annotate, if set, returns the comment for the key at a path. A block has no value.
	annotate func(path, value string) string
	// written, if set, reports whether a block's key is to be written even with its default.
	written func(path string) bool
	// inside has the headers of the blocks that are open.
	inside []string
}

func (w *hclWriter) pathOf(key string) string { return strings.Join(append(w.inside, key), "/") }

// hasWritten goes by the path below the outermost block, whose label may be spelt in more than one way.
func (w *hclWriter) hasWritten(key string) bool {
	return w.written != nil && len(w.inside) > 0 && w.written(strings.TrimPrefix(w.pathOf(key), w.inside[0]))
}

// comment returns what follows the first line of a key.
func (w *hclWriter) comment(key, value string) string {
	if w.annotate == nil {
		return ""
	}
	if text := w.annotate(w.pathOf(key), value); text != "" {
		return " # " + text
	}
	return ""
}

func (w *hclWriter) fail(format string, args ...any) {
	w.problems = append(w.problems, problem(w.at, w.server, format, args...))
}

// block writes a block, and reports whether it has anything in it.
func (w *hclWriter) block(header string, body func()) (filled bool) {
	if w.out.Len() > 0 && !bytes.HasSuffix(w.out.Bytes(), []byte("{\n")) {
		w.out.WriteByte('\n')
	}
	w.out.WriteString(header + " {\n")
	start := w.out.Len()
	w.inside = append(w.inside, header)
	body()
	w.inside = w.inside[:len(w.inside)-1]
	if filled = w.out.Len() > start; filled {
		w.out.WriteString("}\n")
	} else {
		w.out.Truncate(start - 1)
		w.out.WriteString("}" + w.comment(header, "") + "\n")
	}
	return filled
}

// optionalBlock writes a block unless it is empty.
func (w *hclWriter) optionalBlock(header string, body func()) {
	if start := w.out.Len(); !w.block(header, body) {
		w.out.Truncate(start)
	}
}

func (w *hclWriter) set(key, expression string) {
	if !hclsyntax.ValidIdentifier(key) {
		w.fail("HCL cannot have a setting named %.60q", key)
	}
	first, rest, hasMore := strings.Cut(expression, "\n")
	w.out.WriteString(key + " = " + first + w.comment(key, expression) + "\n")
	if hasMore {
		w.out.WriteString(rest + "\n")
	}
}

// list leaves out an empty list.
func (w *hclWriter) list(key string, items []string) {
	if len(items) > 0 {
		w.set(key, listText(items))
	}
}

const longestOneLiner = 80

func listText(items []string) string {
	if line := strings.Join(items, ", "); len(line) <= longestOneLiner && !strings.Contains(line, "\n") {
		return "[" + line + "]"
	}
	return "[\n" + strings.Join(items, ",\n") + ",\n]"
}

func (w *hclWriter) object(keys []string, expression func(key string) string) string {
	pairs := each(keys, func(key string) string {
		if isWord(key) {
			return key + " = " + expression(key)
		}
		return w.quote(key) + " = " + expression(key)
	})
	if len(pairs) <= 1 {
		return "{ " + strings.Join(pairs, "") + " }"
	}
	return "{\n" + strings.Join(pairs, "\n") + "\n}"
}

// isWord reports whether s can stand without quotes as a key or a variable.
func isWord(s string) bool {
	isKeyword := slices.Contains([]string{"for", "true", "false", "null"}, s)
	return ascii.MadeOf(s, "-_") && hclsyntax.ValidIdentifier(s) && !isKeyword
}

func (w *hclWriter) template(parts []ref.Part) string {
	pieces := each(parts, w.part)
	for i := 1; i < len(pieces); i++ {
		// Before a reference, a bare $ would escape it, and a bare % hides it from the scanner.
		if before, ok := strings.CutSuffix(pieces[i-1], "$"); ok {
			pieces[i-1] = before + `\u0024`
		} else if before, ok := strings.CutSuffix(pieces[i-1], "%"); ok {
			pieces[i-1] = before + `\u0025`
		}
	}
	return `"` + strings.Join(pieces, "") + `"`
}

func (w *hclWriter) part(p ref.Part) string {
	switch {
	case p.Kind == ref.Text:
		if !norm.NFC.IsNormalString(p.Text) {
			w.fail("a value has an accent written as a character of its own, which HCL would merge with its letter")
		}
		return w.escape(p.Text)
	case p.Kind == ref.File:
		return "${file(" + w.quote(p.Text) + ")}"
	case p.Kind == ref.Secret && p.Store == ref.DefaultStore:
		return "${secret(" + w.quote(p.Text) + ")}"
	case p.Kind == ref.Secret:
		return "${secret(" + w.quote(p.Store) + ", " + w.quote(p.Text) + ")}"
	case p.Kind == ref.Personal:
		return "${personal(" + w.quote(p.Text) + ")}"
	case p.Kind != ref.Variable:
		return p.String()
	case p.HasDefault:
		return "${env(" + w.quote(p.Text) + ", " + w.quote(p.Default) + ")}"
	case isWord(p.Text):
		return "${" + p.Text + "}"
	}
	return "${env(" + w.quote(p.Text) + ")}"
}

func (w *hclWriter) quote(s string) string { return w.template([]ref.Part{{Text: s}}) }

// label quotes the name of a block, which HCL keeps exactly as written.
func (w *hclWriter) label(s string) string { return `"` + w.escape(s) + `"` }

// escape returns s as the inside of a string.
func (w *hclWriter) escape(s string) string {
	if !utf8.ValidString(s) {
		w.fail("a value is not UTF-8, which HCL requires")
	}
	var b strings.Builder
	for i, r := range s {
		rest := s[min(i+1, len(s)):]
		isSigil := r == '$' || r == '%'
		beforeSigil := strings.HasPrefix(rest, "$") || strings.HasPrefix(rest, "%")
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case r == '\n':
			b.WriteString(`\n`)
		case isSigil && strings.HasPrefix(rest, "{"):
			b.WriteString(string(r) + string(r))
		case isSigil && beforeSigil, !unicode.IsPrint(r) && r <= 0xffff:
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
