package past

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/terminal"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/state/audit"
)

// A replayReport has each call for JSON, and otherwise counts the calls that are alike.
type replayReport struct {
	Changed  []replayed `json:"changed"`
	Unjudged []replayed `json:"unjudged"`
	Same     int        `json:"same"`
	Skipped  int        `json:"skipped"`

	// groups is nil for JSON.
	groups map[verdict]*group
}

// A verdict is what calls of one kind have in common.
type verdict struct {
	Tool   string `json:"tool"`
	Caller string `json:"caller"`
	Was    string `json:"was"`
	Now    string `json:"now"`
	Rule   string `json:"rule"`
}

type replayed struct {
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Server string    `json:"server"`
	verdict
	Reason string `json:"reason"`
}

type group struct {
	calls  int
	latest replayed
}

func newReplayReport(isForJSON bool) *replayReport {
	if isForJSON {
		return &replayReport{Changed: []replayed{}, Unjudged: []replayed{}}
	}
	return &replayReport{groups: map[verdict]*group{}}
}

func (r *replayReport) add(line *audit.Line, was string, now host.Ruling) {
	if now.Decision == was {
		r.Same++
		return
	}
	server, _ := line.Owner()
	v := verdict{strings.Clone(subjectOf(line)), strings.Clone(callerOf(line)), was, now.Decision, now.Rule}
	call := replayed{strings.Clone(line.ID), line.Time, strings.Clone(server), v, now.Reason}
	switch {
	case r.groups != nil:
		g := cmp.Or(r.groups[v], new(group))
		g.calls, g.latest, r.groups[v] = g.calls+1, call, g
	case now.Decision == unknown:
		r.Unjudged = append(r.Unjudged, call)
	default:
		r.Changed = append(r.Changed, call)
	}
}

func (r *replayReport) print(env *command.Env) {
	groups := slices.SortedFunc(maps.Values(r.groups), func(a, b *group) int {
		return cmp.Or(cmp.Compare(b.calls, a.calls), a.latest.Time.Compare(b.latest.Time))
	})
	isUnjudged := func(g *group) bool { return g.latest.Now == unknown }
	changed := printGroups(env.Stdout, "Decided differently", slices.DeleteFunc(slices.Clone(groups), isUnjudged))
	groups = slices.DeleteFunc(groups, func(g *group) bool { return !isUnjudged(g) })
	unjudged := printGroups(env.Stdout, "Not judged", groups)
	const form = "Of %s, %d would be decided differently, and %d cannot be judged.\n"
	fmt.Fprintf(env.Stdout, form, show.Plural(r.Same+changed+unjudged, "call"), changed, unjudged)
	needsArguments := func(g *group) bool { return strings.Contains(g.latest.Reason, "reads arguments") }
	if slices.ContainsFunc(groups, needsArguments) {
		env.Stderr.Note("An audit block with arguments = true records them. Name its log with --file")
	}
}

// printGroups returns the number of their calls.
func printGroups(out *terminal.Output, title string, groups []*group) (calls int) {
	if len(groups) == 0 {
		return 0
	}
	fmt.Fprintln(out, out.Paint(terminal.Bold, title+":"))
	for _, g := range groups {
		call := g.latest
		change := "was " + call.Was
		if call.Now != unknown {
			change = call.Was + " -> " + out.Paint(terminal.Yellow, call.Now)
		}
		last := call.Time.Local().Format(timeLayout)
		fmt.Fprintf(out, "%6d  %s by %s: %s (last %s)\n", g.calls, call.Tool, call.Caller, change, last)
		if reason := explain(call); reason != "" {
			fmt.Fprintln(out, out.Paint(terminal.Dim, out.Wrap("        ", text(reason))))
		}
		calls += g.calls
	}
	fmt.Fprintln(out)
	return calls
}

func explain(call replayed) string {
	if call.Rule == "" || call.Now == unknown {
		return call.Reason
	}
	return fmt.Sprintf("rule %q: %s", call.Rule, call.Reason)
}
