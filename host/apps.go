package host

import (
	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/content"
)

// AppOnly returns the tools that only an app may call, which no other list has. They are for a
// program that shows apps, and not for its model. A run that searches lists none.
func (ts *Toolset) AppOnly() (tools []Tool) {
	if ts.run.opts.Search {
		return nil
	}
	ts = ts.complete()
	all, _ := ts.snapshot.Listed()
	for _, t := range all {
		if t.App.NotForModels && ts.run.mayCall(t) {
			tools = append(tools, ts.tool(t))
		}
	}
	return tools
}

// tool describes a tool, with the URI at which this run can read its page.
func (ts *Toolset) tool(t *catalog.Tool) Tool {
	tool := ts.run.host.tool(ts.run.view().Subject(), t)
	tool.Name = ts.snapshot.NameOf(t)
	if t.App.Page != "" {
		tool.Page = content.PageOf(ts.run.view(), ts.snapshot, t, tool.Page)
	}
	return tool
}
