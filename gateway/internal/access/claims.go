package access

import (
	"slices"

	"github.com/mooring/mooring/internal/claims"
)

// Matching returns the roles whose claims a person has, or nil if there is none. token is a JSON object.
func (r Rights) Matching(token []byte) (matched Rights) {
	given := claims.Parse(token)
	for _, role := range r {
		if role.unmet(given) == nil {
			matched = append(matched, role)
		}
	}
	return matched
}

// unmet returns the names of the role's claims that a person does not have.
func (role Role) unmet(given claims.Set) (names []string) {
	for name, want := range role.Claims {
		if !slices.Contains(given.Values(name), want) {
			names = append(names, name)
		}
	}
	return names
}

// A Lack is what keeps a person from a role that might otherwise be theirs. Both fields may be empty.
type Lack struct {
	// Scopes are those with which a new token would match a role: the token's own, and then those that it lacks.
	Scopes []string
	// LeftOut are the claims that a role needs, and that the provider has left out of the token.
	LeftOut []string
}

// Lacking returns the lack of the first role from which nothing else keeps a person. token is a JSON object.
func (r Rights) Lacking(token []byte) Lack {
	given := claims.Parse(token)
	for _, role := range r {
		var lack Lack
		unmet := role.unmet(given)
		slices.Sort(unmet)
		for _, name := range unmet {
			if claims.IsScope(name) {
				lack.Scopes = append(lack.Scopes, role.Claims[name])
			} else if slices.Contains(given.LeftOut(), name) {
				lack.LeftOut = append(lack.LeftOut, name)
			}
		}
		if len(lack.Scopes)+len(lack.LeftOut) < len(unmet) {
			continue
		} else if lack.Scopes != nil {
			lack.Scopes = slices.Concat(given.Values("scope"), given.Values("scp"), lack.Scopes)
		}
		return lack
	}
	return Lack{}
}
