package past

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/source"
	"github.com/mooring/mooring/cmd/mooring/internal/daemon"
	"github.com/mooring/mooring/internal/state/audit"
)

type replay struct {
	lines lineFlags
	of    string
}

func newReplay(env *command.Env) *cobra.Command {
	var c replay
	cmd := &cobra.Command{
		Use:   "replay",
		Short: "Show the past calls that this config would decide differently",
		Example: `  mooring replay --since 7d
  mooring replay -c draft.hcl --of mooring.hcl
  mooring replay -c draft.hcl --file /var/log/mooring/audit.jsonl`,
		Args: cobra.NoArgs,
		RunE: env.Runs(c.run),
	}
	c.lines.addTo(cmd)
	cmd.Flags().StringVar(&c.of, "of", "", "read the history of this other `config`")
	cmd.MarkFlagsMutuallyExclusive("file", "of")
	return cmd
}

func (c *replay) run(ctx context.Context, env *command.Env, _ []string) error {
	cfg, err := env.LoadAsFarAsTrusted()
	if err != nil {
		return err
	}
	reader, folder, err := c.open(env)
	if err != nil {
		return err
	}
	cfg.Audit = nil // A draft may name a log that only the real service can write.
	src := source.Alone(env, cfg)
	src.Caller.Login = nil
	trial, err := src.NewTrial(ctx, nil)
	if err != nil {
		return err
	}
	judge := &replayer{trial: trial, tokens: daemon.TokensOf(cfg), report: newReplayReport(env.JSON)}
	judge.period, judge.projects = c.lines.since, projectFilesFor(env, cfg, folder)
	sorted := inTimeOrder{next: func(line *audit.Line) error { return judge.replay(ctx, line) }}
	read := 0
	err = reader.All(untilDone(ctx, func(e *audit.Entry) error {
		read++
		return sorted.add(e.Line)
	}))
	if err != nil {
		return err
	} else if err := sorted.pass(0); err != nil {
		return err
	}
	warnOfSkipped(env, reader.Skipped)
	if judge.report.Skipped = reader.Skipped; read == 0 {
		c.lines.explainNoLines(env)
	}
	if env.JSON {
		return show.JSON(env.Stdout, judge.report)
	} else if read > 0 {
		judge.report.print(env)
	}
	return nil
}

// open takes the latest history for a config that has none, since that config is most likely a draft.
// The folder is zero for an audit log.
func (c *replay) open(env *command.Env) (_ *audit.Reader, folder audit.Folder, err error) {
	switch {
	case c.lines.file != "":
		reader, err := c.lines.open(env)
		return reader, folder, err
	case c.of != "":
		if folder, err = historyAt(c.of); err == nil && folder.IsEmpty() {
			err = errors.New("--of: no call has been made with the config " + c.of)
		}
	default:
		if folder, err = historyOf(env); err == nil && folder.IsEmpty() {
			if latest, found := folder.Latest(); found {
				env.Stderr.Note("This config has no history, so these are the calls of\n%s", show.Path(latest.Config))
				folder = latest
			}
		}
	}
	return openFolder(env, folder), folder, err
}

// inTimeOrder passes lines on in the order in which their calls began, since they are written as their calls end.
// A call that has been overtaken by more than heldLines others comes too late.
type inTimeOrder struct {
	next func(*audit.Line) error
	held []*audit.Line
}

const heldLines = 10_000

func (o *inTimeOrder) add(line audit.Line) error {
	if o.held = append(o.held, &line); len(o.held) < 2*heldLines {
		return nil
	}
	return o.pass(heldLines)
}

// pass passes on all but so many of the latest lines.
func (o *inTimeOrder) pass(kept int) error {
	slices.SortStableFunc(o.held, func(a, b *audit.Line) int { return a.Time.Compare(b.Time) })
	due := len(o.held) - kept
	for _, line := range o.held[:due] {
		if err := o.next(line); err != nil {
			return err
		}
	}
	o.held = slices.Delete(o.held, 0, due)
	return nil
}
