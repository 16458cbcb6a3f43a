package past

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/state/audit"
)

const followInterval = 200 * time.Millisecond

type history struct {
	lines                 lineFlags
	server, agent, person string
	failed, follow        bool
}

func newHistory(env *command.Env) *cobra.Command {
	var c history
	cmd := &cobra.Command{
		Use:   "history",
		Short: "Show the calls that were made, who approved them and why they failed",
		Example: `  mooring history --since 1h --failed
  mooring history --server github --agent claude-code --follow`,
		Args: cobra.NoArgs,
		RunE: env.Runs(c.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&c.server, "server", "", "only the calls to the server of this `name`")
	flags.StringVar(&c.agent, "agent", "", "only those of the agent or client of this `name`")
	flags.StringVar(&c.person, "person", "", "only those of the person of this `name` or subject")
	flags.BoolVar(&c.failed, "failed", false, "only those that were denied, were refused or failed")
	flags.BoolVarP(&c.follow, "follow", "f", false, "wait for more")
	c.lines.addTo(cmd)
	_ = cmd.RegisterFlagCompletionFunc("server", env.CompleteServers) // The flag is there.
	return cmd
}

func (c *history) run(ctx context.Context, env *command.Env, _ []string) error {
	reader, err := c.lines.open(env)
	if err != nil {
		return err
	}
	out, read := newCallPrinter(env), 0
	visit := untilDone(ctx, func(e *audit.Entry) error {
		if read++; !c.wants(&e.Line) {
			return nil
		}
		return out.print(e)
	})
	for c.follow {
		if err := out.flushAfter(reader.Next(visit)); err != nil {
			return err
		}
		warnOfSkipped(env, reader.Skipped)
		reader.Skipped = 0
		if err := async.Sleep(ctx, followInterval); err != nil {
			return err
		}
	}
	if err := out.flushAfter(reader.All(visit)); err != nil {
		return err
	}
	warnOfSkipped(env, reader.Skipped)
	if read == 0 {
		c.lines.explainNoLines(env)
	} else if out.count == 0 {
		env.Stderr.Note("No call matches, of %s", show.Plural(read, "recorded call"))
	}
	return nil
}

func (c *history) wants(line *audit.Line) bool {
	server, _ := line.Owner()
	switch {
	case !c.lines.since.has(line), c.failed && !line.Failed(), c.server != "" && c.server != server:
		return false
	case c.person != "" && !strings.EqualFold(c.person, line.Person) && c.person != line.Subject:
		return false
	}
	return c.agent == "" || c.agent == line.Caller || isAgent(line.Client, c.agent)
}

// isAgent takes the first words of an agent's own name too, such as codex for codex-mcp-client.
func isAgent(client, name string) bool {
	if len(client) < len(name) || !strings.EqualFold(client[:len(name)], name) {
		return false
	}
	return len(client) == len(name) || strings.ContainsRune("- _/", rune(client[len(name)]))
}
