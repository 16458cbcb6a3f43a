package condition

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// MayFailForALabel reports whether a valid condition that holds could cease to hold if the caller had seen
// one more label, as one with !contains(seen, "vetted") would.
func MayFailForALabel(source string) bool {
	parsed, diagnostics := hclsyntax.ParseExpression([]byte(source+"\n"), "", hcl.InitialPos)
	return !diagnostics.HasErrors() && mayFailForALabel(parsed)
}

func mayFailForALabel(node hclsyntax.Expression) bool {
	switch e := node.(type) {
	case *hclsyntax.ParenthesesExpr:
		return mayFailForALabel(e.Expression)
	case *hclsyntax.BinaryOpExpr:
		if e.Op == hclsyntax.OpLogicalAnd || e.Op == hclsyntax.OpLogicalOr {
			return mayFailForALabel(e.LHS) || mayFailForALabel(e.RHS)
		}
	case *hclsyntax.FunctionCallExpr:
		if e.Name == "contains" && len(e.Args) == 2 {
			if _, isVariable := e.Args[0].(*hclsyntax.ScopeTraversalExpr); isVariable {
				return readsSeen(e.Args[1])
			}
		}
	}
	return readsSeen(node)
}

func readsSeen(node hclsyntax.Expression) bool { return uses(node, "seen") }

func uses(node hclsyntax.Expression, variable string) bool {
	return slices.ContainsFunc(node.Variables(), func(t hcl.Traversal) bool { return t.RootName() == variable })
}

// ReadsServersName reports whether a valid condition could hold for one entry and not for the
// same server under another name.
func ReadsServersName(source string) bool {
	parsed, diagnostics := hclsyntax.ParseExpression([]byte(source+"\n"), "", hcl.InitialPos)
	return !diagnostics.HasErrors() && slices.ContainsFunc(parsed.Variables(), func(t hcl.Traversal) bool {
		if t.RootName() != "tool" {
			return false
		}
		field, _ := t[min(1, len(t)-1)].(hcl.TraverseAttr)
		return field.Name != "remote_name" && field.Name != "annotations"
	})
}
