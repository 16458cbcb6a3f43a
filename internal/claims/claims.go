// Package claims reads what a person's token says about them.
package claims

import (
	"cmp"
	"strings"

	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// A Set has the claims of one token.
type Set rawjson.Object

// Parse takes a JSON object. Anything else has no claim.
func Parse(object []byte) Set {
	members, _ := rawjson.ParseObject(object)
	return Set(members)
}

// IsScope reports whether a claim is one in which providers list a token's scopes.
func IsScope(name string) bool { return name == "scope" || name == "scp" }

// Values returns the value of a claim, or the elements of its list. A name with dots is a path into nested
// objects, unless a claim has exactly that name.
func (s Set) Values(name string) (values []string) {
	members := rawjson.Object(s)
	claim := members.Get(name)
	if claim == nil {
		for i := range len(name) {
			if name[i] == '.' && members.Get(name[:i]) != nil {
				return Set(members.Object(name[:i])).Values(name[i+1:])
			}
		}
		return nil
	}
	list := [][]byte{claim}
	if claim[0] == '[' {
		list, _ = rawjson.ParseArray(claim)
	} else if IsScope(name) { // OAuth writes this list with spaces.
		return strings.Fields(rawjson.String(claim))
	}
	for _, value := range list {
		switch value[0] {
		case '"':
			values = append(values, rawjson.String(value))
		case '{', '[', 'n':
		default:
			values = append(values, string(value))
		}
	}
	return values
}

// Name returns the person's name for people to read. nameClaim is the oidc block's setting, and may be empty.
// The name can change and need not be unique, so nothing is decided by it.
func (s Set) Name(nameClaim string) string {
	for _, claim := range []string{cmp.Or(nameClaim, "email"), "email", "preferred_username", "name", "username", "sub"} {
		if values := s.Values(claim); len(values) > 0 && values[0] != "" {
			return values[0]
		}
	}
	return ""
}

// Subject returns what tells the person from everybody else, or "" if the claim for that is neither text nor a whole
// number. The issuer is part of it, so that it is no static token's, and nobody's at another provider.
func (s Set) Subject(issuer, subjectClaim string) string {
	claim := rawjson.Object(s).Get(cmp.Or(subjectClaim, "sub"))
	id := rawjson.String(claim)
	if strings.Trim(string(claim), "0123456789") == "" {
		id = string(claim)
	}
	if id == "" {
		return ""
	}
	_, issuer, _ = strings.Cut(issuer, "://") // Logs leave out the fragment of what looks like a URL.
	return issuer + "#" + id
}

// LeftOut returns the claims in whose place the token only says where to ask (OpenID Connect Core, section 5.6.2).
// Entra ID does that with the groups of a person who is in more than 200.
func (s Set) LeftOut() (names []string) {
	members := rawjson.Object(s)
	for _, elsewhere := range members.Object("_claim_names") {
		if members.Get(elsewhere.Key) == nil {
			names = append(names, elsewhere.Key)
		}
	}
	if members.True("hasgroups") && members.Get("groups") == nil {
		names = append(names, "groups")
	}
	return names
}
