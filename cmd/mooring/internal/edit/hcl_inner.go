package edit

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// An InnerKey is an attribute of a block that stands in a named block, such as a server's tools.exclude.
type InnerKey struct{ Kind, Name, Block, Key string }

// Set gives the attribute a value. It makes the inner block if need be.
func (k InnerKey) Set(content []byte, value string) ([]byte, error) {
	return k.change(content, value, func(t text, old hclsyntax.Expression) text {
		return t[:old.Range().Start.Byte] + text(value) + t[old.Range().End.Byte:]
	})
}

// Extend adds items, which are HCL, to the end of the attribute's list.
// It makes the list and the inner block if need be.
func (k InnerKey) Extend(content []byte, items []string) ([]byte, error) {
	return k.change(content, ListOf(items), func(t text, old hclsyntax.Expression) text {
		start, end := old.Range().Start.Byte, old.Range().End.Byte
		list, isList := old.(*hclsyntax.TupleConsExpr)
		switch {
		case !isList: // One item may stand for a list.
			return t[:start] + text("["+string(t[start:end])+", "+strings.Join(items, ", ")+"]") + t[end:]
		case len(list.Exprs) == 0:
			return t.insert(start+1, strings.Join(items, ", "))
		}
		return t.withItems(list, items)
	})
}

// ListOf returns the source of an HCL list. A long one is spread over lines, which are not indented yet.
func ListOf(items []string) string {
	const longestOnOneLine = 80
	if line := "[" + strings.Join(items, ", ") + "]"; len(line) <= longestOnOneLine {
		return line
	}
	return "[\n  " + strings.Join(items, ",\n  ") + ",\n]"
}

// withItems keeps the layout of a list that is not empty, and each comment beside its item.
func (t text) withItems(list *hclsyntax.TupleConsExpr, items []string) text {
	last, closing := list.Exprs[len(list.Exprs)-1].Range(), list.Range().End.Byte-1
	if !t[t.lineStart(closing):closing].isBlank() {
		return t.insert(last.End.Byte, ", "+strings.Join(items, ", "))
	}
	indent := t.indentation(last.Start.Byte)
	t = t.insert(t.lineStart(closing), indent+strings.Join(items, ",\n"+indent)+",\n")
	if !strings.HasPrefix(strings.TrimSpace(string(t[last.End.Byte:])), ",") {
		t = t.insert(last.End.Byte, ",")
	}
	return t
}

// blocks returns a nil inner block if the outer one has none.
func (k InnerKey) blocks(t text) (outer, inner *hclsyntax.Block, err error) {
	if outer, err = findBlock(t, k.Kind, k.Name); outer == nil || outer.Body.Attributes[k.Block] != nil {
		const form = "the %s of %s %q is not written as a block, so change it by hand"
		return nil, nil, cmp.Or(err, fmt.Errorf(form, k.Block, k.Kind, k.Name))
	}
	for _, block := range outer.Body.Blocks {
		if block.Type == k.Block {
			return outer, block, nil
		}
	}
	return outer, nil, nil
}

// change calls replace if the attribute is there, and otherwise writes it with the value fresh.
func (k InnerKey) change(content []byte, fresh string, replace func(text, hclsyntax.Expression) text) ([]byte, error) {
	t, mark := textOf(content)
	outer, inner, err := k.blocks(t)
	switch lines := k.Key + " = " + fresh; {
	case err != nil:
		return nil, err
	case inner == nil:
		t = t.withLines(outer, k.Block+" {\n  "+strings.ReplaceAll(lines, "\n", "\n  ")+"\n}")
	case inner.Body.Attributes[k.Key] == nil:
		t = t.withLines(inner, lines)
	default:
		t = replace(t, inner.Body.Attributes[k.Key].Expr)
	}
	return []byte(mark + string(t)), nil
}

// withLines is withAttribute for several lines.
func (t text) withLines(block *hclsyntax.Block, lines string) text {
	indent := t.indentation(block.Range().Start.Byte) + "  "
	return t.withAttribute(block, strings.ReplaceAll(lines, "\n", "\n"+indent))
}
