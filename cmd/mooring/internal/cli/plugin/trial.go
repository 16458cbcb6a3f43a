package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/exit"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/terminal"
	"github.com/mooring/mooring/internal/plugin/contract"
	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/plugin/settings"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/text/printable"
)

// A trial is one run of the contract checks against a binary.
type trial struct {
	env      *command.Env
	spec     launch.Spec
	subject  contract.Subject
	redactor *redact.Redactor
	results  []checkResult
}

type checkResult struct {
	Kind   wire.Kind `json:"kind"`
	Name   string    `json:"name"`
	Result string    `json:"result"`
	Detail string    `json:"detail"`
}

const (
	checkPassed  = "pass"
	checkFailed  = "fail"
	checkSkipped = "skip"
	// anyKind labels the checks of the process itself.
	anyKind wire.Kind = "plugin"
)

func (t *trial) start(ctx context.Context) (*launch.Process, error) {
	return launch.Start(ctx, t.spec, t.redactor.Logger(t.env.Logger(hclog.Error)), t.redactor)
}

func (t *trial) run(ctx context.Context, only wire.Kind) {
	process, err := t.start(ctx)
	t.record(anyKind, "it answers the handshake", err)
	if err != nil {
		return
	}
	description := process.Description
	if !process.Stop() {
		err = errors.New("it had to be killed, so it would outlive a host that crashed")
	}
	t.record(anyKind, "it exits when its stdin ends", err)
	if err != nil {
		return // Each further check would wait for that too.
	}

	kinds := slices.DeleteFunc(wire.Kinds(), func(kind wire.Kind) bool {
		if only != "" {
			return kind != only
		}
		return !slices.ContainsFunc(description.Contracts, func(c wire.Contract) bool { return c.Kind == kind })
	})
	if description.Name == "" || description.Version == "" || len(kinds) == 0 {
		err = errors.New("it must give a name, a version, and a contract of the kind " + kindNames())
	}
	t.record(anyKind, "it describes itself", err)
	for _, kind := range kinds {
		t.subject.Contract, err = description.Negotiate(kind)
		t.record(kind, "it speaks this Mooring's version of the contract", err)
		if err != nil {
			continue
		}
		settings.LearnSecrets(t.subject.Contract.Schema, t.subject.Settings, t.redactor)
		for _, check := range contract.SuiteForBinary(kind) {
			if err := t.check(ctx, check); ctx.Err() == nil {
				t.record(kind, check.Name, err)
			}
		}
	}
}

// check starts the plugin anew, so that a crash fails one check.
func (t *trial) check(ctx context.Context, check contract.Check) error {
	process, err := t.start(ctx)
	if err != nil {
		return err
	}
	defer process.Stop()
	t.subject.Conn = process.Conn
	if err = check.Run(ctx, t.subject); errors.Is(err, wire.ErrPluginLost) {
		return process.Explain(err)
	}
	return err
}

func (t *trial) record(kind wire.Kind, name string, err error) {
	r, style := checkResult{kind, name, checkSkipped, ""}, terminal.Yellow
	switch {
	case err == nil:
		r.Result, style = checkPassed, terminal.Green
	case errors.Is(err, contract.ErrNeedsSettings):
		r.Detail = err.Error() + "; give --settings"
	case errors.Is(err, contract.ErrNeedsServer):
		r.Detail = err.Error() + "; give --url, or a command after --"
	default:
		r.Result, r.Detail, style = checkFailed, t.redactor.String(err.Error()), terminal.Red
	}
	repeated := len(t.results) > 0 && t.results[len(t.results)-1].Detail == r.Detail
	t.results = append(t.results, r)
	if t.env.JSON {
		return
	}
	fmt.Fprintf(t.env.Stdout, "%s  %s: %s\n", t.env.Stdout.Paint(style, r.Result), kind, name)
	if r.Detail != "" && !repeated {
		fmt.Fprintln(t.env.Stdout, "      "+strings.ReplaceAll(printable.Text(r.Detail), "\n", "\n      "))
	}
}

func (t *trial) finish(strict bool) (err error) {
	count := map[string]int{}
	for _, r := range t.results {
		count[r.Result]++
	}
	passed, failed, skipped := count[checkPassed], count[checkFailed], count[checkSkipped]
	result, summary := checkPassed, fmt.Sprintf("%d passed, %d failed, %d skipped", passed, failed, skipped)
	if failed > 0 {
		result = checkFailed
	} else if skipped > 0 {
		result = "incomplete"
		label := t.env.Stdout.Paint(terminal.Yellow, "INCOMPLETE:")
		summary = label + " " + summary + ". This is not a pass until the skipped checks have run."
	}
	if t.env.JSON {
		err = show.JSON(t.env.Stdout, struct {
			Result string        `json:"result"`
			Checks []checkResult `json:"checks"`
		}{result, t.results})
	} else {
		_, err = fmt.Fprintln(t.env.Stdout, summary)
	}
	if err == nil && (result == checkFailed || strict && result != checkPassed) {
		return exit.Check
	}
	return err
}
