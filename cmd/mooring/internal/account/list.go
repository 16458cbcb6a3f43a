package account

import (
	"context"
	"net/http"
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

// A list is the content of the page at [Path].
type list struct {
	Rows  []row
	Setup setup
	// Refresh signs the person in again, unasked, to learn their groups as they are now.
	Refresh string
}

// showServers also has those at which a person holds something and that they may no longer use, so that they can
// unlink them.
func (p *Page) showServers(v *visit, s *session) error {
	ctx, told := v.req.Context(), v.report()
	rights, err := p.rightsOf(ctx, s)
	if err != nil {
		return err
	}
	all := p.standings(ctx, s, rights)
	if err := p.addTools(ctx, s, rights, all); err != nil {
		return err
	}
	page := list{Setup: setupFor(v.provider), Refresh: signInPath(Path, false)}
	for _, now := range all {
		wasUnlinked := told.Server == now.server.Name && told.Deed == unlinking
		if now.offer != notOffered || now.holdsAnything() || wasUnlinked {
			r := now.row(told)
			r.Proof = s.Proof
			page.Rows = append(page.Rows, r)
		}
	}
	return v.render(http.StatusOK, "list.html", "Your servers", page)
}

// standings has one for each valid entry, in the config's order.
func (p *Page) standings(ctx context.Context, s *session, r rights) []*standing {
	var servers []*config.Server
	for _, server := range p.Servers() {
		if server.Err == nil {
			servers = append(servers, &server)
		}
	}
	all := make([]*standing, len(servers))
	var reading errgroup.Group
	reading.SetLimit(maxReads)
	for i, server := range servers {
		reading.Go(func() error {
			all[i] = p.standingAt(ctx, s, server)
			all[i].offer = r.offerOf(server)
			return nil
		})
	}
	_ = reading.Wait()
	return all
}

// addTools lists the servers' tools as the person's agent would, with the same instances and rights.
func (p *Page) addTools(ctx context.Context, s *session, r rights, all []*standing) error {
	asked, err := p.worthAsking(s, all)
	if err != nil {
		return err
	}
	run, err := p.Host.NewRun(host.RunOptions{
		Caller: host.Caller{Subject: s.Subject}, Remote: true, BestEffort: true, Grants: p.Grants(r.now),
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
func (p *Page) worthAsking(s *session, all []*standing) (map[string]*standing, error) {
	run, err := p.runOf(s)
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
