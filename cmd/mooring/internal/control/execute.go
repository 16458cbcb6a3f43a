package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/sdk"
)

// Execute answers a request with a host.
func Execute(ctx context.Context, h *host.Host, req Request, caller host.Caller) (Response, error) {
	if caller.Project = req.Project; req.Op == Record {
		return Response{}, record(ctx, h, req, caller)
	}
	run, err := h.NewRun(host.RunOptions{
		Caller:     caller,
		Session:    req.Session(),
		Servers:    req.Covers,
		Seen:       req.Seen,
		BestEffort: req.Op == Report || req.BestEffort,
	})
	if err != nil {
		return Response{}, err
	}
	if !req.isCall() {
		if err := run.Start(ctx); err != nil {
			return Response{}, err
		}
		run.Wait(ctx)
	}
	set := run.Tools().Patient()
	if req.Op == Send {
		return forward(ctx, set, req)
	}

	resp := Response{Collisions: set.Collisions()}
	resp.Servers = slices.DeleteFunc(reports(h, run), func(s host.ServerReport) bool { return !req.covers(s.Name) })
	switch {
	case req.Op == Report:
		resp.Tools, resp.Logins = set.List(), logins(ctx, run, resp.Servers)
	case req.Op == Resources:
		resp.Resources = items(set.Resources(ctx), &resp)
		resp.Templates = items(set.ResourceTemplates(ctx), &resp)
	case req.Op == Prompts:
		resp.Prompts = items(set.Prompts(ctx), &resp)
	case req.Op != Tools:
		err = unknownRequest(string(req.Op))
	case req.Target == "":
		resp.Tools = set.List()
	default:
		var tool host.Tool
		tool, err = set.Lookup(req.Target)
		resp.Tools = []host.Tool{tool}
	}
	return resp, err
}

// record answers a [Record]. Its call waits for no server, and is refused even if the tool has turned up by now.
func record(ctx context.Context, h *host.Host, req Request, caller host.Caller) error {
	opts := host.RunOptions{Caller: caller, Session: req.Session(), Servers: req.Covers, BestEffort: true}
	opts.Acquire = func(context.Context, string) (func(), error) {
		return nil, errors.New("the server could not be reached, or needed a login")
	}
	run, err := h.NewRun(opts)
	if err == nil {
		ended, cancel := context.WithCancel(ctx)
		cancel()
		_, _ = run.Tools().Call(ended, req.Target, req.Arguments) // The command has the error already.
	}
	return err
}

// forward answers a [Send].
func forward(ctx context.Context, set *host.Toolset, req Request) (Response, error) {
	switch {
	case req.isCall():
		result, err := set.Call(ctx, req.Target, req.Arguments)
		return Response{Result: result.Raw, IsError: result.IsError}, err
	case req.Method == protocol.CallTool:
		ruling, err := set.DryRun(ctx, req.Target, req.Arguments)
		return Response{Ruling: ruling}, err
	case req.Method == protocol.ReadResource:
		read, err := set.ReadResource(ctx, req.Target)
		return Response{Result: read.Raw}, err
	case req.Method == protocol.GetPrompt:
		prompt, err := set.GetPrompt(ctx, req.Target, req.Arguments)
		return Response{Result: prompt.Raw}, err
	}
	return Response{}, unknownRequest(req.Method)
}

func unknownRequest(name string) error {
	return fmt.Errorf("the worker does not know the request %q; restart it", name)
}

// items adds a list's warnings to resp, and marks resp if a part is missing.
func items[T any](list host.List[T], resp *Response) (all []Item) {
	resp.Warnings = append(resp.Warnings, list.Warnings...)
	resp.Incomplete = resp.Incomplete || list.Err != nil
	for _, item := range list.Items {
		all = append(all, Item{item.Server, item.Raw})
	}
	return all
}

// reports is [host.Host.Servers], with the run's own instances in the place of the host's.
func reports(h *host.Host, run *host.Run) []host.ServerReport {
	all := h.Servers()
	if !slices.ContainsFunc(all, func(s host.ServerReport) bool { return s.Scope != config.ScopeShared }) {
		return all
	}
	for _, own := range run.Servers() {
		if i := slices.IndexFunc(all, func(s host.ServerReport) bool { return s.Name == own.Name }); i >= 0 {
			own.Instances = all[i].Instances
			all[i] = own
		}
	}
	return all
}

// logins leaves out the servers that keep no login, or whose store is slow to answer.
func logins(ctx context.Context, run *host.Run, servers []host.ServerReport) map[string]sdk.LoginStatus {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	all := map[string]sdk.LoginStatus{}
	for _, s := range servers {
		if s.State == host.StateFailed {
			continue
		}
		if status, err := run.LoginStatus(ctx, s.Name); err == nil {
			all[s.Name] = status
		}
	}
	return all
}

// Connect brings the servers of req to where a new host would have them. It waits for the servers that are connecting.
// It tries again the servers that may have a login by now, and the failed servers that the request needs.
func Connect(ctx context.Context, run *host.Run, req Request, login sdk.LoginUI) {
	due := map[host.State]bool{
		host.StateConnecting:    true,
		host.StateLoginRequired: true,
		host.StateFailed:        req.Op != Report || req.Check,
		host.StateIdle:          req.Check,
	}
	var wg sync.WaitGroup
	for _, s := range run.Servers() {
		if req.covers(s.Name) && due[s.State] {
			wg.Go(func() { _ = run.Connect(ctx, s.Name, login) }) // The failure is in the server's report.
		}
	}
	wg.Wait()
}
