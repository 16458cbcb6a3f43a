package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config"
)

// A limit is a key of an entry that restricts its server.
type limit struct {
	key string
	// isSet is false if the entry restricts nothing with this key.
	isSet bool
	// value is equal for two entries that restrict alike.
	value string
}

// limitsOf returns the same keys in the same order for every entry.
func limitsOf(s config.Server) []limit {
	flag := func(key string, isSet bool) limit { return limit{key, isSet, fmt.Sprint(isSet)} }
	list := func(key string, items []string) limit {
		return limit{key, len(items) > 0, fmt.Sprintf("%q", slices.Sorted(slices.Values(items)))}
	}
	tools := filterLimit("tools", config.Filter{Include: s.Tools.Include, Exclude: s.Tools.Exclude})
	approval := limit{"approval", s.Approval != config.ApproveNever, fmt.Sprint(s.Approval)}
	approve := list("tools.approve", patternTexts(s.Tools.Approve))
	// An entry that restricts its tools has its resources and prompts off, unless it says otherwise.
	resources, prompts := filterLimit("resources", s.Resources), filterLimit("prompts", s.Prompts)
	if tools.isSet || approval.isSet || approve.isSet {
		resources.isSet = resources.isSet || s.Resources.Enabled == nil
		prompts.isSet = prompts.isSet || s.Prompts.Enabled == nil
	}
	scopes := ""
	if s.Auth != nil {
		scopes = settingText(s.Auth.Settings["scopes"], config.Value.String)
	}
	return []limit{
		tools, approval, approve, resources, prompts,
		list("labels", s.Labels),
		list("unset_env", s.UnsetEnv),
		flag("redact_results", s.RedactResults),
		flag("instructions", s.NoInstructions),
		flag("roots", s.Roots != nil && !*s.Roots),
		flag("elicitation", s.Elicitation.Disabled),
		flag("scope", s.Scope == config.ScopeUser),
		{"sampling", s.Sampling.Enabled && !isPlainSampling(s.Sampling), fmt.Sprint(s.Sampling)},
		{"sandbox", s.Sandbox.Confines(), fmt.Sprint(s.Sandbox)},
		{"scopes", scopes != "", scopes},
	}
}

func isPlainSampling(s config.Sampling) bool {
	hasNoCaps := s.MaxTokensCap == s.MaxRPM && s.MaxRPM == s.MaxToolRounds && (s.MaxRPM == 0 || s.MaxRPM == noLimit)
	return s.Model == "" && s.AllowedModels == nil && hasNoCaps
}

func filterLimit(key string, f config.Filter) limit {
	enabled := "unset"
	if f.Enabled != nil {
		enabled = fmt.Sprint(*f.Enabled)
	}
	return limit{
		key:   key,
		isSet: enabled == "false" || f.Include != nil || len(f.Exclude) > 0,
		value: fmt.Sprintf("%s %t %q %q", enabled, f.Include == nil, patternTexts(f.Include), patternTexts(f.Exclude)),
	}
}

// opencodeUnderscore is how an underscore in opencode's rules is read, since it stands for any punctuation there.
const opencodeUnderscore = "[!a-zA-Z0-9-]"

// patternTexts is equal for lists that name the same tools in different agents' files.
func patternTexts(patterns []config.Pattern) (texts []string) {
	for _, p := range patterns {
		texts = append(texts, strings.ReplaceAll(p.String(), opencodeUnderscore, "_"))
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// CountLimits returns how many of an entry's keys restrict its server, as a filter, a label or a sandbox does.
func CountLimits(s config.Server) int { return len(lostLimits(s, config.Server{})) }

// appliedByAgents are the limits that an agent applies on its own side of an entry, whatever that entry starts.
var appliedByAgents = []string{"tools", "approval", "tools.approve", "resources", "prompts", "elicitation", "sampling"}

// limitsNotIn returns the entry's limits that another entry lacks: those that would be lost if the other served in its
// place, and those that the entry's agent would go on applying.
func (e Entry) limitsNotIn(other config.Server) (lost, leftToAgent []string) {
	for _, key := range lostLimits(e.Server, other) {
		if e.from.Agent != "" && slices.Contains(appliedByAgents, key) {
			leftToAgent = append(leftToAgent, key)
		} else {
			lost = append(lost, key)
		}
	}
	return lost, leftToAgent
}

// LeftToAgent returns the entry's limits that only its agent applies, if the entry is served as another.
func (e Entry) LeftToAgent(served config.Server) []string {
	_, keys := e.limitsNotIn(served)
	return keys
}

// IsLaxerThan reports whether another entry has a limit that this entry lacks.
func (e Entry) IsLaxerThan(other config.Server) bool {
	return lostLimits(other, e.Server) != nil
}

// lostLimits returns the keys with which an entry restricts its server, and another entry does not do the same.
func lostLimits(entry, other config.Server) (keys []string) {
	others := limitsOf(other)
	for i, l := range limitsOf(entry) {
		if l.isSet && l.value != others[i].value {
			keys = append(keys, l.key)
		}
	}
	return keys
}
