// Package trial judges calls that are not made: past ones, and those of another caller. It rebuilds each
// call's request, and leaves the decision to the guard's own stages.
package trial

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/guard"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/rules"
	"github.com/mooring/mooring/internal/secret/redact"
)

// A Call has the fields of host.TrialCall.
type Call struct {
	Time                             time.Time
	Duration                         time.Duration
	Caller, Client, Subject, Project string
	Claims                           json.RawMessage
	SomeClaims                       bool
	Seen                             []string
	Conversation, Counter            string
	Server, Tool, RemoteTool         string
	Method, Target                   string
	Arguments                        json.RawMessage
	Undelivered, Stopped             bool
}

// A Trial is for one goroutine.
type Trial struct {
	fleet *fleet.Fleet
	// own has the servers whose tools stand for those of every caller.
	own       *fleet.View
	rehearsal *guard.Rehearsal
	labels    labels
}

// New returns a trial in which nobody has seen or called anything.
func New(f *fleet.Fleet, own *fleet.View, g *guard.Guard) *Trial {
	return &Trial{fleet: f, own: own, rehearsal: g.Rehearse(), labels: labels{}}
}

// Judge decides about a call. If the call would be sent, it counts for the later ones.
func (t *Trial) Judge(ctx context.Context, c Call, rights *catalog.Rights) (guard.Ruling, error) {
	r := t.requestOf(c, rights)
	s, doubt, refusal := t.locate(r, c)
	if refusal != nil {
		t.unmark(c)
		return guard.Ruling{Decision: guard.Refuse, Reason: refusal.Error()}, nil
	}
	ruling, err := t.rehearsal.Judge(ctx, r, s)
	if bytes.Contains(r.Arguments, []byte(redact.Mask)) && r.Settled.ReadArguments {
		doubt = cmp.Or(doubt, "a part of its arguments was redacted")
	}
	ruling.Doubt = doubt
	mayAsk := ruling.Decision == guard.Ask || ruling.Decision == guard.Unknown
	if passes := ruling.Decision == guard.Allow || mayAsk && !c.Stopped; passes && !c.Undelivered {
		t.rehearsal.Count(r)
		t.labels.mark(c, s.Config.Labels)
	} else {
		t.unmark(c)
	}
	return ruling, err
}

// unmark takes a call that would not be sent. If it was sent, later lines have seen its labels for no reason.
func (t *Trial) unmark(c Call) {
	if e := t.fleet.Current().Entry(c.Server); e != nil && !c.Stopped && !c.Undelivered {
		t.labels.spare(c, e.Config.Labels)
	}
}

func (t *Trial) requestOf(c Call, rights *catalog.Rights) *request.Request {
	view := t.fleet.NewView(fleet.Selection{Rights: rights}, fleet.Viewer{Subject: c.Subject})
	run := &request.Run{View: view, Seen: new(rules.Seen), Counter: c.Counter}
	run.Seen.Mark(t.labels.seenBy(c), 0)
	r := &request.Request{
		Who:      request.Identity{Run: run, Name: c.Caller, Client: c.Client, Claims: c.Claims},
		Name:     cmp.Or(c.Tool, c.Method),
		Method:   c.Method,
		DryRun:   true,
		Supposed: &request.Supposition{Time: c.Time, Project: c.Project},
	}
	if c.SomeClaims {
		r.Who.Claims, r.Supposed.KnowsClaim = partOf(c.Claims)
	}
	return r
}
