package condition

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/text/suggest"
)

// A compiler keeps the first fault that it meets. What it returns after one is not to be run.
type compiler struct {
	// locals names those of a Call, innermost last.
	locals []string
	labels []string
	// patternSize is that of the regexps so far.
	patternSize int
	fault       *Fault
}

func (c *compiler) fail(at hcl.Expression, format string, args ...any) expression {
	c.fault = cmp.Or(c.fault, &Fault{at.Range().Start.Line - 1, fmt.Sprintf(format, args...)})
	return nil
}

func (c *compiler) compile(node hclsyntax.Expression) expression {
	if v, ok := constant(node); ok {
		return func(*Call) (value, error) { return v, nil }
	}
	switch e := node.(type) {
	case *hclsyntax.ParenthesesExpr:
		return c.compile(e.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return c.compile(e.Wrapped)
	case *hclsyntax.TemplateExpr:
		return template(c.each(e.Parts))
	case *hclsyntax.TupleConsExpr:
		return tuple(c.each(e.Exprs))
	case *hclsyntax.ScopeTraversalExpr:
		return c.variable(e)
	case *hclsyntax.RelativeTraversalExpr:
		return c.traverse(e, c.compile(e.Source), e.Traversal)
	case *hclsyntax.IndexExpr:
		return binary(c.compile(e.Collection), c.compile(e.Key), (*Call).index)
	case *hclsyntax.UnaryOpExpr:
		return unaryOperator(e.Op, c.compile(e.Val))
	case *hclsyntax.BinaryOpExpr:
		return binaryOperator(e.Op, c.compile(e.LHS), c.compile(e.RHS))
	case *hclsyntax.ConditionalExpr:
		return conditional(c.compile(e.Condition), c.compile(e.TrueResult), c.compile(e.FalseResult))
	case *hclsyntax.FunctionCallExpr:
		return c.call(e)
	case *hclsyntax.ForExpr:
		return c.loop(e)
	case *hclsyntax.SplatExpr:
		return c.splat(e)
	case *hclsyntax.AnonSymbolExpr:
		return c.local(splatItem)
	}
	return c.fail(node, "this kind of expression cannot be used in a rule")
}

func (c *compiler) each(nodes []hclsyntax.Expression) []expression {
	compiled := make([]expression, len(nodes))
	for i, node := range nodes {
		compiled[i] = c.compile(node)
	}
	return compiled
}

// constant returns the value of a literal, or of a list or an object of them.
func constant(node hclsyntax.Expression) (value, bool) {
	switch e := node.(type) {
	case *hclsyntax.LiteralValueExpr:
		v, err := fromCty(e.Val)
		return v, err == nil
	case *hclsyntax.TemplateExpr:
		var joined strings.Builder
		for _, part := range e.Parts {
			v, ok := constant(part)
			if !ok || v.kind != text {
				return value{}, false
			}
			joined.WriteString(v.text)
		}
		return textOf(joined.String()), true
	case *hclsyntax.TupleConsExpr:
		items := make([]value, len(e.Exprs))
		for i, item := range e.Exprs {
			var ok bool
			if items[i], ok = constant(item); !ok {
				return value{}, false
			}
		}
		return listOf(items), true
	case *hclsyntax.ObjectConsExpr:
		return constantObject(e)
	}
	return value{}, false
}

func constantObject(e *hclsyntax.ObjectConsExpr) (value, bool) {
	m := new(members)
	for _, item := range e.Items {
		key, diagnostics := item.KeyExpr.Value(nil)
		v, ok := constant(item.ValueExpr)
		if diagnostics.HasErrors() || key.IsNull() || key.Type() != cty.String || !ok {
			return value{}, false
		}
		m.fields, m.items = append(m.fields, rawjson.Member{Key: key.AsString()}), append(m.items, v)
	}
	return value{kind: object, members: m}, true
}

func mayBeBoolean(node hclsyntax.Expression) bool {
	switch e := node.(type) {
	case *hclsyntax.ParenthesesExpr:
		return mayBeBoolean(e.Expression)
	case *hclsyntax.LiteralValueExpr:
		return e.Val.Type() == cty.Bool
	case *hclsyntax.BinaryOpExpr:
		return e.Op.Type == cty.Bool
	case *hclsyntax.TemplateExpr, *hclsyntax.TupleConsExpr, *hclsyntax.ObjectConsExpr,
		*hclsyntax.ForExpr, *hclsyntax.SplatExpr:
		return false
	}
	return true
}

func textField(get func(*Call) string) expression {
	return func(c *Call) (value, error) { return textOf(get(c)), nil }
}

// variables has each by its whole name.
var variables = map[string]expression{
	"args": func(c *Call) (_ value, err error) {
		if c.LacksArguments {
			return value{}, c.abort(NoArguments)
		} else if c.args.kind == unread {
			c.args, err = c.read(c.Arguments, true)
		}
		return c.args, err
	},
	"seen": func(c *Call) (value, error) {
		if c.seen.kind == unread {
			c.seen = textsOf(c.Seen)
		}
		return c.seen, nil
	},
	"tool.name":        textField(func(c *Call) string { return c.Tool }),
	"tool.remote_name": textField(func(c *Call) string { return c.RemoteTool }),
	"tool.server":      textField(func(c *Call) string { return c.Server }),
	"tool.annotations": func(c *Call) (value, error) { return c.read(c.Annotations, false) },
	"caller.name":      textField(func(c *Call) string { return c.Caller }),
	"caller.client":    textField(func(c *Call) string { return c.Client }),
	"caller.subject":   textField(func(c *Call) string { return c.Subject }),
	"caller.project":   textField(func(c *Call) string { return c.Project }),
	"caller.claims": func(c *Call) (value, error) {
		if c.lacksClaims {
			return value{}, c.abort(noClaims)
		}
		return c.read(c.Claims, false)
	},
}

func (c *compiler) variable(e *hclsyntax.ScopeTraversalExpr) expression {
	name, rest := e.Traversal.RootName(), e.Traversal[1:]
	if slices.Contains(c.locals, name) {
		return c.traverse(e, c.local(name), rest)
	}
	if variables[name] == nil && len(rest) > 0 {
		if attribute, ok := rest[0].(hcl.TraverseAttr); ok && (name == "tool" || name == "caller") {
			name, rest = name+"."+attribute.Name, rest[1:]
		}
	}
	if variables[name] == nil {
		known := slices.Sorted(maps.Keys(variables))
		return c.fail(e, "%v; a rule sees %s", suggest.Unknown("name", name, known), strings.Join(known, ", "))
	}
	return c.traverse(e, variables[name], rest)
}

func (c *compiler) local(name string) expression {
	i := len(c.locals) - 1
	for c.locals[i] != name {
		i--
	}
	return func(c *Call) (value, error) { return c.locals[i], nil }
}

func (c *compiler) traverse(at hcl.Expression, from expression, steps hcl.Traversal) expression {
	if len(steps) == 0 {
		return from
	}
	keys := make([]value, len(steps))
	for i, step := range steps {
		var err error
		switch step := step.(type) {
		case hcl.TraverseAttr:
			keys[i] = textOf(step.Name)
		case hcl.TraverseIndex:
			if keys[i], err = fromCty(step.Key); err != nil {
				return c.fail(at, "%v", err)
			}
		}
	}
	return func(c *Call) (value, error) {
		v, err := from(c)
		for i := 0; i < len(keys) && err == nil; i++ {
			if keys[i].kind == text && v.kind == object {
				v, err = c.field(v, keys[i].text)
			} else {
				v, err = c.index(v, keys[i])
			}
		}
		return v, err
	}
}
