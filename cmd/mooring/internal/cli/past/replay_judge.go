package past

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mooring/mooring/gateway"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/state/audit"
)

// The decisions of a [host.Ruling].
const allow, ask, deny, refuse, unknown = "allow", "ask", "deny", "refuse", "unknown"

// A replayer compares each past decision with the one that a config would make.
type replayer struct {
	trial *host.Trial
	// tokens are the config's client blocks.
	tokens []gateway.Token
	// period has the calls that are reported. Those before it are judged too, for their rates and labels.
	period   since
	projects *projectFiles
	report   *replayReport
}

func (r *replayer) replay(ctx context.Context, line *audit.Line) error {
	was := decisionIn(line)
	if was == "" {
		return nil
	}
	now, err := r.judge(ctx, line)
	if err != nil || !r.period.has(line) {
		return err
	}
	// An older line does not say whether its rule denied the call, or a person whom that rule had asked.
	if line.Cause == "" && was == deny && now.Decision == ask && now.Rule == line.Rule {
		was = ask
	}
	if now.Decision != was && now.Decision != unknown {
		if doubt := cmp.Or(r.projects.doubt(line, was, now.Decision), now.Doubt); doubt != "" {
			now = host.Ruling{Decision: unknown, Rule: now.Rule, Reason: doubt}
		}
	}
	r.report.add(line, was, now)
	return nil
}

// decisionIn returns what the config decided about a call. It returns "" if no config had a say, as
// for a search, or for a call whose arguments were not valid.
func decisionIn(line *audit.Line) string {
	isOlder := line.Cause == ""
	switch {
	case line.StoppedBy == audit.ByFilter && (line.Tool != "" || line.Server != ""):
		return refuse
	case line.StoppedBy == audit.ByRule:
		return deny
	case line.StoppedBy == audit.ByApproval:
		return ask
	case line.Decision == "refused" && isOlder && line.Server == "" && line.RemoteTool == "" && line.Tool != "":
		return refuse
	case line.Server == "":
		return ""
	case line.Decision == "allowed":
		return allow
	case line.Decision == "approved", line.Decision == "approved_for_run":
		return ask
	case line.Decision == "denied" && isOlder && line.Rule == "":
		return ask
	case line.Decision == "denied" && isOlder:
		return deny
	}
	return ""
}

func (r *replayer) judge(ctx context.Context, line *audit.Line) (host.Ruling, error) {
	call := host.TrialCall{
		Time: line.Time, Duration: line.Duration(),
		Caller: line.Caller, Client: line.Client, Subject: line.Subject, Project: line.Project,
		Claims: []byte(line.Claims), SomeClaims: isPersons(line) && !line.AllClaims,
		Seen: line.Seen, Conversation: line.Conversation, Counter: line.Counter,
		Tool: line.Tool, Method: line.Method, Target: line.Target, Arguments: []byte(line.Arguments),
		Stopped: line.Decision == "denied" || line.Decision == "refused",
	}
	call.Server, call.RemoteTool = line.Owner()
	call.Undelivered = line.Outcome == audit.NotSent && !call.Stopped
	if line.Address != "" { // The line has the folder of the instance, and such a caller has none.
		call.Project = ""
	}
	var grants []host.Grant
	if line.Subject != "" {
		var notLetIn *host.Ruling
		if call.Caller, grants, notLetIn = r.rightsOf(line); notLetIn != nil {
			return *notLetIn, nil
		}
	}
	return r.trial.Judge(ctx, call, grants)
}

// isPersons reports whether the caller came with a provider's token, whose subject has the issuer in it.
func isPersons(line *audit.Line) bool {
	return line.Claims != nil || strings.Contains(line.Subject, "#")
}

// rightsOf returns the name and the grants that the config's client blocks give a caller who is not the operator.
func (r *replayer) rightsOf(line *audit.Line) (name string, _ []host.Grant, notLetIn *host.Ruling) {
	isRemote := line.Address != "" || line.Counter == "" && line.Project == ""
	if !isRemote { // An embedder has chosen the subject, and no client block applies.
		return line.Caller, nil, nil
	}
	claims := []byte(line.Claims)
	if isPersons(line) && !line.AllClaims {
		if claim := r.unrecordedClaim(claims); claims == nil {
			return r.rightsByName(line.Caller)
		} else if claim != "" {
			reason := fmt.Sprintf("a client block reads the claim %q, which was not recorded", claim)
			return "", nil, &host.Ruling{Decision: unknown, Reason: reason}
		}
	}
	name, grants, isLetIn := gateway.RightsOf(r.tokens, line.Caller, claims)
	if !isLetIn {
		notLetIn = &host.Ruling{Decision: refuse, Reason: "no client block lets this caller in"}
	}
	return name, grants, notLetIn
}

// rightsByName is for an older line, which has the names of the blocks that a person matched, and no claims.
func (r *replayer) rightsByName(joined string) (name string, grants []host.Grant, notLetIn *host.Ruling) {
	for block := range strings.SplitSeq(joined, "+") {
		_, more, isKnown := gateway.RightsOf(r.tokens, block, nil)
		if !isKnown {
			reason := fmt.Sprintf("the client block %q is gone, and the person's claims were not recorded", block)
			return "", nil, &host.Ruling{Decision: unknown, Reason: reason}
		}
		grants = append(grants, more...)
	}
	return joined, grants, nil
}

// unrecordedClaim returns one that a client block reads, and of which a line says nothing. Otherwise it returns "".
func (r *replayer) unrecordedClaim(claims []byte) string {
	recorded, _ := rawjson.ParseObject(claims) // The line has been parsed.
	for _, token := range r.tokens {
		for _, name := range slices.Sorted(maps.Keys(token.Claims)) {
			if !slices.ContainsFunc(recorded, func(claim rawjson.Member) bool { return claim.Key == name }) {
				return name
			}
		}
	}
	return ""
}
