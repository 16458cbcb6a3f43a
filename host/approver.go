package host

import (
	"context"

	"github.com/mooring/mooring/host/internal/guard"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/internal/state/audit"
	"github.com/mooring/mooring/sdk"
)

// A Person can be asked about calls, and to fill in forms.
type Person interface {
	sdk.Approver
	sdk.Elicitor
}

// Approve asks the config's approval plugin, which starts when it is first needed.
func (p *Plugins) Approve(ctx context.Context, call sdk.Approval) (sdk.Decision, error) {
	return askApprover(ctx, p, Person.Approve, call)
}

// Elicit asks the same plugin as Approve.
func (p *Plugins) Elicit(ctx context.Context, question sdk.Elicitation) (sdk.Answer, error) {
	return askApprover(ctx, p, Person.Elicit, question)
}

func askApprover[Q, A any](
	ctx context.Context, p *Plugins, ask func(Person, context.Context, Q) (A, error), q Q,
) (answer A, err error) {
	if person := p.onStandby(); person != nil && p.resolver.Registry.Config.Approver == nil {
		return ask(person, ctx, q)
	}
	audit.NoteApprover(ctx, guard.NameOfApprover(p.resolver.Registry.Approver().Plugin))
	plugin, err := p.dialer.Start(ctx, wire.Approval, p.resolver.Plugin(ctx, p.resolver.Registry.Approver()))
	if err == nil {
		defer p.dialer.KeepApprover(plugin)
		if answer, err = ask(wire.NewApprovalClient(plugin.Process.Conn, plugin.Settings), ctx, q); err != nil {
			err = plugin.Process.Explain(err)
		}
	}
	if person := p.onStandby(); person != nil && err != nil && ctx.Err() == nil {
		return ask(person, ctx, q)
	}
	return answer, p.dialer.Redactor.Error(err)
}

func (p *Plugins) onStandby() Person {
	if p.standby == nil {
		return nil
	}
	return p.standby()
}
