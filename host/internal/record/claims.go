package record

import (
	"maps"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/condition"
	"github.com/mooring/mooring/internal/claims"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/state/audit"
)

// decidingClaims are those that a config's client blocks and rules read. A line has no others.
type decidingClaims struct {
	names []string
	// all means that a rule reads claims which it does not name.
	all bool
	// nameClaim is that of the oidc block.
	nameClaim string
}

func decidingClaimsOf(cfg *config.Config) (d decidingClaims) {
	if cfg.OIDC != nil {
		d.nameClaim = cfg.OIDC.NameClaim
	}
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

// describe gives a line the person and the deciding claims. token is a JSON object.
func (d decidingClaims) describe(line *audit.Line, token []byte, redactor *redact.Redactor) {
	given := claims.Parse(token)
	person := given.Name(d.nameClaim)
	kept := slices.DeleteFunc(rawjson.Object(given), func(claim rawjson.Member) bool { return !d.has(claim.Key) })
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
