package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/search"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/text/printable"
)

const (
	searchTool, callTool = "search_tools", "call_tool"

	defaultMatches, maxMatches = 5, 25

	callDescription = "Call a tool that " + searchTool + " found."
	callSchema      = `"inputSchema":{"type":"object","properties":{` +
		`"name":{"type":"string","description":"The tool's name"},` +
		`"arguments":{"type":"object","description":"Its arguments, as its inputSchema describes them"}` +
		`},"required":["name"]}`

	searchDescription = "Find tools by what they do, and get their definitions, best first. " +
		"Then use " + callTool + ". The tools come from: "
	searchSchema = `"inputSchema":{"type":"object","properties":{` +
		`"query":{"type":"string","description":"A few words on the task, or a tool's name"},` +
		`"limit":{"type":"integer","minimum":1,"maximum":%d,"default":%d}` +
		`},"required":["query"]},"annotations":{"readOnlyHint":true}`
)

func (r *Run) isSearchTool(name string) bool {
	return r.opts.Search && (name == searchTool || name == callTool)
}

// searchTools returns the two tools of a run that searches. They name the sources,
// so that a model knows what is worth looking for.
func (ts *Toolset) searchTools() []Tool {
	var aliases []string
	for _, s := range ts.snapshot.Servers {
		if len(ts.snapshot.Allowed(s.Catalog.Tools)) > 0 {
			aliases = append(aliases, s.Config.Alias)
		}
	}
	slices.Sort(aliases)
	sources := printable.Line(strings.Join(slices.Compact(aliases), ", "), 600)
	define := func(name, description, rest string) Tool {
		raw := fmt.Appendf(nil, `{"name":%q,"description":%s,%s}`, name, rawjson.Quote(description), rest)
		return ts.run.host.tool("", &catalog.Tool{Definition: catalog.Define(raw), Imported: name})
	}
	return []Tool{
		define(callTool, callDescription, callSchema),
		define(searchTool, searchDescription+sources, fmt.Sprintf(searchSchema, maxMatches, defaultMatches)),
	}
}

// searchArguments are those of either of the two.
type searchArguments struct {
	Query, Name string
	Limit       int
	Arguments   json.RawMessage
}

// callSearch runs one of the two. What call_tool reaches takes the way of any call, and
// is recorded under its own name.
func (op *operation) callSearch(ctx context.Context, arguments []byte) (Result, error) {
	given, err := op.readSearchArguments(arguments)
	switch {
	case err != nil:
		err = fmt.Errorf("%w for %s: %w", ErrArguments, op.Name, err)
	case op.Name == callTool && given.Name == searchTool:
		return op.tools.Call(ctx, given.Name, given.Arguments)
	case op.Name == callTool:
		return op.tools.call(ctx, given.Name, given.Arguments, catalog.Table.FindForModel)
	}
	return op.perform(ctx, err, toHost, func(ctx context.Context, _ *state, _ *fleet.Status) (Result, error) {
		op.Settled.Decision = request.Allowed
		view := op.View()
		view.Refresh() // That serves the next search.
		view.AwaitStarting(ctx, (*fleet.Status).Scoped)
		limit := min(cmp.Or(max(given.Limit, 0), defaultMatches), maxMatches)
		return op.tools.run.search(view.WithInstances(op.tools.snapshot), given.Query, limit), nil
	})
}

func (op *operation) readSearchArguments(arguments []byte) (given searchArguments, err error) {
	if op.Arguments, err = rawjson.Unambiguous(arguments); err == nil {
		err = json.Unmarshal(op.Arguments, &given)
	}
	if len(given.Arguments) > 0 && given.Arguments[0] == '"' { // Models often encode a nested object.
		given.Arguments = []byte(rawjson.String(given.Arguments))
	}
	switch {
	case err != nil:
	case op.Name == searchTool && given.Query == "":
		err = errors.New(`"query" is required`)
	case op.Name == callTool && (given.Name == "" || given.Name == callTool):
		err = errors.New(`"name" must be that of a tool which ` + searchTool + " found")
	}
	return given, err
}

// search leaves out what the config now in force would not let the run call.
func (r *Run) search(snapshot *fleet.Snapshot, query string, limit int) Result {
	var indexes []*search.Index
	for _, s := range snapshot.Servers {
		indexes = append(indexes, s.SearchIndex())
	}
	var found []search.Match
	for _, t := range snapshot.Named(search.Find(indexes, query)) {
		if snapshot.FindForModel(t.Imported) == t && r.mayCall(t) {
			tool := r.host.tool(r.view().Subject(), t)
			found = append(found, search.Match{
				Name: tool.Name, Description: tool.Description, Definition: tool.function("inputSchema"),
			})
		}
		if len(found) == limit {
			break
		}
	}
	return textResult(string(search.Result(found, strings.TrimSpace(query))))
}
