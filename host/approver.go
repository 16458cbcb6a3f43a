package host

import (
	"context"

	"github.com/mooring/mooring/host/internal/waiting"
	"github.com/mooring/mooring/sdk"
)

// A Person can be asked about calls, and to fill in forms.
type Person interface {
	sdk.Approver
	sdk.Elicitor
}

// Attend shows a person the questions that wait for the config's approver, now and until ctx ends. The first answer
// counts. An approver other than the terminal or the page keeps its questions unless it fails. Attend does not wait.
// If the person is an [sdk.Settler], they are told how each question has ended.
func (h *Host) Attend(ctx context.Context, person Person) { h.questions.Attend(ctx, person) }

// ApprovalLink returns an address that leads to the approver's page. Whoever has it can approve calls.
func (h *Host) ApprovalLink(ctx context.Context) (string, error) {
	return h.questions.Link(ctx, h.state.Load().plugins.approver())
}

// Approve asks the config's approval plugin, which starts when it is first needed.
func (p *Plugins) Approve(ctx context.Context, call sdk.Approval) (sdk.Decision, error) {
	viaList := func() (sdk.Decision, error) { return p.questions.Approve(ctx, p.approver(), call) }
	return orStandby(ctx, p, viaList, Person.Approve, call)
}

// Elicit asks the same plugin as Approve.
func (p *Plugins) Elicit(ctx context.Context, question sdk.Elicitation) (sdk.Answer, error) {
	viaList := func() (sdk.Answer, error) { return p.questions.Elicit(ctx, p.approver(), question) }
	return orStandby(ctx, p, viaList, Person.Elicit, question)
}

func (p *Plugins) approver() waiting.Plugin {
	return waiting.Plugin{Dialer: p.dialer, Resolver: p.resolver}
}

// orStandby applies [Options.Standby].
func orStandby[Q, A any](
	ctx context.Context, p *Plugins, viaList func() (A, error), ask func(Person, context.Context, Q) (A, error), q Q,
) (A, error) {
	if p.standby == nil {
		return viaList()
	} else if person := p.standby(); person != nil && p.resolver.Registry.Config.Approver == nil {
		return ask(person, ctx, q)
	}
	answer, err := viaList()
	if person := p.standby(); person != nil && err != nil && ctx.Err() == nil {
		return ask(person, ctx, q)
	}
	return answer, err
}
