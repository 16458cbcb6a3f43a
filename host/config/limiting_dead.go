package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/internal/condition"
	"github.com/mooring/mooring/internal/mcp/naming"
	"github.com/mooring/mooring/internal/text/suggest"
)

// maxDeadGuards is where the search stops, since the remedy for each one takes a pass over all servers.
const maxDeadGuards = 100

// A guardCheck finds the guards that can match nothing in a config.
type guardCheck struct {
	report   *decode.Report
	servers  []Server
	naming   naming.Rules
	spellers []naming.Speller
	labels   []string
}

// refuseDeadGuards reports each rule, and each exclude of a client, that can match nothing in a config.
// It is called once the servers, the naming, the rules and the clients have been read.
func refuseDeadGuards(report *decode.Report, c *Config) {
	if len(c.Rules)+len(c.Clients) == 0 {
		return
	}
	g := guardCheck{report: report, servers: c.Servers, naming: naming.Rules(c.Naming.WithDefaults()), labels: c.Labels()}
	g.spellers = each(c.Servers, func(s Server) naming.Speller {
		return g.naming.Speller(s.Name, s.Alias, s.Tools.Rename, s.NoPrefix)
	})
	for _, rule := range c.Rules {
		if len(report.Errors) >= maxDeadGuards {
			return
		}
		g.refuseUnmatchable(rule.Pos, fmt.Sprintf("rule %.100q", rule.Name), rule.Tools)
		g.refuseUnknownLabels(rule)
		g.refuseFalseComparisons(rule)
	}
	for _, client := range c.Clients {
		g.refuseUnmatchable(client.Pos, fmt.Sprintf("client %.100q", client.Name), client.Tools.Exclude)
	}
}

func (g guardCheck) refuseUnmatchable(at Pos, owner string, patterns []Pattern) {
	for _, p := range patterns {
		if len(g.report.Errors) >= maxDeadGuards {
			return
		}
		source := p.String()
		mayMatch := func(s naming.Speller) bool { return s.MayMatch(source) }
		if source != "" && !looksLikeRegexp(source) && !slices.ContainsFunc(g.spellers, mayMatch) {
			const message = "%s: %.100q can match no tool, since it begins with no server's name or alias; %s"
			g.report.Fail(decode.Pos(at), message, owner, source, g.remedy(source))
		}
	}
}

// remedy suggests a pattern that could match, in place of one that begins with no server's prefix.
func (g guardCheck) remedy(source string) string {
	if len(g.servers) == 0 {
		return "add the server, or remove the pattern"
	}
	prefixes := each(g.servers, func(s Server) string { return g.naming.For(s.Name, s.Alias, nil).Prefix() })
	if expression, isRegexp := strings.CutPrefix(source, "/^"); isRegexp {
		return fmt.Sprintf("write one such as %.100q", "/^"+prefixes[0]+expression)
	}
	if first, rest, found := strings.Cut(source, "_"); found {
		if near := suggest.Nearest(first, prefixes); near != "" {
			return fmt.Sprintf("did you mean %.100q?", near+rest)
		}
	}
	if len(prefixes) == 1 {
		return fmt.Sprintf("did you mean %.100q?", prefixes[0]+source)
	}
	return fmt.Sprintf("write one such as %.100q, or %.100q for every server", prefixes[0]+source, "*_"+source)
}

// refuseFalseComparisons finds a condition that names a server, or a prefix, which the config does not have.
func (g guardCheck) refuseFalseComparisons(rule Rule) {
	at := decode.Pos(rule.Pos)
	for _, compared := range condition.Comparisons(rule.When) {
		holds := func(s Server) bool {
			if compared.Field == "server" {
				return s.Name == compared.Text || compared.IsPrefix && strings.HasPrefix(s.Name, compared.Text)
			}
			namer := g.naming.For(s.Name, s.Alias, nil)
			startsPrefix := compared.IsPrefix && strings.HasPrefix(namer.Prefix(), compared.Text)
			return s.NoPrefix || namer.MayOwn(compared.Text) || startsPrefix
		}
		switch {
		case compared.Field != "server" && compared.Field != "name", slices.ContainsFunc(g.servers, holds):
		case compared.Field == "server":
			names := each(g.servers, func(s Server) string { return s.Name })
			remedy := cmp.Or(decode.DidYouMean(compared.Text, names), "; use a server's name, not its alias")
			g.report.Fail(at, "rule %.100q: tool.server is never %.100q%s", rule.Name, compared.Text, remedy)
		default:
			g.report.Fail(at, "rule %.100q: tool.name is never %.100q, since it begins with a server's alias; "+
				"tool.server and tool.remote_name do not depend on that", rule.Name, compared.Text)
		}
	}
}

func (g guardCheck) refuseUnknownLabels(rule Rule) {
	when, err := condition.Compile(rule.When)
	if err != nil { // The error has been reported, or there is no condition.
		return
	}
	for _, label := range when.Labels {
		if _, found := slices.BinarySearch(g.labels, label); !found {
			remedy := cmp.Or(decode.DidYouMean(label, g.labels), "; add it to the labels of a server")
			g.report.Fail(decode.Pos(rule.Pos), "rule %.100q: no server has the label %.100q%s", rule.Name, label, remedy)
		}
	}
}
