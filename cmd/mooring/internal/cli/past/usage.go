package past

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/source"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
)

type usage struct {
	lines lineFlags
	hide  bool
	hider hider
}

func newUsage(env *command.Env) *cobra.Command {
	var c usage
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show how much each tool is used, and what its definition costs",
		Example: `  mooring usage --since 7d
  mooring usage --hide-unused --dry-run`,
		Args: cobra.NoArgs,
		RunE: env.Runs(c.run),
	}
	_ = c.lines.since.Set("30d") // That is valid.
	c.lines.addTo(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&c.hide, "hide-unused", false, "exclude the tools that had no call in that time")
	flags.BoolVar(&c.hider.dryRun, "dry-run", false, "with --hide-unused, print the change and write nothing")
	flags.BoolVar(&c.hider.project, "project", false, "with --hide-unused, write the project's file")
	return cmd
}

func (c *usage) run(ctx context.Context, env *command.Env, _ []string) error {
	if !c.hide && c.hider != (hider{}) {
		return errors.New("--dry-run and --project are for --hide-unused")
	}
	src, err := source.Load(env)
	if err != nil {
		return err
	}
	reader, err := c.lines.open(env)
	if err != nil {
		return err
	}
	counts := newTally(c.lines.since)
	if err := reader.All(untilDone(ctx, counts.count)); err != nil {
		return err
	}
	warnOfSkipped(env, reader.Skipped)
	if c.hide {
		err := checkLongEnough(src.Config(), c.lines, counts.begins)
		if err == nil && c.lines.file == "" && !c.hider.project {
			err = checkProjects(env)
		}
		if err != nil {
			return err
		}
	}
	listed, err := src.Do(ctx, control.Request{Op: control.Tools, BestEffort: true})
	if err != nil {
		return err
	}
	src.Close()
	show.Troubles(env.Stderr, listed.Servers)
	report := counts.report(listed.Tools)
	report.Skipped = reader.Skipped
	switch {
	case c.hide:
		return c.hider.hide(ctx, env, report, listed.Servers)
	case env.JSON:
		return show.JSON(env.Stdout, report)
	case report.Begins.IsZero():
		defer c.lines.explainNoLines(env)
	}
	printUsage(env, report)
	return nil
}
