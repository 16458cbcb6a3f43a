package gateway

import (
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// asksElsewhere reports whether the operator answers for a client outside it, on a page or in a terminal.
func (e *endpoint) asksElsewhere(can capabilities) bool {
	return e.opts.Operator && !can.Form && e.opts.HasApprover != nil && e.opts.HasApprover()
}

// toldOfWaits returns the same caller, whose client is told where a call waits for approval. That comes as the first
// progress of the call, and as a log message. It is logged only where the gateway declares logging itself.
func (e *endpoint) toldOfWaits(caller host.Caller) host.Caller {
	if !e.opts.Operator || caller.Approver != nil {
		return caller
	}
	report, log, level := caller.Progress, caller.Log, caller.LogLevel
	logs := log != nil && e.opts.Only == "" && protocol.Severity(level) <= protocol.Severity("notice")
	var reported bool
	caller.Waiting = func(directions string) {
		if logs {
			log(host.LogMessage{Level: "notice", Logger: "mooring", Data: rawjson.Quote(directions)})
		}
		if report != nil && !reported {
			reported = true
			report(host.Progress{Message: directions})
		}
	}
	if report != nil {
		caller.Progress = func(p host.Progress) {
			if !reported || p.Done > 0 { // MCP wants progress to increase, and zero has been used.
				report(p)
			}
		}
	}
	return caller
}
