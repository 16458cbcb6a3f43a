package waiting

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mooring/mooring/host/internal/dial"
	"github.com/mooring/mooring/host/internal/resolve"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/internal/state/audit"
	"github.com/mooring/mooring/sdk"
)

const terminalPlugin, pagePlugin = "approval-tty", "approval-web"

// A Plugin is the approval plugin of one config. It starts when it is first needed.
type Plugin struct {
	Dialer   *dial.Dialer
	Resolver *resolve.Resolver
}

// A role says how a plugin shares its questions with those who attend the list.
type role int

const (
	// A soleAuthority may ask somebody other than the operator, so attendants get only what it fails to ask.
	soleAuthority role = iota
	// A peer asks the operator, as attendants do.
	peer
	// A lastResort is a peer that the config does not name. It is asked only if nobody attends.
	lastResort
)

func (p Plugin) name() string { return p.Resolver.Registry.Approver().Plugin }

func (p Plugin) role() role {
	switch {
	case p.Resolver.Registry.Config.Approver == nil:
		return lastResort
	case p.name() == terminalPlugin, p.name() == pagePlugin:
		return peer
	}
	return soleAuthority
}

// whoAnswers is for a plugin that does not say.
func (p Plugin) whoAnswers() string {
	switch p.name() {
	case terminalPlugin:
		return audit.LocalUser() + " at the terminal"
	case pagePlugin:
		return audit.LocalUser() + " on the approval page"
	}
	return fmt.Sprintf("the approver %q", p.name())
}

// Directions tell the operator where a call waits and how to get there. They are empty unless that is the page.
func (p Plugin) Directions() string {
	if p.name() != pagePlugin {
		return ""
	}
	approve := dial.CommandLine(p.Resolver.Registry.Config, "approve")
	return fmt.Sprintf("Calls wait on the approval page. To open it, run `%s --open`. "+
		"To answer in a terminal, run `%[1]s`", approve)
}

// A pluginView is the plugin as the view of one question.
type pluginView struct {
	plugin Plugin
	// asked is nil unless the plugin has started.
	asked *wire.ApprovalClient
}

func (v *pluginView) Approve(ctx context.Context, call sdk.Approval) (decision sdk.Decision, err error) {
	err = v.use(ctx, func() (err error) {
		decision, err = v.asked.Approve(ctx, call)
		return err
	})
	decision.By = cmp.Or(decision.By, v.plugin.whoAnswers())
	return decision, err
}

func (v *pluginView) Elicit(ctx context.Context, e sdk.Elicitation) (answer sdk.Answer, err error) {
	err = v.use(ctx, func() (err error) {
		answer, err = v.asked.Elicit(ctx, e)
		return err
	})
	return answer, err
}

func (v *pluginView) Settle(ctx context.Context, outcome sdk.Outcome) {
	if v.asked != nil {
		v.asked.Settle(ctx, outcome)
	}
}

func (v *pluginView) link(ctx context.Context) (link string, err error) {
	err = v.use(ctx, func() (err error) {
		link, err = v.asked.Link(ctx)
		return err
	})
	if errors.Is(err, errors.ErrUnsupported) {
		const text = `the approver %q has no page; for one, put approver %q {} in the config`
		return "", sdk.Tag(fmt.Errorf(text, v.plugin.name(), pagePlugin), errors.ErrUnsupported)
	}
	return link, err
}

// use sets v.asked, and calls f.
func (v *pluginView) use(ctx context.Context, f func() error) error {
	dialer, resolver := v.plugin.Dialer, v.plugin.Resolver
	started, err := dialer.Start(ctx, wire.Approval, resolver.Plugin(ctx, resolver.Registry.Approver()))
	if err != nil {
		return dialer.Redactor.Error(err)
	}
	defer dialer.KeepApprover(started)
	v.asked = wire.NewApprovalClient(started.Process.Conn, started.Settings)
	if err := f(); err != nil {
		return dialer.Redactor.Error(started.Process.Explain(err))
	}
	return nil
}
