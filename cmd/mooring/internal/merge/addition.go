package merge

import (
	"slices"
	"time"

	"github.com/mooring/mooring/host/config"
)

// untilTheAgentGivesUp is the limit on a call or a question of an agent's server. The agent ends a call by its own
// limit, which a project can raise. This is a little over the longest default, which is Claude Code's.
const untilTheAgentGivesUp = 28 * time.Hour

// An addition is a new entry of the config, with the entries of other files that it will stand for.
type addition struct {
	first Entry
	twins []Entry
}

// settled returns the entry as it is written. It gives each agent's model what that agent's own entry gave it.
// referenced are the variables that the config refers to.
func (a *addition) settled(referenced map[string]bool) Entry {
	e, all := a.first, slices.Concat([]Entry{a.first}, a.twins)
	for _, member := range all {
		e.ConnectTimeout = max(e.ConnectTimeout, member.ConnectTimeout)
		e.CallTimeout = max(e.CallTimeout, member.CallTimeout)
		if e.MaxCallTimeout != 0 {
			e.MaxCallTimeout = max(e.MaxCallTimeout, e.CallTimeout)
		}
	}
	if e.from.Agent == "" {
		return e.keepingOwn(referenced)
	}
	for _, twin := range a.twins {
		// An instance inherits from its own client, so a server still gets little under an agent that passes little.
		e.ScrubbedEnv = e.ScrubbedEnv || twin.ScrubbedEnv
		e.hadWholeEnvironment = e.hadWholeEnvironment || twin.hadWholeEnvironment
	}
	e = e.ForImport().keepingOwn(referenced)
	e.Server = withCommonLimits(e.Server, all)
	// Mooring offers a server to other agents only if some agent has it, everywhere, with no more limits than these.
	isAsWide := func(member Entry) bool {
		return member.from.Folder == "" && member.Disabled == e.Disabled && lostLimits(member.Server, e.Server) == nil
	}
	if !slices.ContainsFunc(all, isAsWide) {
		e.Expose = nil
	}
	return e
}

// withCommonLimits leaves a server only the limits that take nothing from any agent. Each agent goes on applying its
// own, and asks for approval by itself.
func withCommonLimits(s config.Server, agents []Entry) config.Server {
	s.Approval, s.Tools.Approve = config.ApproveNever, nil
	s.Elicitation.Timeout = untilTheAgentGivesUp
	for _, e := range agents {
		lacked := lostLimits(s, e.Server)
		// To define a server and hide all of its tools makes sense only if something else shows them again.
		hidesAll := e.Tools.Include != nil && len(e.Tools.Include) == 0
		hasFilter := s.Tools.Include != nil || len(s.Tools.Exclude) > 0
		if hasFilter && (slices.Contains(lacked, "tools") || hidesAll || mayLiftFilters(e.from)) {
			s.Tools.Include, s.Tools.Exclude = nil, nil
		}
		if slices.Contains(lacked, "resources") {
			s.Resources = config.Filter{}
		}
		if slices.Contains(lacked, "prompts") {
			s.Prompts = config.Filter{}
		}
		s.Elicitation.Disabled = s.Elicitation.Disabled && e.Elicitation.Disabled
		if e.owner.samples || e.Sampling.Enabled && s.Sampling.Enabled && slices.Contains(lacked, "sampling") {
			s.Sampling = unlimitedSampling()
		} else if !s.Sampling.Enabled {
			s.Sampling = e.Sampling
		}
	}
	return withContentOn(s)
}

// noLimit is a cap on sampling that no server reaches.
const noLimit = 1_000_000

func unlimitedSampling() config.Sampling {
	return config.Sampling{
		Enabled: true, MaxTokensCap: noLimit, MaxRPM: noLimit, MaxToolRounds: noLimit, Timeout: untilTheAgentGivesUp,
	}
}

// withContentOn keeps resources and prompts on beside a limit on tools, as agents do and Mooring by default does not.
func withContentOn(s config.Server) config.Server {
	restrictsTools := s.Tools.Include != nil || len(s.Tools.Exclude) > 0 ||
		len(s.Tools.Approve) > 0 || s.Approval != config.ApproveNever
	for _, content := range []*config.Filter{&s.Resources, &s.Prompts} {
		switch isOff := content.Enabled != nil && !*content.Enabled; {
		case isOff:
		case restrictsTools:
			content.Enabled = new(true)
		default:
			content.Enabled = nil
		}
	}
	return s
}
