package setup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/exit"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/source"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/sdk"
)

const otherConnection = "another command, URL, variable or header"

type add struct {
	edit         editFlags
	env, headers []string
	sandbox      bool
	grants       grantFlags
	// dash is the number of arguments before --, or -1.
	dash int
}

func newAdd(env *command.Env) *cobra.Command {
	var c add
	cmd := &cobra.Command{
		Use:   "add NAME (URL | -- COMMAND...)",
		Short: "Try a server, and add it to the config",
		Example: `  mooring add fs -- npx -y @modelcontextprotocol/server-filesystem .
  mooring add docs https://docs.example.com/mcp --header 'Authorization: Bearer ${DOCS_TOKEN}'`,
		Args:   cobra.MinimumNArgs(2),
		PreRun: func(cmd *cobra.Command, _ []string) { c.dash = cmd.ArgsLenAtDash() },
		RunE:   env.Runs(c.run),
	}
	cmd.Flags().StringArrayVar(&c.env, "env", nil, "give a command the variable `NAME=VALUE`")
	cmd.Flags().StringArrayVar(&c.headers, "header", nil, "send a URL the header `'NAME: VALUE'`")
	cmd.Flags().BoolVar(&c.edit.noCheck, "no-check", false, "do not connect first")
	cmd.Flags().BoolVar(&c.sandbox, "sandbox", false, "confine it from its first start, as mooring sandbox would")
	c.grants.add(cmd)
	c.edit.addProject(cmd, "add it to the project's file, in a form that can be committed")
	c.edit.addDryRun(cmd)
	c.edit.addSecrets(cmd)
	return cmd
}

func (c *add) run(ctx context.Context, env *command.Env, args []string) error {
	entry, err := c.entry(args[0], args[1:])
	if err != nil {
		return err
	}
	layer, err := c.edit.layer(env)
	if err != nil {
		return err
	} else if layer.IsProject() {
		entry = entry.Portable(layer)
	}
	target, isNew, err := c.targetFor(ctx, env, layer, entry)
	if err != nil {
		return err
	}
	var admitted config.Server
	if c.sandbox || c.grants.areGiven() {
		if entry.Sandbox, err = c.confine(ctx, env, target, entry, isNew); err != nil {
			return err
		} else if admitted, err = target.Admit(entry); err != nil { // A layer above may narrow the sandbox.
			return err
		}
	}
	var tools []host.Tool
	if isNew && !c.edit.noCheck && !c.edit.dryRun {
		if tools, err = try(ctx, env, target, entry); err != nil {
			return err
		}
	}

	// A login may have taken minutes. So the right to edit is taken only now, and the config is read again.
	editor, err := c.edit.editor(ctx, env)
	if err != nil {
		return err
	}
	if target, isNew, err = c.targetFor(ctx, env, layer, entry); err != nil {
		return err
	}
	if isNew {
		if err := target.Add(ctx, editor, entry); err != nil {
			return err
		}
	}
	change, err := target.Commit(ctx, editor)
	if err == nil {
		err = c.edit.trustWritten(env, layer, target.Config, target.Written()...)
	}
	if err != nil {
		return err
	}

	c.edit.updateAgents(ctx, env, editor, layer, entry.Name)
	credentials := merge.Credentials(&config.Config{Servers: []config.Server{entry.Server}})
	done := describeEdit(editor, change, credentials, afterAdding(env, layer))
	c.edit.noteSecrets(env, target)
	editor.Close() // Servers may be slow to start.
	c.edit.learn(ctx, env, lesson{entry.Name, layer.Folder})
	if isNew && len(entry.Passed()) > 0 {
		notePassed(env, entry.Name, strings.Join(entry.Passed(), ", "))
	}
	if env.JSON {
		return show.JSON(env.Stdout, addedJSON{done, toolNames(tools), show.OrEmpty(target.Secrets())})
	}
	if len(tools) > 0 {
		show.Tools(env.Stdout, tools)
	}
	if admitted.Sandbox != nil && !c.edit.dryRun {
		showSandbox(env, admitted.Sandbox)
	}
	name, path := entry.Name, show.Path(change.Path)
	printEdit(env, done, fmt.Sprintf("Added %q to %s", name, path), fmt.Sprintf("%s has %q already", path, name))
	return nil
}

type addedJSON struct {
	editJSON
	Tools   []string `json:"tools"`
	Secrets []string `json:"secrets"`
}

func toolNames(tools []host.Tool) []string {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return names
}

// entry returns the server that the command line describes. Its errors quote no value, since any value may be a
// credential.
func (c *add) entry(name string, words []string) (_ merge.Entry, err error) {
	values := make([]config.Value, len(words))
	for i, word := range words {
		if values[i], err = config.ParseValue(word); err != nil {
			return merge.Entry{}, fmt.Errorf("word %d after the name: %w", i+1, err)
		}
	}
	s := config.Server{Name: name, Scope: config.ScopeSession}
	switch {
	case c.dash == 1:
		s.Command, s.Args = values[0], values[1:]
	case c.dash < 0 && len(words) == 1 && (strings.Contains(words[0], "://") || strings.HasPrefix(words[0], "${")):
		s.URL = values[0]
	default:
		return merge.Entry{}, errors.New("after the name, give one URL with its scheme, or -- and then a command")
	}
	if s.Env, err = pairs("--env", c.env, "="); err != nil {
		return merge.Entry{}, err
	}
	if s.Headers, err = pairs("--header", c.headers, ":="); err != nil {
		return merge.Entry{}, err
	}
	hasCredential := slices.ContainsFunc(slices.Collect(maps.Keys(s.Headers)), redact.CredentialName)
	if !s.URL.IsZero() && !hasCredential {
		s.Auth = &config.Use{Plugin: "oauth"}
	}
	here := &config.Config{Dir: control.WorkingDir(), Servers: []config.Server{s}}
	if err := here.Validate(); err != nil {
		return merge.Entry{}, err
	}
	entry, err := merge.NewEntry(here, s)
	return entry.ForAdd(), err
}

func pairs(flag string, given []string, separators string) (values map[string]config.Value, err error) {
	values = map[string]config.Value{}
	for _, pair := range given {
		i := strings.IndexAny(pair, separators)
		if i < 1 {
			return nil, fmt.Errorf("%s takes a name, then %c, then the value", flag, separators[0])
		}
		text := pair[i+1:]
		if pair[i] == ':' {
			text = strings.TrimSpace(text)
		}
		if values[pair[:i]], err = config.ParseValue(text); err != nil {
			return nil, fmt.Errorf("%s %s: %w", flag, pair[:i], err)
		}
	}
	return values, nil
}

// targetFor opens the layer, and reports whether the entry is new to it. It fails if another server has the name.
// A project's entry may take the place of the user's.
func (c *add) targetFor(
	ctx context.Context, env *command.Env, layer merge.Layer, entry merge.Entry,
) (*merge.Target, bool, error) {
	target, err := c.edit.target(ctx, env, layer)
	if err != nil {
		return nil, false, err
	}
	i := slices.IndexFunc(target.Config.Servers, func(s config.Server) bool { return s.Name == entry.Name })
	if i < 0 || !layer.Defines(target.Config.Servers[i]) {
		return target, true, nil
	}
	if twin := target.Index.Match(entry).Twin; twin == nil || twin.Name != entry.Name {
		const text = "%s has a server %q with %s; choose another name, or first run mooring remove"
		return nil, false, fmt.Errorf(text, target.Config.Servers[i].Pos.File, entry.Name, otherConnection)
	}
	return target, false, nil
}

// alone returns a config whose only server is a new entry, under the restrictions of the layers above.
func alone(target *merge.Target, entry merge.Entry) (*config.Config, error) {
	s, err := target.Admit(entry)
	cfg := *target.Config
	cfg.Servers = []config.Server{s}
	cfg.Clients, cfg.OIDC, cfg.Audit = nil, nil, nil
	return &cfg, err
}

// try connects to a new entry.
func try(ctx context.Context, env *command.Env, target *merge.Target, entry merge.Entry) ([]host.Tool, error) {
	cfg, err := alone(target, entry)
	if err != nil {
		return nil, err
	}
	src := source.Alone(env, cfg)
	resp, err := src.Do(ctx, control.Request{Op: control.Report})
	src.Close()
	if err == nil {
		show.Warnings(env.Stderr, resp.Servers[0])
		err = resp.Servers[0].Err
	}
	switch {
	case errors.Is(err, sdk.ErrLoginRequired) && src.Caller.Login == nil:
		const text = "nothing was added, since the server needs a login and there is no terminal; " +
			"add --interactive, or --no-check"
		return nil, sdk.Tag(errors.New(text), err)
	case err != nil:
		err = fmt.Errorf("%w\nNothing was added. To add it all the same, use --no-check", err)
		return nil, exit.Server.Because(err)
	}
	return resp.Tools, nil
}
