package record

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/condition"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/state/audit"
)

// decidingClaims are those that a config's client blocks and rules read. A line has no others.
type decidingClaims struct {
	names []string
	// all means that a rule reads claims which it does not name.
	all bool
}

func decidingClaimsOf(cfg *config.Config) (d decidingClaims) {
	for _, client := range cfg.Clients {
		d.names = slices.AppendSeq(d.names, maps.Keys(client.Claims))
	}
	for _, rule := range cfg.Rules {
		read := condition.ClaimsRead(rule.When)
		d.names, d.all = append(d.names, read.Names...), d.all || read.Others
	}
	slices.Sort(d.names)
	d.names = slices.Compact(d.names)
	return d
}

// describe gives a line the person and the deciding claims. claims is a JSON object.
func (d decidingClaims) describe(line *audit.Line, claims []byte, redactor *redact.Redactor) {
	given, _ := rawjson.ParseObject(claims) // What is not an object has no claim.
	person := cmp.Or(
		given.String("email"), given.String("preferred_username"), given.String("name"), given.String("sub"))
	kept := slices.DeleteFunc(given, func(claim rawjson.Member) bool { return !d.has(claim.Key) })
	for _, name := range d.names {
		if !slices.ContainsFunc(kept, func(claim rawjson.Member) bool { return claim.Key == name }) {
			kept = append(kept, rawjson.Member{Key: name, Value: []byte("null")})
		}
	}
	line.Person, line.AllClaims = redactor.Excerpt(person, 200), d.all
	line.Claims = redactor.NamedJSON(kept.Bytes())
}

// has also holds for a claim into which a client block's name leads by dots.
func (d decidingClaims) has(claim string) bool {
	return d.all || slices.ContainsFunc(d.names, func(name string) bool {
		rest, isBelow := strings.CutPrefix(name, claim)
		return isBelow && (rest == "" || rest[0] == '.')
	})
}
