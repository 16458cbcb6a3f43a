package setup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/person"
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
	cfg, err := choiceIn(env, folder).Read()
	if err != nil {
		return
	}
	servers := slices.DeleteFunc(slices.Clone(cfg.Servers), func(s config.Server) bool {
		isImported := slices.ContainsFunc(results, func(r *imported) bool { return r.served.Name == s.Name })
		return !isImported || s.Disabled || s.Auth == nil
	})
	if len(servers) == 0 || env.RefuseLoop(cfg) != nil {
		return
	}
	probeLogins(ctx, env, cfg, servers, func(h *host.Host, server host.ServerReport) {
		if !errors.Is(server.Err, sdk.ErrLoginRequired) || offerLogin(ctx, env, h, server.Name) {
			return
		}
		name := printable.Word(server.Name)
		login := commandIn(env, folder, "login "+name)
		env.Stderr.Warn("%s needs a login, and stays with its agent until you have run: %s", name, login)
		for _, r := range results {
			r.NeedsLogin = r.NeedsLogin || r.served.Name == server.Name
		}
	})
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
