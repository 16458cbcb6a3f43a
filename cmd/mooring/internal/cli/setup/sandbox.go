package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/grants"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/hostrule"
	"github.com/mooring/mooring/internal/state/folders"
	"github.com/mooring/mooring/internal/state/usedhosts"
	"github.com/mooring/mooring/internal/text/printable"
)

type sandbox struct {
	edit    editFlags
	grants  grantFlags
	tighten bool
	// unsaved has the data files of a new block that the server may be unable to save.
	unsaved []string
}

func newSandbox(env *command.Env) *cobra.Command {
	var c sandbox
	cmd := &cobra.Command{
		Use:   "sandbox NAME",
		Short: "Confine a server and lock its package, or add to what its sandbox allows",
		Example: `  mooring sandbox github --host api.github.com
  mooring sandbox fetch --tighten`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: env.CompleteServers,
		RunE:              env.Runs(c.run),
	}
	c.grants.add(cmd)
	cmd.Flags().BoolVar(&c.tighten, "tighten", false, `replace the host "*" with the hosts that the server has used`)
	cmd.Flags().BoolVar(&c.edit.noCheck, "no-check", false, "start no server, and lock no package")
	c.edit.addProject(cmd, "confine it only in this project, by a block in its file")
	c.edit.addDryRun(cmd)
	return cmd
}

func (c *sandbox) run(ctx context.Context, env *command.Env, args []string) error {
	name := args[0]
	asked, err := c.grants.asked()
	if err != nil {
		return err
	}
	c.edit.project = c.edit.project || isTheProjects(env, name)
	layer, err := c.edit.layer(env)
	if err != nil {
		return err
	}
	plan, err := c.plan(ctx, env, layer, name, asked)
	if err != nil {
		return err
	}
	confined, result, err := plan.Result()
	if err != nil {
		return err
	}
	lockPackage := func() error { return nil }
	if !c.edit.dryRun && !c.edit.noCheck {
		if lockPackage, err = checkSandbox(ctx, env, plan.Config, confined, plan.Server); err != nil {
			return err
		}
	}

	// A download may have taken minutes. So the right to edit is taken only now, and the file is read again.
	editor, err := c.edit.editor(ctx, env)
	if err != nil {
		return err
	}
	if plan, err = c.plan(ctx, env, layer, name, asked); err != nil {
		return err
	} else if err := lockPackage(); err != nil {
		return err
	}
	change, err := plan.Commit(editor)
	if err == nil {
		err = c.edit.trustWritten(env, layer, plan.Config, merge.PartName(name))
	}
	if err != nil {
		return err
	}
	editor.Close()
	c.edit.learn(ctx, env, lesson{name, layer.Folder})

	done := describeEdit(editor, change, nil, afterConfining(env, name, result))
	if env.JSON {
		return show.JSON(env.Stdout, sandboxJSON{done, grantsJSON(result)})
	}
	if !c.edit.dryRun {
		showSandbox(env, result)
		warnOfFixedFolder(env, confined, result)
		warnOfUnsaved(env, c.unsaved)
	}
	printEdit(env, done, fmt.Sprintf("%q now runs in this sandbox", name),
		fmt.Sprintf("%q has this sandbox already", name))
	return nil
}

// isTheProjects reports whether the working folder's project defines a server, or has a block for it that waits.
func isTheProjects(env *command.Env, server string) bool {
	cfg, _ := env.Config.Read() // The edit says what is wrong with the config.
	if cfg == nil || cfg.ProjectLayer() == nil {
		return false
	}
	i := slices.IndexFunc(cfg.Servers, func(s config.Server) bool { return s.Name == server })
	return i < 0 && merge.Waits(cfg, server) || i >= 0 && cfg.Servers[i].Layer == cfg.ProjectLayer().Path
}

// plan writes a first block from what the entry says. A block that is there gains only what is asked for.
func (c *sandbox) plan(
	ctx context.Context, env *command.Env, layer merge.Layer, name string, asked config.Sandbox,
) (*merge.Confinement, error) {
	plan, err := layer.Confinement(name)
	switch {
	case err != nil:
		return nil, err
	case c.tighten && (!plan.Block.Confines() || plan.Block.Hosts == nil):
		const message = "no host of %q has been recorded; first run %s, and use the server for a while"
		return nil, fmt.Errorf(message, name, env.Config.CommandLine("sandbox "+printable.Word(name)+" --host '*'"))
	case c.tighten:
		used, err := hostsUsedBy(plan)
		if err != nil {
			return nil, err
		}
		return plan, plan.Amend(grants.Extending(*plan.Block, asked).Tightened(*plan.Block, used))
	case plan.Block.Confines():
		return plan, plan.Amend(grants.Extending(*plan.Block, asked))
	}
	index, err := merge.NewIndex(ctx, plan.Config, env.HostOptions(hclog.Error))
	if err != nil {
		return nil, err
	}
	defer index.Close()
	entry := index.Described(plan.Server)
	c.unsaved = entry.Unsaved()
	return plan, plan.Set(grants.For(entry, asked))
}

func hostsUsedBy(plan *merge.Confinement) ([]string, error) {
	stateDir, err := folders.State()
	if err != nil {
		return nil, err
	}
	used, err := usedhosts.Of(stateDir, cmp.Or(plan.Server.Layer, plan.Config.Path), plan.Server.Name).Read()
	if len(used) >= usedhosts.Max {
		return nil, fmt.Errorf("%q has used %d hosts or more, which is too many to list", plan.Server.Name, len(used))
	}
	return used, err
}

func afterConfining(env *command.Env, server string, s *config.Sandbox) string {
	server = printable.Word(server)
	if slices.Contains(s.Hosts, hostrule.Public) {
		return "after some use, keep it to the hosts that it has used with: " +
			env.Config.CommandLine("sandbox "+server+" --tighten")
	}
	return "see each host that it is refused with: " + env.Config.CommandLine("logs "+server)
}
