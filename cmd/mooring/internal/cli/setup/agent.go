package setup

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/printable"
)

func completeAgents(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	all, _ := agents.All()
	for _, agent := range all {
		names = append(names, agent.Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// keychain starts a config's plugins at the first secret that is wanted, and stops them when the command ends.
func keychain(ctx context.Context, env *command.Env) agents.Keychain {
	opened := map[*config.Config]config.Resolver{}
	return func(cfg *config.Config, key config.SecretKey) (string, error) {
		if _, isOpen := opened[cfg]; !isOpen {
			plugins, err := env.OpenPlugins(cfg)
			if err != nil {
				return "", err
			}
			env.Defer(plugins.Close)
			opened[cfg] = plugins.References(ctx)
		}
		return opened[cfg].Secret(key)
	}
}

// An agentEdit is what install or uninstall has to say about its change to an agent's files.
type agentEdit struct {
	agent   agents.Agent
	outcome agents.Outcome
	// servers are those that the agent gets through Mooring after an install.
	servers []string
	// The text done is for files that were written, and the text unchanged for those that needed no change.
	done, unchanged, next string
}

type agentEditJSON struct {
	Name string `json:"name"`
	editJSON
	// Entries are the agent's own that were rewritten, taken out or put back.
	Entries  []string `json:"entries"`
	Added    []string `json:"added"`
	Removed  []string `json:"removed"`
	Problems []string `json:"problems"`
}

// path returns the first file that has changed, or else the agent's main file.
func (e agentEdit) path() string {
	if len(e.outcome.Changes) > 0 {
		return e.outcome.Changes[0].Path
	}
	return e.agent.Path()
}

func (e agentEdit) describe(editor *edit.Editor) agentEditJSON {
	out := e.outcome
	described := describeEdit(editor, edit.Change{Path: e.path()}, nil, e.next)
	for i, change := range out.Changes {
		if i == 0 {
			described = describeEdit(editor, change, out.Secrets, e.next)
		} else {
			described.Diff += change.Diff(out.Secrets)
		}
	}
	entries := append(append(show.OrEmpty(out.Rewritten), out.TakenOut...), out.PutBack...)
	return agentEditJSON{
		Name: e.agent.Name, editJSON: described, Entries: entries,
		Added: show.OrEmpty(out.Added), Removed: show.OrEmpty(out.Removed), Problems: show.OrEmpty(out.Problems),
	}
}

func (e agentEdit) print(env *command.Env, editor *edit.Editor) error {
	described := e.describe(editor)
	if env.JSON {
		return show.JSON(env.Stdout, described)
	}
	for _, problem := range e.outcome.Problems {
		env.Stderr.Warn("%s", problem)
	}
	printEdit(env, described.editJSON, e.done+entriesText(e.outcome), e.unchanged)
	return nil
}

// entriesText has a line for each thing that happened to entries.
func entriesText(out agents.Outcome) string {
	var text strings.Builder
	add := func(label string, names []string) {
		if len(names) > 0 {
			text.WriteString("\n" + label + ": " + printable.Line(strings.Join(names, ", "), 2000))
		}
	}
	add("Now through Mooring", out.Rewritten)
	add("Added", out.Added)
	add("Removed", out.Removed)
	add("Put back", out.PutBack)
	add("Taken out, until you uninstall", out.TakenOut)
	return text.String()
}
