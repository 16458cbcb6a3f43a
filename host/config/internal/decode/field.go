package decode

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mooring/mooring/host/config/internal/paths"
	"github.com/mooring/mooring/host/config/internal/ref"
	"github.com/mooring/mooring/host/config/internal/tree"
	"github.com/mooring/mooring/internal/text/suggest"
)

// A Field is one value of a file, which may be missing. Its methods read it as
// some type. Where they cannot, they report why and return the default.
type Field struct {
	Report *Report
	// Key is as the file has it, and Name is what messages call the field.
	Key, Name string
	Labels    []string
	At        Pos
	// Node is nil if the field is missing.
	Node *tree.Node
	// Syntax is that of the references in the field's strings.
	Syntax ref.Syntax
}

// Child returns one of the fields of f.
func (f Field) Child(c tree.Field) Field {
	f.Key, f.Name, f.Labels, f.At, f.Node = c.Key, c.Key, c.Labels, f.Report.Pos(c.At), c.Value
	// A slip such as {token:abc} or {TOKEN=abc} makes a key of a credential.
	if end := strings.IndexAny(c.Key, ":="); end >= 0 {
		f.Name = c.Key[:end+1] + "..."
	}
	f.Name = strings.Trim(fmt.Sprintf("%.60q", f.Name), `"`)
	return f
}

// In returns f with its references in another syntax.
func (f Field) In(syntax ref.Syntax) Field {
	f.Syntax = syntax
	return f
}

// IsSet reports whether f is there, and not null.
func (f Field) IsSet() bool { return f.Node != nil && f.Node.Kind != tree.Null }

// Is reports whether f is there, and of one of the kinds.
func (f Field) Is(kinds ...tree.Kind) bool {
	return f.Node != nil && slices.Contains(kinds, f.Node.Kind)
}

// Fail reports an error that starts with the name of f.
func (f Field) Fail(format string, args ...any) {
	f.Report.Fail(f.At, "%s: %s", f.Name, fmt.Sprintf(format, args...))
}

// Warn reports a warning at the position of f.
func (f Field) Warn(format string, args ...any) { f.Report.Warn(f.At, format, args...) }

// Expect reports whether f is of one of the kinds, and fails if it is of another.
func (f Field) Expect(what string, kinds ...tree.Kind) bool {
	switch {
	case !f.IsSet():
	case f.Is(kinds...):
		return true
	case f.Is(tree.Invalid):
		f.Fail("%s", f.Node.Text)
	default:
		f.Fail("expected %s", what)
	}
	return false
}

// Value reads text with references. A number or boolean keeps its spelling.
func (f Field) Value() ref.Value {
	if !f.Expect("text", tree.String, tree.Template, tree.Number, tree.Bool) {
		return nil
	}
	if f.Is(tree.Template) {
		parts := slices.Clone(f.Node.Parts)
		for i, p := range parts {
			if p.Kind == ref.File {
				parts[i].Text = f.anchored(p.Text)
			}
		}
		return parts
	}
	parts, err := f.Syntax.Parse(f.Node.Text)
	if err != nil {
		f.Fail("%v", err)
	}
	return parts
}

// Text reads text that must be known when the file is read.
func (f Field) Text() string { return f.literal(f.Value()) }

func (f Field) literal(v ref.Value) string {
	text, ok := v.Literal()
	if !ok {
		f.Fail("a reference cannot be used here; write the value itself")
	}
	return text
}

// Path reads text in which a leading reference to the home folder stands for ~.
func (f Field) Path() string { return f.path(f.Value()) }

// ProjectPath is [Field.Path] for a path that may start with [ref.ProjectFolder].
func (f Field) ProjectPath() string {
	v := f.Value()
	if !v.IsZero() && v[0].Kind == ref.Project {
		return ref.ProjectFolder + f.literal(v[1:])
	}
	return f.path(v)
}

func (f Field) path(v ref.Value) string {
	if !v.IsZero() && (v[0].Kind == ref.Home || v[0] == ref.Part{Kind: ref.Variable, Text: "HOME"}) {
		v = v[1:].WithPrefix(ref.Part{Text: "~"})
	}
	return f.anchored(f.literal(v))
}

// anchored applies [Report.Dir].
func (f Field) anchored(path string) string {
	if f.Report.Dir == "" {
		return path
	}
	return paths.Anchor(f.Report.Dir, path)
}

// Scalar reads text for a closer look, and reports whether there is any.
func (f Field) Scalar() (string, bool) {
	before := len(f.Report.Errors)
	text := strings.TrimSpace(f.Text())
	return text, f.IsSet() && len(f.Report.Errors) == before
}

// OneOf reads one of the choices, in any spelling. The first is the default.
func (f Field) OneOf(choices ...string) string {
	text, ok := f.Scalar()
	for _, choice := range choices {
		if !ok || suggest.Squash(text) == suggest.Squash(choice) {
			return choice
		}
	}
	f.Fail("expected one of %s", strings.Join(choices, ", "))
	return choices[0]
}

// Bool reads true or false, in any of the spellings of [ParseBool].
func (f Field) Bool(otherwise bool) bool {
	text, ok := f.Scalar()
	if !ok {
		return otherwise
	}
	b, ok := ParseBool(text)
	if !ok {
		f.Fail("expected true or false")
		return otherwise
	}
	return b
}

// ParseBool takes true, yes, on and 1, and their opposites, in any letter case.
func ParseBool(s string) (value, ok bool) {
	switch strings.ToLower(s) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	}
	return false, false
}

func (f Field) number(what string, lowest, highest float64) float64 {
	text, ok := f.Scalar()
	if !ok {
		return 0
	}
	n, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if err != nil || math.IsNaN(n) || n < lowest || n > highest {
		f.Fail("expected %s from %.0f to %.0f", what, lowest, highest)
		return 0
	}
	return n
}

// Integer reads a whole number in a range.
func (f Field) Integer(lowest, highest int) int {
	n := f.number("a whole number", float64(lowest), float64(highest))
	if n != math.Trunc(n) {
		f.Fail("expected a whole number")
	}
	return int(n)
}

// Count reads a positive whole number.
func (f Field) Count() int { return f.Integer(1, math.MaxInt32) }

// span reads a number of units of time. Zero is the same as missing.
func (f Field) span(unit time.Duration, units string) time.Duration {
	n := f.number("a number of "+units, 0, math.MaxUint32)
	return time.Duration(math.Round(n * float64(unit)))
}

// Seconds reads a number of seconds.
func (f Field) Seconds() time.Duration { return f.span(time.Second, "seconds") }

// Milliseconds reads a number of milliseconds.
func (f Field) Milliseconds() time.Duration { return f.span(time.Millisecond, "milliseconds") }

// Duration reads a positive duration with its unit.
func (f Field) Duration() time.Duration {
	text, ok := f.Scalar()
	if !ok {
		return 0
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		f.Fail(`expected a duration above zero with its unit, such as "30s" or "2m"`)
		return 0
	}
	return d
}
