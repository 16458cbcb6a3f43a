// Package approvaltty is the approval plugin that asks at the controlling terminal,
// so it works whatever stdin and stdout are. It has no settings.
package approvaltty

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/mooring/mooring/plugins/internal/display"
	"github.com/mooring/mooring/sdk"
	"github.com/mooring/mooring/sdk/serve"
)

// Plugin returns the plugin.
func Plugin() serve.Plugin {
	return serve.Plugin{Name: "approval-tty", Approver: newApprover()}
}

// Main serves the plugin and exits.
func Main() { serve.Main(Plugin()) }

// maxDescription keeps a server's own words from pushing the call out of sight.
const maxDescription = 300

type approver struct {
	// turn is taken by the prompt that has the terminal.
	turn chan turn
}

// A turn is what one prompt leaves for the next.
type turn struct {
	// prompts counts those so far.
	prompts int
	// interrupted means that the last one was withdrawn while the person may have been answering it.
	interrupted bool
}

func newApprover() *approver {
	a := &approver{turn: make(chan turn, 1)}
	a.turn <- turn{}
	return a
}

var _ sdk.Elicitor = (*approver)(nil)

// converse waits its turn, and then lends talk the terminal.
func (a *approver) converse(ctx context.Context, talk func(*dialog) error) error {
	var t turn
	select {
	case t = <-a.turn:
		defer func() { a.turn <- t }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	tty, err := openTerminal()
	if err != nil {
		return err
	}
	defer tty.close()
	d := &dialog{ctx: ctx, tty: tty}
	if t.prompts++; t.interrupted {
		d.number = strconv.Itoa(t.prompts)
	}
	err = talk(d)
	if t.interrupted = err != nil && ctx.Err() != nil; err != nil {
		d.say("\n(No answer was given.)")
	}
	return err
}

func (a *approver) Approve(ctx context.Context, call sdk.Approval) (sdk.Decision, error) {
	var decision sdk.Decision
	err := a.converse(ctx, func(d *dialog) error {
		d.say("\nA tool call needs your approval.")
		d.field("Server", call.Server)
		d.field("Tool", call.Tool)
		if call.RemoteTool != call.Tool {
			d.field("Its name", call.RemoteTool)
		}
		d.field("Caller", call.Caller)
		d.field("Person", cmp.Or(call.SubjectName, call.Subject))
		d.field("Agent", call.Client)
		d.field("Project", call.Project)
		d.field("Why", call.Reason)
		d.field("About", shorten(strings.Join(strings.Fields(call.Description), " "), maxDescription))
		d.field("Hints", display.Hints(call.Annotations))
		d.say("  Arguments:")
		d.quoteJSON(call.Arguments)
		// Long arguments scroll the name away, so the question repeats it.
		offer, choices := "[y] once, [a] for the rest of this run, [N] deny: ", []string{"no", "yes", "always"}
		if call.Reason != "" {
			offer, choices = "[y] once, [N] deny: ", choices[:2]
		}
		choice, err := d.choose("Run "+display.Escape(call.Tool)+"? "+offer, choices...)
		decision = sdk.Decision{Allow: choice == "yes" || choice == "always", ForRun: choice == "always"}
		return err
	})
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return sdk.Decision{}, err
	case !decision.Allow:
		decision.Reason = "denied at the terminal"
	}
	return decision, nil
}
