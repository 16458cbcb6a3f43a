package edit

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Append adds lines to the end of a file, after a blank one.
func Append(content []byte, lines string) []byte {
	t, mark := textOf(content)
	return []byte(mark + string(t.appendBlock(lines)))
}

// findBlock returns the first block of a kind and a name, or nil.
func findBlock(t text, kind, name string) (*hclsyntax.Block, error) {
	file, faults := hclsyntax.ParseConfig([]byte(t), "", hcl.InitialPos)
	if faults.HasErrors() {
		return nil, fmt.Errorf("it is not valid HCL, at line %d", faults[0].Subject.Start.Line)
	}
	for _, block := range file.Body.(*hclsyntax.Body).Blocks {
		if block.Type == kind && len(block.Labels) == 1 && block.Labels[0] == name {
			return block, nil
		}
	}
	return nil, nil
}

// CutBlock removes the first HCL block of a kind and a name, and returns its source, or "" if there is none.
func CutBlock(content []byte, kind, name string) (_ []byte, source string, _ error) {
	t, mark := textOf(content)
	block, err := findBlock(t, kind, name)
	if block == nil {
		return content, "", err
	}
	start, end := block.Range().Start.Byte, block.Range().End.Byte
	source = string(t[start:end]) + "\n"
	if t[t.lineStart(start):start].isBlank() && t[end:t.nextLine(end)].isBlank() {
		t = t.cutBlock(t.lineStart(start), t.nextLine(end))
	} else { // A comment shares a line with it.
		t = t[:start] + t[end:]
	}
	return []byte(mark + string(t)), source, nil
}

// SetAttribute gives an HCL block an attribute, or takes the attribute away if its value is empty.
func SetAttribute(content []byte, kind, name string, attribute Field) (_ []byte, change Change, _ error) {
	t, mark := textOf(content)
	block, err := findBlock(t, kind, name)
	if block == nil {
		return nil, change, cmp.Or(err, fmt.Errorf("%s %q is not written as a block, so change it by hand", kind, name))
	}
	line := attribute.Key + " = " + attribute.Value
	if attribute.Value != "" {
		change.Added = []string{line}
	}
	if old := block.Body.Attributes[attribute.Key]; old != nil {
		whole, value := old.Range(), old.Expr.Range()
		change.Removed = []string{string(t[whole.Start.Byte:whole.End.Byte])}
		if attribute.Value == "" {
			t = t.withoutAttribute(span{whole.Start.Byte, whole.End.Byte})
		} else {
			t = t[:value.Start.Byte] + text(attribute.Value) + t[value.End.Byte:]
		}
	} else if attribute.Value != "" {
		t = t.withAttribute(block, line)
	}
	return []byte(mark + string(t)), change, nil
}

// withoutAttribute keeps a comment that shares the attribute's line.
func (t text) withoutAttribute(at span) text {
	if t[t.lineStart(at.start):at.start].isBlank() && t[at.end:t.nextLine(at.end)].isBlank() {
		at = span{t.lineStart(at.start), t.nextLine(at.end)}
	}
	return t.without([]span{at})
}

// withAttribute adds a last line to a block. A block on one line is spread over several, as HCL demands.
func (t text) withAttribute(block *hclsyntax.Block, line string) text {
	inside, end := block.OpenBraceRange.End.Byte, block.CloseBraceRange.Start.Byte
	outer := t.indentation(block.Range().Start.Byte)
	if t[t.lineStart(end):end].isBlank() {
		return t.insert(t.lineStart(end), outer+"  "+line+"\n")
	}
	body := "\n"
	if rest := strings.TrimSpace(string(t[inside:end])); rest != "" {
		body += outer + "  " + rest + "\n"
	}
	return t[:inside] + t.lines(body+outer+"  "+line+"\n"+outer) + t[end:]
}
