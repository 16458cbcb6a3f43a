package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/person"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/printable"
	"github.com/mooring/mooring/sdk"
)

// loginProbeTimeout is how long a server has to say that it needs a login. One that is down does not hold up an import.
const loginProbeTimeout = 10 * time.Second

// offerLogins finds the imported servers that want a login, and offers each at a terminal. Mooring cannot use an
// agent's tokens, since a refresh by one program would log the other out. NeedsLogin is set where one is still missing.
func offerLogins(ctx context.Context, env *command.Env, results []imported) {
	byFolder := map[string][]*imported{}
	for i := range results {
		folder := ""
		if results[i].Into != "" {
			folder = filepath.Dir(results[i].Into)
		}
		byFolder[folder] = append(byFolder[folder], &results[i])
	}
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		offerLoginsIn(ctx, env, folder, byFolder[folder])
	}
}

// offerLoginsIn is for the servers of one project's folder, or for the user's own if the folder is empty.
func offerLoginsIn(ctx context.Context, env *command.Env, folder string, results []*imported) {
	cfg := serversThatMayLogIn(choiceIn(env, folder), results)
	if cfg == nil || env.RefuseLoop(cfg) != nil {
		return
	}
	opts := env.HostOptions(hclog.Off)
	opts.Eager = true
	h, err := host.Open(ctx, cfg, opts)
	if err != nil {
		return
	}
	defer h.Close()
	req := control.Request{Op: control.Report, Project: cmp.Or(folder, control.WorkingDir())}
	resp, _ := control.Execute(ctx, h, req, host.Caller{Name: "cli"}) // Each server has its own error.
	for _, server := range resp.Servers {
		if !errors.Is(server.Err, sdk.ErrLoginRequired) || offerLogin(ctx, env, h, server.Name) {
			continue
		}
		const text = "%s needs a login, and stays with its agent until you have run: %s"
		name := printable.Word(server.Name)
		login := env.Config.CommandLine("login " + name)
		if folder != "" {
			login = "cd " + printable.Word(folder) + " && " + login
		}
		env.Stderr.Warn(text, name, login)
		for i := range results {
			results[i].NeedsLogin = results[i].NeedsLogin || results[i].served.Name == server.Name
		}
	}
}

// serversThatMayLogIn returns the config with only those imported servers that have an auth plugin, or nil if none has.
func serversThatMayLogIn(choice *configfile.Choice, results []*imported) *config.Config {
	cfg, err := choice.Read()
	if err != nil {
		return nil
	}
	isImported := map[string]bool{}
	for _, r := range results {
		isImported[r.served.Name] = true
	}
	cfg.Clients, cfg.OIDC, cfg.Audit, cfg.Rules, cfg.Policies = nil, nil, nil, nil, nil
	cfg.Servers = slices.DeleteFunc(cfg.Servers, func(s config.Server) bool {
		return !isImported[s.Name] || s.Disabled || s.Auth == nil
	})
	for i := range cfg.Servers {
		cfg.Servers[i].Optional, cfg.Servers[i].ConnectTimeout = true, loginProbeTimeout
	}
	if len(cfg.Servers) == 0 {
		return nil
	}
	return cfg
}

// offerLogin reports whether the person has signed in.
func offerLogin(ctx context.Context, env *command.Env, h *host.Host, server string) bool {
	ui := person.LoginUI(env)
	if ui == nil {
		return false
	}
	answer, err := ui.Prompt(ctx, fmt.Sprintf("%q needs a login. Sign in now? [Y/n]", server))
	if err != nil || !slices.Contains([]string{"", "y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return false
	}
	run, err := h.NewRun(host.RunOptions{})
	if err == nil {
		_, err = run.Login(ctx, server, sdk.Login{UI: ui})
	}
	if err != nil {
		env.Stderr.Warn("%v", err)
		return false
	}
	env.Stderr.Note("%s: logged in", printable.Word(server))
	return true
}
