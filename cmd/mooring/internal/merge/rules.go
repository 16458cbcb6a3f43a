package merge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/mcp/naming"
)

// A carriedRule is a rule of another file, with its block as that file has it.
type carriedRule struct {
	rule   config.Rule
	source string
}

// rulesFor returns the rules that the config needs, so that an entry is as restricted as it is in its own file. The
// entry would go by the names of as. It fails if a rule or a policy of that file could not keep its meaning.
func (t *Target) rulesFor(e Entry, as config.Server) (needed []carriedRule, _ error) {
	for _, policy := range e.from.Config.Policies {
		if !slices.ContainsFunc(t.Config.Policies, func(own config.Use) bool { return samePolicy(own, policy) }) {
			return nil, fmt.Errorf("%q is under the policy %q there; copy that block to the config, and import again",
				e.Name, policy.Plugin)
		}
	}
	for _, rule := range e.from.Config.Rules {
		if !mayApply(rule, e) {
			continue
		}
		if !t.keepsNames(e, as) {
			return nil, fmt.Errorf("the rule %q may go by the names of %q, and the config would name that server "+
				"or its tools otherwise; give both files the same names and naming", rule.Name, e.Name)
		}
		if own, isTaken := t.rules[rule.Name]; isTaken {
			if ruleText(own) != ruleText(rule) {
				return nil, fmt.Errorf("%q is under the rule %q, and the config has another rule of that name; "+
					"rename one of them", e.Name, rule.Name)
			}
			continue
		}
		source, err := ruleSource(e.from.Config.Path, rule.Name)
		if err != nil {
			return nil, fmt.Errorf("%q is under the rule %q, which cannot be copied: %w", e.Name, rule.Name, err)
		}
		needed = append(needed, carriedRule{rule, source})
	}
	return needed, nil
}

func (t *Target) addRules(rules []carriedRule) {
	for _, carried := range rules {
		t.rules[carried.rule.Name] = carried.rule
		t.ruleBlocks = append(t.ruleBlocks, carried.source)
		if carried.rule.Tools == nil {
			const note = "the rule %q names no tools, so it now applies to every server of the config"
			t.Notes = append(t.Notes, fmt.Sprintf(note, carried.rule.Name))
		}
	}
}

// mayApply is false only if each of a rule's patterns begins with the prefix of some other server.
func mayApply(rule config.Rule, e Entry) bool {
	if rule.Tools == nil || e.NoPrefix || e.Labels != nil && rule.When != "" {
		return true
	}
	prefix := naming.Rules(e.from.Config.Naming.WithDefaults()).For(e.Name, e.Alias, nil).Prefix()
	return slices.ContainsFunc(rule.Tools, func(p config.Pattern) bool {
		start := p.String()
		if i := strings.IndexAny(start, "/*?["); i >= 0 {
			start = start[:i]
		}
		fits := func(prefix string) bool { return strings.HasPrefix(start, prefix) || strings.HasPrefix(prefix, start) }
		return fits(prefix) || fits(e.Name+"_")
	})
}

func (t *Target) keepsNames(e Entry, as config.Server) bool {
	return e.from.Config.Naming.WithDefaults() == t.Config.Naming.WithDefaults() && e.Name == as.Name &&
		e.WithDefaults().Alias == as.WithDefaults().Alias && e.NoPrefix == as.NoPrefix &&
		maps.Equal(e.Tools.Rename, as.Tools.Rename)
}

// ruleText is equal for rules that decide alike.
func ruleText(r config.Rule) string {
	return fmt.Sprintf("%q %q %v %t %t", patternTexts(r.Tools), r.When, r.Rate, r.Ask, r.Log)
}

func samePolicy(a, b config.Use) bool {
	text := func(u config.Use) string { return settingText(config.Setting{Map: u.Settings}, config.Value.String) }
	return a.Plugin == b.Plugin && text(a) == text(b)
}

func ruleSource(path, name string) (string, error) {
	file, err := edit.Read(path)
	if err != nil {
		return "", err
	}
	_, source, err := edit.CutBlock(file.Content, "rule", name)
	if err == nil && source == "" {
		err = fmt.Errorf("%s does not have it as a block", path)
	}
	return source, err
}
