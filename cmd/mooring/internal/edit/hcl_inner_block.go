package edit

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// BlockSource returns that of the block in which the attribute would stand, or "" if there is none.
func (k InnerKey) BlockSource(content []byte) string {
	t, _ := textOf(content)
	if _, inner, _ := k.blocks(t); inner != nil {
		source := string(t[inner.Range().Start.Byte:inner.Range().End.Byte])
		return strings.ReplaceAll(source, "\n"+t.indentation(inner.Range().Start.Byte), "\n")
	}
	return ""
}

// SetBlock writes the whole inner block anew, with these attributes.
func (k InnerKey) SetBlock(content []byte, attributes []Field) ([]byte, error) {
	t, mark := textOf(content)
	outer, old, err := k.blocks(t)
	if err != nil {
		return nil, err
	}
	source := k.Block + " {\n"
	for _, attribute := range attributes {
		source += attribute.Key + " = " + attribute.Value + "\n"
	}
	source = string(hclwrite.Format([]byte(source + "}")))
	indent := t.indentation(outer.Range().Start.Byte) + "  "
	indented := strings.ReplaceAll(source, "\n", "\n"+indent)
	switch end := outer.CloseBraceRange.Start.Byte; {
	case old != nil:
		t = t[:old.Range().Start.Byte] + t.lines(indented) + t[old.Range().End.Byte:]
	case len(outer.Body.Attributes) > 0 && t[t.lineStart(end):end].isBlank():
		t = t.insert(t.lineStart(end), "\n"+indent+indented+"\n")
	default:
		t = t.withLines(outer, source)
	}
	return []byte(mark + string(t)), nil
}

// Drop takes items, which are HCL, out of the attribute's list. Comments stay.
func (k InnerKey) Drop(content []byte, items []string) ([]byte, error) {
	return k.change(content, "[]", func(t text, old hclsyntax.Expression) text {
		isDropped := func(item hclsyntax.Expression) bool {
			return slices.Contains(items, string(t[item.Range().Start.Byte:item.Range().End.Byte]))
		}
		list, isList := old.(*hclsyntax.TupleConsExpr)
		if !isList && isDropped(old) {
			return t[:old.Range().Start.Byte] + "[]" + t[old.Range().End.Byte:]
		} else if !isList {
			return t
		}
		for _, item := range slices.Backward(list.Exprs) {
			if isDropped(item) {
				t = t.withoutItem(span{item.Range().Start.Byte, item.Range().End.Byte})
			}
		}
		return t
	})
}

// withoutItem also takes the comma that follows an item of a list, or else the one before it on its line.
func (t text) withoutItem(at span) text {
	after, hasComma := strings.CutPrefix(strings.TrimLeft(string(t[at.end:]), " \t"), ",")
	at.end = len(t) - len(strings.TrimLeft(after, " \t"))
	if before, follows := strings.CutSuffix(strings.TrimRight(string(t[:at.start]), " \t"), ","); follows && !hasComma {
		at.start = len(before)
	}
	return t.withoutAttribute(at)
}
