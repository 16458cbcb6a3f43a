// Package condition evaluates the when of a rule: an HCL expression about one call.
//
// HCL parses it, and go-cty supplies most functions. The evaluation is this package's own, because
// HCL's has no bound on its cost, converts all arguments to read one, and normalises their text,
// so that it would judge other bytes than are sent.
package condition

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const (
	maxSourceBytes = 16 << 10
	// maxCost bounds one evaluation. A unit is some nanoseconds' work.
	maxCost = 1 << 24
	// What it costs to take one step, and to hold one element of a list or an object.
	stepCost, elementCost = 8, 32
)

// A Call is what conditions are about. It is for one goroutine, and keeps what they have read of it.
type Call struct {
	// Arguments is a JSON object in which no key repeats. Annotations and Claims are objects, or empty.
	Arguments                        []byte
	Tool, RemoteTool, Server         string
	Caller, Client, Subject, Project string
	Annotations, Claims              []byte
	Seen                             []string
	// ReadsResource means that the request is for a resource, whose URI no server takes for a path.
	ReadsResource bool
	// These are for a past call. LacksArguments means that they were not recorded. KnowsClaim, if set, tells the
	// claims that were.
	LacksArguments bool
	KnowsClaim     func(name string) bool

	args, seen value
	// These last for one evaluation. fatal is a failure that try and can do not catch.
	locals      []value
	spent       int
	fatal       error
	lacksClaims bool
}

// HasReadArguments reports whether any condition so far has looked at them.
func (c *Call) HasReadArguments() bool { return c.args.kind != unread }

// An Unrecorded is the failure of a condition that reads what is not known of a past call.
type Unrecorded string

// What may be unrecorded.
const (
	NoArguments Unrecorded = "arguments, which were not recorded"
	noClaims    Unrecorded = "claims that were not recorded"
)

func (u Unrecorded) Error() string { return string(u) }

// ErrLetterCase means that the arguments have a key which differs only in letter case from one that was read.
var ErrLetterCase = errors.New("some servers would take one for the other")

var errTooCostly = errors.New("the arguments are too large for it")

// A Condition may be evaluated by many goroutines at once.
type Condition struct {
	root expression
	// Labels are those that it looks for by name in seen.
	Labels []string
	// ReadsSeen is set if it uses seen in any way.
	ReadsSeen bool
	// PatternSize is that of its regexps, as package regexpsize counts.
	PatternSize int
	claims      Claims
}

// An expression is a compiled part of a condition.
type expression func(*Call) (value, error)

// A Fault is a mistake in a condition.
type Fault struct {
	// Line counts from the condition's first, which is 0.
	Line    int
	Message string
}

func (f *Fault) Error() string { return f.Message }

// Compile checks all that can be known without a call. Its error is a [*Fault].
func Compile(source string) (*Condition, error) {
	if len(source) > maxSourceBytes {
		return nil, &Fault{Message: fmt.Sprintf("it is longer than the limit of %d KiB", maxSourceBytes>>10)}
	}
	parsed, diagnostics := hclsyntax.ParseExpression([]byte(source+"\n"), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil, &Fault{min(diagnostics[0].Subject.Start.Line-1, strings.Count(source, "\n")), diagnostics[0].Detail}
	}
	c := new(compiler)
	root := c.compile(parsed)
	if !mayBeBoolean(parsed) {
		c.fail(parsed, `it must be true or false, and is written without quotes, as in: args.mode == "write"`)
	}
	if c.fault != nil {
		return nil, c.fault
	}
	slices.Sort(c.labels)
	readsSeen := slices.ContainsFunc(parsed.Variables(), func(t hcl.Traversal) bool { return t.RootName() == "seen" })
	return &Condition{root, slices.Compact(c.labels), readsSeen, c.patternSize, claimsIn(parsed)}, nil
}

// Holds evaluates the condition. Its errors may name a key, and quote no value.
func (c *Condition) Holds(call *Call) (bool, error) {
	call.locals, call.spent, call.fatal = call.locals[:0], 0, nil
	call.lacksClaims = call.KnowsClaim != nil && !c.claims.areAmong(call.KnowsClaim)
	result, err := call.boolean(c.root)
	if call.fatal != nil {
		return false, call.fatal
	}
	return result, err
}

func (c *Call) spend(cost int) error {
	if c.spent += cost; c.spent > maxCost && c.fatal == nil {
		c.fatal = errTooCostly
	}
	return c.fatal
}

// abort makes a failure one that try and can do not catch. It is for what a server may read otherwise than a rule does.
func (c *Call) abort(err error) error {
	c.fatal = cmp.Or(c.fatal, err)
	return err
}

func (c *Call) evaluate(e expression) (value, error) {
	if err := c.spend(stepCost); err != nil {
		return value{}, err
	}
	return e(c)
}

func (c *Call) boolean(e expression) (bool, error) {
	v, err := c.evaluate(e)
	if err == nil && v.kind != boolean {
		err = v.isNot(boolean)
	}
	return v.truth, err
}
