package setup

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
)

// maxServersToCount is how many servers an edit may start. More servers than that are likely to have too many tools.
const maxServersToCount = 25

// longestCount keeps a server that hangs from holding up an edit for its whole connect_timeout.
const longestCount = 30 * time.Second

// checkToolCount returns a problem if, after a change, an agent would get too many tools. It closes the editor, since
// servers may be slow to start. It does not wait again for the servers that are known to be down.
func (f *editFlags) checkToolCount(
	ctx context.Context, env *command.Env, editor *edit.Editor, change edit.Change, down []lesson,
) []string {
	if f.dryRun || f.noCheck || change.IsZero() {
		return nil
	}
	editor.Close()
	cfg, err := choiceIn(env, "").Read()
	if err != nil {
		return nil
	}
	cfg.Servers = slices.DeleteFunc(agents.Exposed(cfg), func(s config.Server) bool {
		return slices.Contains(down, lesson{server: s.Name})
	})
	if len(cfg.Servers) > maxServersToCount {
		const text = "%d servers may have more than the %d tools that some models' APIs take; count them with: %s. %s"
		info := env.Config.CommandLine("info")
		return []string{fmt.Sprintf(text, len(cfg.Servers), show.MaxToolsOfSomeAPIs, info, show.ToolCountRemedies)}
	}
	if count := countTools(ctx, env, cfg); count > show.MaxToolsOfSomeAPIs {
		return []string{show.TooManyTools(count)}
	}
	return nil
}

// countTools starts only the servers whose tools are not cached. One that is down or needs a login counts as none.
func countTools(ctx context.Context, env *command.Env, cfg *config.Config) int {
	if env.RefuseLoop(cfg) != nil {
		return 0
	}
	cfg.Clients, cfg.OIDC, cfg.Audit, cfg.Rules, cfg.Policies = nil, nil, nil, nil, nil
	for i := range cfg.Servers {
		cfg.Servers[i].Lazy, cfg.Servers[i].Optional = true, true
	}
	ctx, cancel := context.WithTimeout(ctx, longestCount)
	defer cancel()
	env.Stderr.Status("Counting the tools")
	defer env.Stderr.Status("")
	h, err := host.Open(ctx, cfg, env.HostOptions(hclog.Off))
	if err != nil {
		return 0
	}
	defer h.Close()
	req := control.Request{Op: control.Report, Project: control.WorkingDir()}
	resp, _ := control.Execute(ctx, h, req, host.Caller{Name: "cli"})
	return len(resp.Tools)
}
