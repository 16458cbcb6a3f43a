package setup

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/printable"
	"github.com/mooring/mooring/sdk"
)

const (
	// longestLesson leaves npx the time to download a server, and keeps one that hangs from holding up an edit.
	longestLesson = 45 * time.Second
	// lessonsAtOnce bounds the servers that run side by side.
	lessonsAtOnce = 8
)

// A lesson is a server whose lists are to be learnt. folder is set for a server of one project or folder.
type lesson struct{ server, folder string }

func lessonsOf(results []imported) (lessons []lesson) {
	for _, r := range results {
		isKnown := func(l lesson) bool { return l.server == r.served.Name && (r.Into == "" || l.folder == r.Folder) }
		if r.served.Name != "" && !r.NeedsLogin && !slices.ContainsFunc(lessons, isKnown) {
			lessons = append(lessons, lesson{r.served.Name, r.Folder})
		}
	}
	return lessons
}

// learn has the lists of some servers cached, so that an agent's new window starts none of them. A server
// whose lists are known is not started. One that is down draws a warning, and is left for the first window that
// wants it. learn returns the lessons of those servers.
func (f *editFlags) learn(ctx context.Context, env *command.Env, lessons ...lesson) (down []lesson) {
	if f.dryRun || f.noCheck {
		return nil
	}
	byFolder := map[string][]lesson{}
	for _, l := range lessons {
		byFolder[l.folder] = append(byFolder[l.folder], l)
	}
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		down = append(down, learnIn(ctx, env, folder, byFolder[folder])...)
	}
	for _, l := range down {
		const text = "%s did not answer, so its tools are not known yet; to see why, run: %s"
		name := printable.Word(l.server)
		env.Stderr.Warn(text, name, commandIn(env, l.folder, "info "+name))
	}
	return down
}

func learnIn(ctx context.Context, env *command.Env, folder string, lessons []lesson) (down []lesson) {
	cfg, err := choiceIn(env, folder).Read()
	if err != nil || env.RefuseLoop(cfg) != nil {
		return nil
	}
	cfg.Clients, cfg.OIDC, cfg.Audit, cfg.Rules, cfg.Policies = nil, nil, nil, nil, nil
	opts := env.HostOptions(hclog.Off)
	opts.Servers = func(s *config.Server) bool { return s.Scope == config.ScopeSession && s.Lazy }
	h, err := host.Open(ctx, cfg, opts)
	if err != nil {
		return nil
	}
	defer h.Close()
	env.Stderr.Status("Learning what the servers offer")
	defer env.Stderr.Status("")
	var learning errgroup.Group
	learning.SetLimit(lessonsAtOnce)
	failures := make([]error, len(lessons))
	for i, l := range lessons {
		mayRun := func(s config.Server) bool {
			return s.Name == l.server && s.Err == nil && !s.Disabled && opts.Servers(&s)
		}
		if slices.ContainsFunc(cfg.Servers, mayRun) {
			learning.Go(func() error {
				failures[i] = l.learn(ctx, h)
				return nil
			})
		}
	}
	_ = learning.Wait() // Each has its own failure, and the edit stands whether or not a server is down.
	for i, err := range failures {
		if err != nil && ctx.Err() == nil && !errors.Is(err, sdk.ErrLoginRequired) {
			down = append(down, lessons[i])
		}
	}
	return down
}

// learn asks as a client with no capability, and then as one with all. If the server lists the
// same for both, the host answers any agent from that.
func (l lesson) learn(ctx context.Context, h *host.Host) error {
	ctx, cancel := context.WithTimeout(ctx, longestLesson)
	defer cancel()
	noRoots := func(context.Context) ([]*mcp.Root, error) { return nil, nil }
	for _, client := range []host.SessionOptions{{Capabilities: []byte("{}")}, {Roots: noRoots}} {
		if err := l.listAs(ctx, h, host.NewSession(client)); err != nil {
			return err
		}
	}
	return nil
}

func (l lesson) listAs(ctx context.Context, h *host.Host, client *host.Session) error {
	run, err := h.NewRun(host.RunOptions{Only: l.server, Session: client, Caller: host.Caller{Project: l.folder}})
	if err != nil {
		return err
	}
	defer run.EndSession()
	if _, err := run.Tools().Declaration(ctx); err != nil {
		return err
	}
	lists := run.Tools().Patient()
	lists.Resources(ctx)
	lists.ResourceTemplates(ctx)
	lists.Prompts(ctx)
	lists.Skills(ctx)
	return nil
}
