package setup

import (
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/internal/text/printable"
)

// variablesJSON names the variables that an imported server newly has in pass_env, and those that it will not get.
type variablesJSON struct {
	Passed   []string `json:"passed,omitempty"`
	Withheld []string `json:"withheld,omitempty"`
}

func notePassed(env *command.Env, servers, variables string) {
	env.Stderr.Note("Passed to %s from your environment: %s", servers, variables)
}

// reportVariables prints a line for each set of variables, since most servers lose the same ones.
func reportVariables(env *command.Env, results []imported) {
	for _, g := range groupByVariables(results, func(r imported) []string { return r.Passed }) {
		notePassed(env, strings.Join(g.servers, ", "), g.variables)
	}
	for _, g := range groupByVariables(results, func(r imported) []string { return r.Withheld }) {
		const text = "%s will not get %s; if a server needs one, add it to that entry's pass_env"
		env.Stderr.Warn(text, strings.Join(g.servers, ", "), g.variables)
	}
}

type serverGroup struct {
	variables string
	servers   []string
}

func groupByVariables(results []imported, variablesOf func(imported) []string) (groups []serverGroup) {
	for _, r := range results {
		variables, name := strings.Join(variablesOf(r), ", "), printable.Line(r.served.Name, 60)
		at := slices.IndexFunc(groups, func(g serverGroup) bool { return g.variables == variables })
		switch {
		case variables == "":
		case at < 0:
			groups = append(groups, serverGroup{variables, []string{name}})
		case !slices.Contains(groups[at].servers, name):
			groups[at].servers = append(groups[at].servers, name)
		}
	}
	return groups
}
