package account

import (
	"cmp"
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
)

const (
	// toolsPatience is how long the list waits for servers that are starting.
	toolsPatience = 3 * time.Second
	// maxReads is how many of a person's logins are read at once.
	maxReads = 4
)

// An inquiry finds out how one person stands at the servers.
type inquiry struct {
	page    *Page
	session *session
}

// standingAt reads what the person has stored for a server, and contacts no server.
func (q inquiry) standingAt(ctx context.Context, server *config.Server) *standing {
	now := &standing{server: server}
	if server.Scope != config.ScopeUser {
		return now
	}
	keys, err := q.page.Keys.all(ctx, q.session.Subject, server.Name)
	for name := range keys {
		now.entered = append(now.entered, name)
	}
	if now.err = err; err == nil && takesLogin(server) && !now.lacksKeys() {
		now.err = q.readLogin(ctx, now)
	}
	if now.err != nil && ctx.Err() == nil && !server.Disabled {
		const message = "a person's account cannot be read"
		q.page.Log.Warn(message, "server", server.Name, "subject", q.session.Subject, "error", now.err)
	}
	return now
}

// readLogin reads the record of a code first, so that a login which has ended well is seen as linked.
func (q inquiry) readLogin(ctx context.Context, now *standing) error {
	code, codeErr := codeLogins.get(ctx, q.page.Store, accountID(q.session.Subject, now.server.Name))
	run, err := q.page.runOf(q.session)
	if err = cmp.Or(codeErr, err); err != nil {
		return err
	}
	status, err := run.LoginStatus(ctx, now.server.Name)
	if meansNoLogin(err) {
		return nil
	}
	now.code, now.login = code.settled(), &status
	return err
}

// standings has one for each valid entry, in the config's order.
func (q inquiry) standings(ctx context.Context, r rights) []*standing {
	var servers []*config.Server
	for _, server := range q.page.Servers() {
		if server.Err == nil {
			servers = append(servers, &server)
		}
	}
	all := make([]*standing, len(servers))
	var reading errgroup.Group
	reading.SetLimit(maxReads)
	for i, server := range servers {
		reading.Go(func() error {
			all[i] = q.standingAt(ctx, server)
			all[i].offer = r.offerOf(server)
			return nil
		})
	}
	_ = reading.Wait()
	return all
}

// addTools lists the servers' tools as the person's agent would, with the same instances and rights.
func (q inquiry) addTools(ctx context.Context, r rights, all []*standing) error {
	asked, err := q.worthAsking(all)
	if err != nil {
		return err
	}
	run, err := q.page.Host.NewRun(host.RunOptions{
		Caller: host.Caller{Subject: q.session.Subject}, Remote: true, BestEffort: true,
		Grants:  q.page.Grants(r.now),
		Servers: func(server *config.Server) bool { return asked[server.Name] != nil },
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, toolsPatience)
	defer cancel()
	retryFailed(ctx, run)
	run.Wait(ctx)
	for _, reached := range run.Servers() {
		asked[reached.Name].reached = &reached
	}
	for tool := range run.Tools().All() {
		if !tool.Utility {
			asked[tool.Server].tools = append(asked[tool.Server].tools, tool.Name)
		}
	}
	return nil
}

// retryFailed tries the servers that are down, as a call would, so that the page's "Try again" does try again.
func retryFailed(ctx context.Context, run *host.Run) {
	var trying sync.WaitGroup
	for _, report := range run.Servers() {
		if report.State == host.StateFailed {
			trying.Go(func() { _ = run.Connect(ctx, report.Name, nil) }) // The server's state has the outcome.
		}
	}
	trying.Wait()
}

// worthAsking leaves out the servers that would be started in vain. An instance with scope "session" would be the
// page's own, and a token can be exchanged only once an agent has come with it.
func (q inquiry) worthAsking(all []*standing) (map[string]*standing, error) {
	run, err := q.page.runOf(q.session)
	if err != nil {
		return nil, err
	}
	isRunning := map[string]bool{}
	for _, report := range run.Servers() {
		isRunning[report.Name] = report.State == host.StateReady
	}
	asked := map[string]*standing{}
	for _, now := range all {
		switch server := now.server; {
		case now.offer == notOffered, now.offer == offeredLater, !now.isReady():
		case server.Scope == config.ScopeSession:
		case server.Auth.ExchangesToken() && !isRunning[server.Name]:
		default:
			asked[server.Name] = now
		}
	}
	return asked, nil
}
