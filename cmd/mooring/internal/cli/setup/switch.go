package setup

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/printable"
	"github.com/mooring/mooring/internal/text/suggest"
)

// A serverSwitch is mooring enable or mooring disable.
type serverSwitch struct {
	edit editFlags
	on   bool
	// agent has no name if the switch is for all.
	agent agents.Agent
}

func newSwitch(env *command.Env, on bool) *cobra.Command {
	c := serverSwitch{on: on}
	cmd := &cobra.Command{
		Use:               "disable NAME",
		Short:             "Switch a server off, for all or for one agent",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: env.CompleteServers,
		RunE:              env.Runs(c.run),
	}
	if on {
		cmd.Use, cmd.Short = "enable NAME", "Switch a server on again, for all or for one agent"
	}
	cmd.Flags().Func("agent", "only for the agent of this `name`", func(name string) (err error) {
		c.agent, err = agents.Named(name)
		return err
	})
	_ = cmd.RegisterFlagCompletionFunc("agent", completeAgents) // The flag is there.
	c.edit.addDryRun(cmd)
	return cmd
}

func (c *serverSwitch) run(ctx context.Context, env *command.Env, args []string) error {
	editor, err := c.edit.editor(ctx, env)
	if err != nil {
		return err
	}
	file, cfg, err := readOwnConfig(env)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(cfg.Servers, func(s config.Server) bool { return s.Name == args[0] })
	if at < 0 {
		return suggest.Unknown("server", args[0], configfile.ServerNames(cfg))
	}
	server := cfg.Servers[at]
	if c.on && c.agent.Name != "" && server.Disabled {
		const text = "%q is disabled for all; first run: %s"
		return fmt.Errorf(text, server.Name, env.Config.CommandLine("enable "+printable.Word(server.Name)))
	}
	change, err := setKey(editor, file, server.Name, c.keyFor(server))
	if err != nil {
		return err
	}
	if c.on && !change.IsZero() {
		c.edit.updateAgents(ctx, env, editor, file.Path, server.Name)
	} else if !c.on {
		c.warnOfDirectEntries(ctx, env, cfg, server.Name)
	}
	done := describeEdit(editor, change, nil, "see what each agent has with: "+env.Config.CommandLine("list"))
	if env.JSON {
		return show.JSON(env.Stdout, done)
	}
	state := map[bool]string{true: "enabled", false: "disabled"}[c.on]
	if c.agent.Name != "" {
		state += " for " + c.agent.Title
	}
	name := server.Name
	printEdit(env, done, fmt.Sprintf("%q is now %s", name, state), fmt.Sprintf("%q is %s already", name, state))
	return nil
}

func readOwnConfig(env *command.Env) (*edit.File, *config.Config, error) {
	cfg, err := env.Config.Read()
	if err != nil {
		return nil, nil, err
	} else if !strings.EqualFold(filepath.Ext(cfg.Path), ".hcl") {
		return nil, nil, fmt.Errorf("%s is not a .hcl file, and only Mooring's own config is edited", cfg.Path)
	}
	file, err := edit.Read(cfg.Path)
	return file, cfg, err
}

// keyFor returns the key of the server's block that has to change, if any. An empty value takes the key away.
func (c *serverSwitch) keyFor(s config.Server) edit.Field {
	off := slices.DeleteFunc(slices.Clone(s.DisabledFor), func(agent string) bool { return agent == c.agent.Name })
	switch isForAll := c.agent.Name == ""; {
	case isForAll && c.on && s.Disabled:
		return edit.Field{Key: "enabled"} // The agents that it was off for before stay so.
	case isForAll && c.on:
		off = nil
	case isForAll && s.Disabled:
		return edit.Field{}
	case isForAll:
		return edit.Field{Key: "enabled", Value: "false"}
	case !c.on:
		off = append(off, c.agent.Name)
	}
	if len(off) == len(s.DisabledFor) {
		return edit.Field{}
	} else if len(off) == 0 {
		return edit.Field{Key: "disabled_for"}
	}
	names, _ := json.Marshal(off) // It is a list of text.
	return edit.Field{Key: "disabled_for", Value: strings.ReplaceAll(string(names), `","`, `", "`)}
}

func setKey(editor *edit.Editor, file *edit.File, server string, key edit.Field) (edit.Change, error) {
	if key.Key == "" {
		return edit.Change{Path: file.Path}, nil
	}
	content, change, err := edit.SetAttribute(file.Content, "server", server, key)
	if change.Path = file.Path; err != nil {
		return change, fmt.Errorf("%s: %w", file.Path, err)
	} else if _, err := config.Parse(file.Path, content); err != nil {
		return change, fmt.Errorf("nothing was changed, since the config would no longer be valid:\n%w", err)
	}
	change.Backup, err = editor.Write(file, content)
	return change, err
}

// warnOfDirectEntries names the agents that the switch does not reach, since they start the server by themselves.
func (c *serverSwitch) warnOfDirectEntries(ctx context.Context, env *command.Env, cfg *config.Config, server string) {
	in, err := c.edit.installation(ctx, env, cfg)
	if err != nil {
		return
	}
	all, _ := agents.All()
	for _, agent := range all {
		if (c.agent.Name == "" || c.agent.Name == agent.Name) && agent.StartsDirectly(in.Index, server) {
			env.Stderr.Warn("%s starts %q by itself, and so still has it; switch it off there", agent.Title, server)
		}
	}
}
