package condition

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Claims are those of the caller that a condition reads.
type Claims struct {
	Names []string
	// Others means that it also reads claims without naming them, as lookup(caller.claims, key, "") does.
	Others bool
}

// ClaimsRead takes a valid condition, or "".
func ClaimsRead(source string) Claims {
	parsed, diagnostics := hclsyntax.ParseExpression([]byte(source+"\n"), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		return Claims{}
	}
	return claimsIn(parsed)
}

func claimsIn(parsed hclsyntax.Expression) (claims Claims) {
	for _, t := range parsed.Variables() {
		if t.RootName() != "caller" || keyAt(t, 1) != "claims" {
			continue
		}
		if name := keyAt(t, 2); name != "" {
			claims.Names = append(claims.Names, name)
		} else {
			claims.Others = true
		}
	}
	return claims
}

// keyAt returns the key that a step of a traversal names, or "".
func keyAt(t hcl.Traversal, i int) string {
	if i >= len(t) {
		return ""
	}
	switch step := t[i].(type) {
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String {
			return step.Key.AsString()
		}
	}
	return ""
}

func (c Claims) areAmong(known func(name string) bool) bool {
	return !c.Others && !slices.ContainsFunc(c.Names, func(name string) bool { return !known(name) })
}
