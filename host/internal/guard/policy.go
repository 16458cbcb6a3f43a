package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/sdk"
)

const policyTimeout = 10 * time.Second

var errPolicyLate = fmt.Errorf("it gave no answer within %v", policyTimeout)

// A policy is a plugin that is kept running, or else an embedder's value.
type policy struct {
	name   string
	plugin *launch.Keeper
	value  sdk.Policy
}

// A question is one of the methods of a policy, with its arguments.
type question func(context.Context, sdk.Policy) (sdk.Verdict, error)

func (g *Guard) startPolicies(ctx context.Context) error {
	for _, use := range g.config().Policies {
		plugin := launch.NewKeeper(func(ctx context.Context) (*launch.Handle, error) {
			return g.Dialer.Start(ctx, wire.Policy, g.Resolver.Plugin(ctx, &use))
		})
		g.policies = append(g.policies, policy{name: use.Plugin, plugin: plugin})
		if _, err := plugin.Get(ctx); err != nil {
			err = fmt.Errorf("policy %q: %w", use.Plugin, err)
			return failure.Public(sdk.Tag(err, failure.ErrUnavailable), g.Dialer.Redactor)
		}
	}
	for _, value := range g.Policies {
		g.policies = append(g.policies, policy{name: fmt.Sprintf("%T", value), value: value})
	}
	return nil
}

// ask gives a verdict that denies if the policy fails, is late, or gives one that cannot be used.
func (g *Guard) ask(ctx context.Context, r *request.Request, p policy, q question) (sdk.Verdict, request.Objection) {
	ctx, cancel := context.WithTimeoutCause(ctx, policyTimeout, errPolicyLate)
	defer cancel()
	verdict, err := p.answer(ctx, q)
	if err == nil && !verdict.Deny && len(verdict.Replacement) > 0 {
		if verdict.Replacement, err = rawjson.Unambiguous(verdict.Replacement); err != nil {
			err = errors.New("its replacement is not one JSON object with distinct keys")
		}
	}
	o := request.Objection{Rule: request.PolicyPrefix + p.name}
	if err != nil {
		o.Recorded = "It failed."
		g.Dialer.Log.Warn("a policy failed, and so denies", "policy", p.name, "error", g.redactor(r).Error(err))
		verdict = sdk.Verdict{Deny: true, Reason: "It failed: " + redact.WithoutOutput(err)}
	}
	o.Reason = cmp.Or(verdict.Reason, "It gave no reason.")
	return verdict, o
}

func (p policy) answer(ctx context.Context, q question) (sdk.Verdict, error) {
	if p.value != nil {
		return async.Interruptibly(ctx, func() (sdk.Verdict, error) { return q(ctx, p.value) })
	}
	plugin, err := p.plugin.Get(ctx)
	if err != nil {
		return sdk.Verdict{}, err
	}
	verdict, err := q(ctx, wire.NewPolicyClient(plugin.Process.Conn, plugin.Settings))
	if errors.Is(err, wire.ErrPluginLost) {
		err = plugin.Process.Explain(err)
	}
	return verdict, err
}

// describe returns a request as a policy sees it.
func (g *Guard) describe(r *request.Request) sdk.Call {
	run := r.Who.Run
	call := sdk.Call{
		ID:          r.ID,
		Caller:      r.Who.Name,
		Subject:     r.Who.Subject(),
		SubjectName: g.SubjectName(r.Who),
		Claims:      r.Who.Claims,
		Client:      r.Who.Client,
		Project:     r.Project(),
		Seen:        run.Seen.Now().Names(r.Settled.Mark, run.Began),
		Server:      r.Server,
		Method:      r.Method,
		Arguments:   r.Arguments,
		DryRun:      r.DryRun,
	}
	if r.Tool != nil {
		call.Tool, call.RemoteTool, call.Annotations = r.Tool.Imported, r.Tool.Name, r.Tool.Annotations
	}
	return call
}
