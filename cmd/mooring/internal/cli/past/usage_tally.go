package past

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/state/audit"
)

// A tally counts the calls of each tool in a period.
type tally struct {
	period since
	// begins is the time of the oldest line, in the period or before it.
	begins time.Time
	tools  map[toolKey]*toolUsage
}

// A toolKey has the server's own name for a tool, which outlasts an alias and a rename.
type toolKey struct{ server, remoteTool string }

// figures are those of a tool, or the sums for several. The times and sizes are totals.
type figures struct {
	Calls            int     `json:"calls"`
	Failures         int     `json:"failures"`
	DurationMS       float64 `json:"duration_ms"`
	ResultBytes      int     `json:"result_bytes"`
	DefinitionBytes  int     `json:"definition_bytes"`
	DefinitionTokens int     `json:"definition_tokens"`
}

func (f *figures) add(other figures) {
	f.Calls += other.Calls
	f.Failures += other.Failures
	f.DurationMS += other.DurationMS
	f.ResultBytes += other.ResultBytes
	f.DefinitionBytes += other.DefinitionBytes
	f.DefinitionTokens += other.DefinitionTokens
}

type toolUsage struct {
	Server     string `json:"server"`
	Tool       string `json:"tool"`
	RemoteTool string `json:"remote_tool"`
	figures
	// isUtility means that no exclude applies to it.
	isUtility bool
}

type serverUsage struct {
	Server string `json:"server"`
	figures
}

// A saving is what some tools cost that had no call.
type saving struct {
	Tools            []string `json:"tools"`
	DefinitionBytes  int      `json:"definition_bytes"`
	DefinitionTokens int      `json:"definition_tokens"`
}

func (s *saving) add(t toolUsage) {
	s.Tools = append(s.Tools, t.Tool)
	s.DefinitionBytes += t.DefinitionBytes
	s.DefinitionTokens += t.DefinitionTokens
}

type usageReport struct {
	Tools   []toolUsage   `json:"tools"`
	Servers []serverUsage `json:"servers"`
	Unused  saving        `json:"unused"`
	Since   time.Time     `json:"since"`
	Begins  time.Time     `json:"history_begins,omitzero"`
	Skipped int           `json:"skipped"`
	period  since
}

func newTally(period since) *tally { return &tally{period: period, tools: map[toolKey]*toolUsage{}} }

// count also counts a call that was refused or denied, since a model has wanted that tool.
func (t *tally) count(e *audit.Entry) error {
	if t.begins.IsZero() || e.Time.Before(t.begins) {
		t.begins = e.Time
	}
	server, remoteTool := e.Owner()
	if server == "" || remoteTool == "" || !t.period.has(&e.Line) {
		return nil
	}
	tool := t.tools[toolKey{server, remoteTool}]
	if tool == nil {
		tool = t.tool(strings.Clone(server), strings.Clone(remoteTool))
		tool.Tool = strings.Clone(e.Tool)
	}
	call := figures{Calls: 1, DurationMS: e.DurationMS, ResultBytes: e.ResultBytes}
	if e.Failed() {
		call.Failures = 1
	}
	tool.add(call)
	return nil
}

func (t *tally) tool(server, remoteTool string) *toolUsage {
	key := toolKey{server, remoteTool}
	if t.tools[key] == nil {
		t.tools[key] = &toolUsage{Server: server, RemoteTool: remoteTool}
	}
	return t.tools[key]
}

// report has the tools that were called, and those that a model is given now. Each server's are sorted by
// their calls, and then by their cost.
func (t *tally) report(listed []host.Tool) usageReport {
	for _, tool := range listed {
		const bytesInAToken = 4
		u := t.tool(tool.Server, tool.RemoteName)
		u.Tool, u.isUtility, u.DefinitionBytes = tool.Name, tool.Utility, definitionBytes(tool)
		u.DefinitionTokens = (u.DefinitionBytes + bytesInAToken/2) / bytesInAToken
	}
	r := usageReport{Tools: []toolUsage{}, Servers: []serverUsage{}, Unused: saving{Tools: []string{}}}
	r.Since, r.Begins, r.period = t.period.time.UTC(), t.begins, t.period
	for _, tool := range slices.SortedFunc(maps.Values(t.tools), compareTools) {
		if len(r.Servers) == 0 || r.Servers[len(r.Servers)-1].Server != tool.Server {
			r.Servers = append(r.Servers, serverUsage{Server: tool.Server})
		}
		r.Servers[len(r.Servers)-1].add(tool.figures)
		if r.Tools = append(r.Tools, *tool); tool.Calls == 0 {
			r.Unused.add(*tool)
		}
	}
	return r
}

func compareTools(a, b *toolUsage) int {
	return cmp.Or(
		cmp.Compare(a.Server, b.Server),
		cmp.Compare(b.Calls, a.Calls),
		cmp.Compare(b.DefinitionBytes, a.DefinitionBytes),
		cmp.Compare(a.RemoteTool, b.RemoteTool),
	)
}

// definitionBytes is what a tool adds to each request to a model: its name, its description and its schema.
// An agent puts its own prefix before the name, and sends nothing else of a definition.
func definitionBytes(tool host.Tool) int { return len(tool.Anthropic()) + len("mcp___,") }
