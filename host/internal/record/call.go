package record

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/rules"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/state/audit"
)

// A Call is the record of one request, from its start to its end.
type Call struct {
	Began time.Time
	// IsHosts means that the request calls a tool which no server has, such as the one for searching.
	IsHosts bool

	request *request.Request
	// first is the recorder under which the request began.
	first *Recorder
	// labels are those that the caller had seen by then.
	labels *rules.Labels
	// line is made when it is first needed.
	line               *audit.Line
	inAudit, inHistory audit.Flight
	isSent             bool
	// fullName is set for a tool that no server has, whose name in line may have been cut short.
	fullName string
}

// An Ending is what has come of a request.
type Ending struct {
	// Err is the error as it arose, and Shown the same as the caller gets it.
	Err, Shown           error
	IsError, IsSuspended bool
	ResultBytes          int
}

// Begin costs next to nothing, so that a host without records pays for none.
func (rec *Recorder) Begin(r *request.Request) Call {
	return Call{Began: time.Now(), request: r, first: rec, labels: r.Who.Run.Seen.Now()}
}

// Asking notes that the request waits for a person, so that it leaves a line even if this process is killed.
func (c *Call) Asking(rec *Recorder) {
	if rec.IsOn() && !c.isSent {
		c.leaveTrace(rec, audit.NotSent, request.Cause{
			By: audit.ByApproval, Words: "it needs approval, and Mooring was killed before it was sent",
		})
	}
}

// Sending is [Call.Asking] for a request that is about to be sent.
func (c *Call) Sending(rec *Recorder) {
	if rec.IsOn() && !c.isSent {
		c.isSent = true
		c.leaveTrace(rec, audit.Unknown, request.Cause{Words: "Mooring was killed while the call was in flight"})
	}
}

// leaveTrace replaces the line that the call is to have if this process is killed.
func (c *Call) leaveTrace(rec *Recorder, outcome audit.Outcome, cause request.Cause) {
	c.inHistory.End()
	c.inAudit.End()
	c.inHistory, c.inAudit = audit.Flight{}, audit.Flight{}
	c.describe(rec)
	c.noteDecision()
	c.line.Outcome, c.line.Cause, c.line.StoppedBy = outcome, cause.Words, cause.By
	if rec.history != nil {
		c.inHistory = rec.history.Begin(c.line)
	}
	if rec.Audit != nil {
		c.inAudit = rec.Audit.Begin(c.forAudit(rec, nil))
	}
}

// IsWanted reports whether the call has a line to write. rec is the recorder in force.
func (c *Call) IsWanted(rec *Recorder) bool { return rec.IsOn() || c.first.IsOn() || c.line != nil }

// End writes the call's line, and returns it without its arguments. rec is the recorder in force.
func (c *Call) End(rec *Recorder, ending Ending) *audit.Line {
	if c.line == nil {
		c.describe(rec)
	}
	c.noteDecision()
	line, r := c.line, c.request
	line.DurationMS = float64(time.Since(c.Began).Microseconds()) / 1000
	line.Outcome, line.ResultBytes = outcomeOf(r.Settled.Decision, ending), ending.ResultBytes
	cause := causeOf(line.Outcome, ending.Err)
	if r.IsCall() && r.Tool == nil && !c.IsHosts && c.IsWanted(rec) {
		lack := r.View().Lack(r.Name)
		line.WantedServer, line.WantedTool = lack.Server, rec.dialer.Redactor.String(lack.RemoteTool)
		if lack.RemoteTool == "" {
			c.fullName, line.Tool = line.Tool, withoutArguments(line.Tool)
		} else { // The name is that of a real tool, which the caller's key must not hide.
			line.Tool = rec.dialer.Redactor.Excerpt(r.Name, 200)
		}
		if errors.Is(ending.Err, failure.ErrUnknownTool) && !errors.Is(ending.Err, failure.ErrCollision) {
			cause = r.NotOffered(lack.Reason)
		}
	}
	if line.Cause, line.StoppedBy = "", cause.By; cause.Words != "" {
		line.Cause = c.redactor(rec).Excerpt(cause.Words, 400)
	}
	c.write(rec, ending.Shown)
	return line
}

// withoutArguments cuts a name where arguments would begin, since a model or a script may put a whole call there.
func withoutArguments(name string) string {
	if at := strings.IndexAny(name, ` ({<=,"`); at >= 0 {
		return name[:at] + "…"
	}
	return name
}

func (c *Call) write(rec *Recorder, shown error) {
	if rec.history != nil {
		rec.history.Write(c.line, c.inHistory)
	} else {
		c.inHistory.End()
	}
	if rec.Audit == nil { // A call that began under an audit log ends in it.
		rec = c.first
	}
	if rec.Audit == nil {
		c.inAudit.End()
	} else if err := rec.Audit.Write(c.forAudit(rec, shown), c.inAudit); err != nil {
		rec.dialer.Log.Error("calls are denied until one can be recorded", "error", err)
	}
}

// forAudit adds the error only beside the arguments, because it may quote them.
func (c *Call) forAudit(rec *Recorder, shown error) *audit.Line {
	if !rec.withArguments {
		return c.line
	}
	line := *c.line
	line.Tool = cmp.Or(c.fullName, line.Tool)
	line.Arguments = c.redactor(rec).StrippedJSON(c.request.Arguments)
	if shown != nil {
		line.Error = shown.Error()
	}
	return &line
}

// redactor is for a line's free text, which may hold a key of the caller's.
func (c *Call) redactor(rec *Recorder) *redact.Redactor {
	return rec.dialer.Redactor.For(c.request.Who.Subject())
}

// describe makes the line, with who has asked for what. Only the host's secrets are masked in the names of the person,
// the client and the tool, since a person could otherwise hide such a name by entering it as a key.
func (c *Call) describe(rec *Recorder) {
	r, redactor := c.request, rec.dialer.Redactor
	line := &audit.Line{
		Time:         c.Began.UTC(),
		ID:           r.ID,
		Caller:       r.Who.Name,
		Client:       redactor.Excerpt(r.Who.Client, 200),
		Subject:      r.Who.Subject(),
		Project:      r.Project(),
		Address:      r.Who.Address,
		Conversation: r.Who.Run.Conversation,
		Counter:      r.Who.Run.Counter,
		Method:       protocol.CallTool,
	}
	if held := r.Held(); held != nil {
		line.Project = cmp.Or(held.Key().Project, line.Project)
	}
	switch {
	case !r.IsCall():
		line.Server, line.Method, line.Target = r.Server, r.Method, c.redactor(rec).Excerpt(r.Target, 2000)
	case r.Tool != nil:
		line.Server, line.Tool, line.RemoteTool = r.Server, r.Name, redactor.String(r.Tool.Name)
	case c.IsHosts:
		line.Tool, line.RemoteTool = r.Name, r.Name
	default:
		line.Tool = c.redactor(rec).Excerpt(r.Name, 200)
	}
	if r.Who.Claims != nil && rec.IsOn() {
		rec.claims.describe(line, r.Who.Claims, redactor)
	}
	c.line = line
}

// noteDecision adds what the stages have settled so far.
func (c *Call) noteDecision() {
	line, settled := c.line, &c.request.Settled
	line.Decision, line.ApprovedBy = string(settled.Decision), settled.Verdicts.Approver()
	if line.Logged, line.Rule = settled.Logged, settled.Verdicts.Last(); line.Rule == "" && line.Logged != nil {
		line.Rule = line.Logged[0]
	}
	labels := c.labels
	if settled.MatchedUnder != 0 {
		labels = settled.Labels
	}
	line.Seen = labels.Names(settled.Mark, c.request.Who.Run.Began)
}
