package setup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/exit"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/person"
	"github.com/mooring/mooring/cmd/mooring/internal/grants"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host/admin"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/printable"
)

const nothingConfined = "Nothing was written. Run this again with the grants that it lacks, besides those that you gave"

// checkSandbox fails unless a server lists in its new sandbox what it listed before.
// It returns the function that locks the package which it has tried.
func checkSandbox(
	ctx context.Context, env *command.Env, before, after *config.Config, server config.Server,
) (lockPackage func() error, _ error) {
	now, err := tryConfined(ctx, env, after, server.Name)
	if err != nil {
		return nil, err
	}
	env.Stderr.Status("Starting it as it was")
	defer env.Stderr.Status("")
	was, err := tryOnce(ctx, env, before, server.Name)
	if err != nil { // It may have lacked the very grant that is being added.
		return now.Commit, ctx.Err()
	}
	var differences []string
	for _, tool := range slices.Sorted(maps.Keys(was.Tools)) {
		if definition, isListed := now.Tools[tool]; !isListed {
			differences = append(differences, printable.Word(tool)+" is gone")
		} else if definition != was.Tools[tool] {
			differences = append(differences, printable.Word(tool)+" has changed")
		}
	}
	for _, tool := range slices.Sorted(maps.Keys(now.Tools)) {
		if _, wasListed := was.Tools[tool]; !wasListed && !server.Sandbox.Confines() {
			differences = append(differences, printable.Word(tool)+" is new")
		}
	}
	if differences != nil {
		const message = "in the sandbox, %q lists other tools: %s\n" + nothingConfined
		return nil, exit.Server.Because(fmt.Errorf(message, server.Name, strings.Join(differences, ", ")))
	}
	return now.Commit, nil
}

func tryConfined(ctx context.Context, env *command.Env, cfg *config.Config, server string) (*admin.Trial, error) {
	if err := env.RefuseLoop(cfg); err != nil {
		return nil, err
	}
	env.Stderr.Status("Starting it in the sandbox")
	trial, err := tryOnce(ctx, env, cfg, server)
	env.Stderr.Status("")
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, nothingConfined)
	} else if trial.WhyUnlockable != "" {
		env.Stderr.Warn("its package is not locked: %s", printable.Line(trial.WhyUnlockable, 200))
	}
	return trial, nil
}

func tryOnce(ctx context.Context, env *command.Env, cfg *config.Config, server string) (*admin.Trial, error) {
	opts := env.HostOptions(hclog.Error)
	opts.Caller = person.Caller(env, cfg)
	return admin.Try(ctx, cfg, server, opts)
}

// confine returns the sandbox of a new entry, and locks its package. The server never runs outside that sandbox.
func (c *add) confine(
	ctx context.Context, env *command.Env, target *merge.Target, entry merge.Entry, isNew bool,
) (*config.Sandbox, error) {
	asked, err := c.grants.asked()
	switch {
	case err != nil:
		return nil, err
	case entry.Command.IsZero():
		return nil, errors.New("--sandbox is for a command: only a program on this machine can be confined")
	case !isNew:
		confining := env.Config.CommandLine("sandbox " + printable.Word(entry.Name))
		return nil, fmt.Errorf("%q has been added already; to confine it, run: %s", entry.Name, confining)
	}
	described := target.Index.Described(entry.Server)
	warnOfUnsaved(env, described.Unsaved())
	entry.Sandbox = new(grants.For(described, asked))
	if c.edit.noCheck || c.edit.dryRun {
		return entry.Sandbox, nil
	}
	cfg, err := alone(target, entry)
	if err != nil {
		return nil, err
	}
	trial, err := tryConfined(ctx, env, cfg, entry.Name)
	if err != nil {
		return nil, err
	}
	return entry.Sandbox, trial.Commit()
}
