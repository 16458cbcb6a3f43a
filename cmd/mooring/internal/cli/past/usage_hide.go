package past

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/exit"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/state/trust"
	"github.com/mooring/mooring/internal/text/printable"
)

// A hider is mooring usage --hide-unused.
type hider struct{ dryRun, project bool }

// hiddenJSON is the report, with what was done about it.
type hiddenJSON struct {
	usageReport
	Hidden  saving   `json:"hidden"`
	Changed bool     `json:"changed"`
	DryRun  bool     `json:"dry_run"`
	Backups []string `json:"backups"`
	Diff    string   `json:"diff"`
}

// checkLongEnough refuses a history that could lack calls of the period. begins is the time of its oldest line.
func checkLongEnough(cfg *config.Config, lines lineFlags, begins time.Time) error {
	var why string
	switch {
	case lines.file == "" && cfg.History != nil && !*cfg.History:
		why = "the config has history = false"
	case begins.IsZero():
		why = "the history is empty"
	case begins.After(lines.since.time):
		const form = "the history is shorter than --since %s\nIt begins at %s. Wait, or give a shorter time"
		why = fmt.Sprintf(form, lines.since.given, begins.Local().Format(time.DateTime))
	default:
		return nil
	}
	return exit.Check.Because(errors.New("nothing was hidden, since " + why))
}

// checkProjects refuses to change what all projects share, if one of them records no calls.
func checkProjects(env *command.Env) error {
	for _, file := range trust.ProjectsWith("history") {
		opts := env.Config.Options()
		opts.Folder = filepath.Dir(file)
		if cfg, err := config.LoadLayers(opts); err == nil && cfg.History != nil && !*cfg.History {
			const form = "nothing was hidden, since %s has history = false\nThat project may use any of the tools"
			return exit.Check.Because(fmt.Errorf(form, show.Path(file)))
		}
	}
	return nil
}

func (h hider) hide(ctx context.Context, env *command.Env, r usageReport, servers []host.ServerReport) (err error) {
	layer, err := merge.MainLayer(env.Config.Options())
	if h.project {
		layer, err = merge.ProjectLayer(env.Config.Options(), control.WorkingDir())
	}
	if err != nil {
		return err
	}
	editor := new(edit.Editor)
	if !h.dryRun {
		if editor, err = edit.Begin(ctx); err != nil {
			return err
		}
		defer editor.Close()
	}
	plan, err := layer.PlanExclusions(exclusionsOf(r, servers))
	if err != nil {
		return err
	}
	for _, note := range plan.Notes {
		env.Stderr.Warn("%s", note)
	}
	done := hiddenJSON{usageReport: r, Hidden: savingOf(r, plan), DryRun: h.dryRun, Backups: []string{}}
	if !env.JSON {
		printPlan(env, plan, done)
	}
	changes, err := plan.Write(editor)
	for _, change := range changes {
		if done.Changed, done.Diff = true, done.Diff+change.Diff(nil); change.Backup != "" {
			done.Backups = append(done.Backups, change.Backup)
		}
	}
	if h.project && !h.dryRun && done.Changed {
		err = errors.Join(err, env.Config.KeepTrust(plan.Was, plan.Parts()...))
	}
	if err != nil {
		return err
	} else if env.JSON {
		return show.JSON(env.Stdout, done)
	}
	printChanges(env, changes, done)
	return nil
}

func exclusionsOf(r usageReport, servers []host.ServerReport) (all []merge.Exclusion) {
	for _, s := range servers {
		x := merge.Exclusion{Server: s.Name, HasResources: s.Resources != "", HasPrompts: s.Prompts != ""}
		for _, tool := range r.Tools {
			switch {
			case tool.Server != s.Name || tool.isUtility:
			case tool.Calls == 0:
				x.Tools = append(x.Tools, tool.RemoteTool)
			default:
				x.Kept = append(x.Kept, tool.RemoteTool)
			}
		}
		if slices.Sort(x.Tools); x.Tools != nil {
			all = append(all, x)
		}
	}
	return all
}

func savingOf(r usageReport, plan *merge.ExclusionPlan) saving {
	hidden := saving{Tools: []string{}}
	for _, tool := range r.Tools {
		hides := func(x merge.Exclusion) bool {
			return x.Server == tool.Server && slices.Contains(x.Tools, tool.RemoteTool)
		}
		if slices.ContainsFunc(plan.Exclusions, hides) {
			hidden.add(tool)
		}
	}
	return hidden
}

func printPlan(env *command.Env, plan *merge.ExclusionPlan, done hiddenJSON) {
	out := env.Stdout
	for _, x := range plan.Exclusions {
		fmt.Fprintf(out, "%s\n%s\n", text(x.Server), out.Wrap("  ", printable.Line(strings.Join(x.Tools, ", "), 1<<20)))
	}
	if plan.Exclusions != nil {
		fmt.Fprintln(out, "\n"+out.Wrap("", describeSaving(done.Hidden, done.period)))
	}
}

func printChanges(env *command.Env, changes []edit.Change, done hiddenJSON) {
	switch {
	case !done.Changed:
		env.Stderr.Note("There is nothing to hide")
	case done.DryRun:
		fmt.Fprint(env.Stdout, printable.Text(done.Diff))
		env.Stderr.Note("Nothing was written")
	default:
		for _, change := range changes {
			env.Stderr.Note("They are now in exclude, in %s", show.Path(change.Path))
			if change.Backup != "" {
				env.Stderr.Note("The file as it was: %s", show.Path(change.Backup))
			}
		}
	}
}
