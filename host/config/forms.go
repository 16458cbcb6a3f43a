package config

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/config/internal/paths"
	"github.com/mooring/mooring/host/config/internal/tree"
)

// A form says how a value of the model is read from a file, and how it is written in HCL.
// A form that only one key has stands beside the type of that key's block.
type form[T any] struct {
	// read returns the zero value for a missing field. It reports a bad value through the field.
	read func(decode.Field) T
	// write returns an HCL expression.
	write func(*converter, T) string
	// check, if set, refuses what a program can put into the model but read never returns.
	check func(T) faults
}

func (f form[T]) writeEach(x *converter, items []T) []string {
	return each(items, func(item T) string { return f.write(x, item) })
}

// These forms are for text without references.
var (
	asText = form[string]{read: decode.Field.Text, write: (*converter).quote}

	asTrimmedText = form[string]{
		read:  func(f decode.Field) string { return strings.TrimSpace(f.Text()) },
		write: (*converter).quote,
	}
	asHex = form[string]{
		read:  func(f decode.Field) string { return strings.ToLower(asTrimmedText.read(f)) },
		write: (*converter).quote,
	}
	asPath = form[string]{
		read:  decode.Field.Path,
		write: func(x *converter, path string) string { return x.quote(x.path(path)) },
	}
	// asProjectPath is for a path that may start with ${project()}.
	asProjectPath = form[string]{read: decode.Field.ProjectPath, write: (*converter).projectPath}

	// asProtocol reads "auto" as the default.
	asProtocol = form[string]{
		read: func(f decode.Field) string {
			if revision := f.Text(); revision != "auto" {
				return revision
			}
			return ""
		},
		write: (*converter).quote,
	}
)

// These forms are for text with references. They differ in what a conversion changes: a path
// is made independent of the file's folder, and a literal credential becomes a reference.
var (
	asValue     = valueForm(func(_ *converter, v Value) Value { return v })
	asPathValue = anchoring(valueForm((*converter).pathValue), func(Value) bool { return true })
	asURL       = valueForm(func(x *converter, v Value) Value { return x.vault.url(v) })

	asCommand = anchoring(valueForm(func(x *converter, command Value) Value {
		if !paths.IsBareName(command.parts) {
			command = x.pathValue(command)
		}
		return x.vault.named("command", command)
	}), func(command Value) bool { return !paths.IsBareName(command.parts) })
)

// anchoring returns a form that applies [decode.Report.Dir] to the values that are paths.
func anchoring(as form[Value], isPath func(Value) bool) form[Value] {
	read := as.read
	as.read = func(f decode.Field) Value {
		v := read(f)
		if f.Report.Dir != "" && !v.IsZero() && isPath(v) {
			v.parts = paths.AnchorValue(f.Report.Dir, v.parts)
		}
		return v
	}
	return as
}

// asCredential is for a value that is a credential if its name, or its own shape, says so.
func asCredential(name string) form[Value] {
	return valueForm(func(x *converter, v Value) Value { return x.vault.named(name, v) })
}

func valueForm(convert func(*converter, Value) Value) form[Value] {
	return form[Value]{
		read:  readValue,
		write: func(x *converter, v Value) string { return x.reference(convert(x, v)) },
	}
}

func readValue(f decode.Field) Value {
	v := Value{parts: f.Value()}
	if f.Is(tree.Template) {
		v.inlined = credentialsAmong(f.Node.Inlined)
	}
	return v
}

// These forms are for switches.
var (
	// asOptIn is for a key that defaults to false.
	asOptIn = form[bool]{
		read:  func(f decode.Field) bool { return f.Bool(false) },
		write: func(_ *converter, on bool) string { return strconv.FormatBool(on) },
	}
	// asOptOut is for a key that defaults to true. Its field holds the opposite, so that the zero value is the default.
	asOptOut = form[bool]{
		read:  func(f decode.Field) bool { return !f.Bool(true) },
		write: func(_ *converter, off bool) string { return strconv.FormatBool(!off) },
	}
	// asBoolIfSet is for a key whose absence is a third choice.
	asBoolIfSet = form[*bool]{
		read: func(f decode.Field) *bool {
			if !f.IsSet() {
				return nil
			}
			return new(f.Bool(false))
		},
		write: func(_ *converter, on *bool) string { return strconv.FormatBool(*on) },
	}
	// asBlockSwitch is for the key "enabled" of a block that turns something on just by being there.
	asBlockSwitch = form[*bool]{
		read:  func(f decode.Field) *bool { return new(f.Bool(true)) },
		write: asBoolIfSet.write,
	}
)

// These forms are for one word out of a few.
var (
	asScope    = choiceForm[Scope](scopeNames())
	asApproval = choiceForm[Approval]([]string{"never", "writes", "always"})
)

// choiceForm is for a type whose values are indexes into words.
func choiceForm[T ~int](words []string) form[T] {
	return form[T]{
		read: func(f decode.Field) T { return T(slices.Index(words, f.OneOf(words...))) },
		write: func(x *converter, choice T) string {
			if choice < 0 || int(choice) >= len(words) {
				return x.quote("invalid")
			}
			return x.quote(words[choice])
		},
	}
}

// asEither is for a choice between two words that the model keeps as a boolean. The first word is the default.
func asEither(ifFalse, ifTrue string) form[bool] {
	return form[bool]{
		read: func(f decode.Field) bool { return f.OneOf(ifFalse, ifTrue) == ifTrue },
		write: func(x *converter, chosen bool) string {
			if chosen {
				return x.quote(ifTrue)
			}
			return x.quote(ifFalse)
		},
	}
}

// These forms are for numbers and durations.
var (
	asCount = form[int]{read: decode.Field.Count, write: func(_ *converter, n int) string { return strconv.Itoa(n) }}
	asLimit = notNegative(asCount, "a limit cannot be negative")

	// asLimitOrNone is for a limit that may be 0. The model keeps that as -1, since its zero is the default.
	asLimitOrNone = form[int]{
		read: func(f decode.Field) int {
			if !f.IsSet() {
				return 0
			}
			return cmp.Or(f.Integer(0, math.MaxInt32), -1)
		},
		write: func(_ *converter, n int) string { return strconv.Itoa(max(n, 0)) },
	}
	asPort = form[uint16]{
		read:  func(f decode.Field) uint16 { return uint16(f.Integer(1, math.MaxUint16)) },
		write: func(_ *converter, port uint16) string { return strconv.Itoa(int(port)) },
	}

	asDuration = form[time.Duration]{
		read: decode.Field.Duration,
		write: func(_ *converter, d time.Duration) string {
			return `"` + strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String()) + `"`
		},
	}
	asTimeout = notNegative(asDuration, "a timeout cannot be negative")
)

func notNegative[T int | time.Duration](f form[T], message string) form[T] {
	f.check = func(n T) faults { return faultIf(n < 0, "%s", message) }
	return f
}
