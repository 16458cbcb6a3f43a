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
	return k.change(content, listOf(items), func(t text, old hclsyntax.Expression) text {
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

// listOf spreads a long list over lines, which are not indented yet.
func listOf(items []string) string {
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

// change calls replace if the attribute is there, and otherwise writes it with the value fresh.
func (k InnerKey) change(content []byte, fresh string, replace func(text, hclsyntax.Expression) text) ([]byte, error) {
	t, mark := textOf(content)
	outer, err := findBlock(t, k.Kind, k.Name)
	if outer == nil || outer.Body.Attributes[k.Block] != nil {
		const form = "the %s of %s %q is not written as a block, so change it by hand"
		return nil, cmp.Or(err, fmt.Errorf(form, k.Block, k.Kind, k.Name))
	}
	lines := k.Key + " = " + fresh
	for _, inner := range outer.Body.Blocks {
		if inner.Type != k.Block {
			continue
		} else if old := inner.Body.Attributes[k.Key]; old != nil {
			return []byte(mark + string(replace(t, old.Expr))), nil
		}
		return []byte(mark + string(t.withLines(inner, lines))), nil
	}
	lines = k.Block + " {\n  " + strings.ReplaceAll(lines, "\n", "\n  ") + "\n}"
	return []byte(mark + string(t.withLines(outer, lines))), nil
}

// withLines is withAttribute for several lines.
func (t text) withLines(block *hclsyntax.Block, lines string) text {
	indent := t.indentation(block.Range().Start.Byte) + "  "
	return t.withAttribute(block, strings.ReplaceAll(lines, "\n", "\n"+indent))
}
