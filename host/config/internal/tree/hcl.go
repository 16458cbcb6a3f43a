package tree

import (
	"cmp"
	"errors"
	"sort"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/mooring/mooring/host/config/internal/ref"
)

// HCL parses src without evaluating anything. A block becomes a field that
// holds a map.
func HCL(src []byte) (*Node, []Fault) {
	if faults := checkHCLLimits(src); faults != nil {
		return nil, faults
	}
	file, diagnostics := hclsyntax.ParseConfig(src, "", hcl.InitialPos)
	body, ok := file.Body.(*hclsyntax.Body)
	if !ok || diagnostics.HasErrors() {
		return nil, hclFaults(diagnostics)
	}
	return hclSource(src).body(body), nil
}

func hclFaults(diagnostics hcl.Diagnostics) []Fault {
	var faults []Fault
	for _, d := range diagnostics {
		var at At
		if d.Subject != nil {
			at = start(*d.Subject)
		}
		// What follows the first fault on a line is usually its echo.
		if len(faults) > 0 && faults[len(faults)-1].Line == at.Line {
			continue
		}
		detail, _, _ := strings.Cut(d.Detail, "\n")
		switch d.Summary {
		case "Invalid escape sequence":
			detail = `write a backslash as \\`
		case "Extra characters after interpolation expression":
			detail = referenceForms
		case "Attribute redefined":
			detail, _, _ = strings.Cut(detail, " at :")
		}
		faults = append(faults, Fault{at, strings.ToLower(d.Summary) + ": " + detail})
		// An open quote turns the rest of the file into strings.
		if d.Summary == "Invalid multi-line string" {
			break
		}
	}
	return faults
}

const referenceForms = `a reference is ${VAR}, ${env("VAR", "default")}, ${file("path")} or ${secret("key")}; ` +
	`write $${ for a literal ${`

func start(r hcl.Range) At { return At{r.Start.Line, r.Start.Column} }

type hclSource []byte

func (src hclSource) body(body *hclsyntax.Body) *Node {
	n := &Node{At: start(body.SrcRange), Kind: Map}
	for name, a := range body.Attributes {
		value := src.value(a.Expr)
		value.Source = a.Expr.Range().SliceBytes(src)
		n.Fields = append(n.Fields, Field{At: start(a.NameRange), Key: name, Value: value})
	}
	for _, b := range body.Blocks {
		block := Field{At: start(b.TypeRange), Key: b.Type, Labels: b.Labels, Value: src.body(b.Body)}
		n.Fields = append(n.Fields, block)
	}
	sort.Slice(n.Fields, func(i, j int) bool {
		a, b := n.Fields[i], n.Fields[j]
		return cmp.Or(a.Line-b.Line, a.Column-b.Column) < 0
	})
	return n
}

func (src hclSource) value(expr hclsyntax.Expression) *Node {
	n := &Node{At: start(expr.Range()), Kind: Invalid, Text: "expressions are not supported; put text in double quotes"}
	spelled := func(kind Kind) { n.Kind, n.Text = kind, string(expr.Range().SliceBytes(src)) }
	switch e := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		switch e.Val.Type() {
		case cty.Number:
			spelled(Number)
		case cty.Bool:
			spelled(Bool)
		default:
			spelled(Null)
		}
	case *hclsyntax.UnaryOpExpr:
		if e.Op == hclsyntax.OpNegate && src.value(e.Val).Kind == Number {
			spelled(Number)
		}
	case *hclsyntax.TupleConsExpr:
		n.Kind, n.Text = List, ""
		for _, item := range e.Exprs {
			n.Items = append(n.Items, src.value(item))
		}
	case *hclsyntax.ObjectConsExpr:
		return src.object(e)
	case *hclsyntax.ScopeTraversalExpr:
		n.Text = `text needs double quotes, and a variable is written "${NAME}"`
	case *hclsyntax.TemplateExpr, *hclsyntax.TemplateWrapExpr, *hclsyntax.FunctionCallExpr:
		parts, err := templateParts(e)
		if err != nil {
			n.Text = err.Error()
			break
		}
		n.Kind, n.Text, n.Parts = Template, "", ref.Join(parts...)
	}
	return n
}

func (src hclSource) object(e *hclsyntax.ObjectConsExpr) *Node {
	n := &Node{At: start(e.Range()), Kind: Map}
	for _, item := range e.Items {
		at := start(item.KeyExpr.Range())
		key, ok := objectKey(item.KeyExpr)
		if !ok {
			return &Node{At: at, Kind: Invalid, Text: "a key must be a word, or plain text in double quotes"}
		}
		n.Fields = append(n.Fields, Field{At: at, Key: key, Value: src.value(item.ValueExpr)})
	}
	return n
}

func objectKey(expr hclsyntax.Expression) (string, bool) {
	key, ok := expr.(*hclsyntax.ObjectConsKeyExpr)
	if !ok || key.ForceNonLiteral {
		return "", false
	}
	if word := hcl.ExprAsKeyword(key.Wrapped); word != "" {
		return word, true
	}
	return plainText(key.Wrapped)
}

// plainText returns the text of a string that has no references.
func plainText(expr hclsyntax.Expression) (string, bool) {
	parts, err := templateParts(expr)
	switch parts = ref.Join(parts...); {
	case err != nil || len(parts) > 1:
		return "", false
	case len(parts) == 0:
		return "", true
	}
	return parts[0].Text, parts[0].Kind == ref.Text
}

func templateParts(expr hclsyntax.Expression) ([]ref.Part, error) {
	switch e := expr.(type) {
	case *hclsyntax.TemplateWrapExpr:
		return templateParts(e.Wrapped)
	case *hclsyntax.TemplateExpr:
		var parts []ref.Part
		for _, inner := range e.Parts {
			more, err := templateParts(inner)
			if err != nil {
				return nil, err
			}
			parts = append(parts, more...)
		}
		return parts, nil
	case *hclsyntax.LiteralValueExpr:
		if e.Val.Type() == cty.String {
			return []ref.Part{{Text: e.Val.AsString()}}, nil
		}
	case *hclsyntax.ScopeTraversalExpr:
		if len(e.Traversal) == 1 {
			part, err := ref.Named(e.Traversal.RootName())
			return []ref.Part{part}, err
		}
	case *hclsyntax.FunctionCallExpr:
		part, err := call(e)
		return []ref.Part{part}, err
	}
	return nil, errors.New(referenceForms)
}

func call(e *hclsyntax.FunctionCallExpr) (ref.Part, error) {
	args := make([]string, len(e.Args))
	for i, arg := range e.Args {
		var ok bool
		if args[i], ok = plainText(arg); !ok || e.ExpandFinal {
			return ref.Part{}, errors.New("the arguments of a reference are plain text in double quotes")
		}
	}
	switch {
	case e.Name == "env" && len(args) == 1:
		return ref.Named(args[0])
	case e.Name == "env" && len(args) == 2:
		part, err := ref.Named(args[0])
		part.Default, part.HasDefault = args[1], true
		return part, err
	case e.Name == "file" && len(args) == 1:
		return ref.ToFile(args[0])
	case e.Name == "secret" && len(args) == 1:
		return ref.ToSecret(ref.DefaultStore, args[0])
	case e.Name == "secret" && len(args) == 2:
		return ref.ToSecret(args[0], args[1])
	case e.Name == "personal" && len(args) == 1:
		return ref.ToPersonal(args[0])
	}
	if part, known := ref.Function(e.Name); known && len(args) == 0 {
		return part, nil
	}
	return ref.Part{}, errors.New(referenceForms)
}
