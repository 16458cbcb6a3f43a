package host

import "github.com/mooring/mooring/host/internal/failure"

// Match these with [errors.Is]. An error may match several, and also
// [sdk.ErrLoginRequired] or a context's.
var (
	// ErrUnknownTool means that the tool set has no such name, or that the
	// operator has since removed the tool. Nothing was sent.
	ErrUnknownTool = failure.ErrUnknownTool
	// ErrNotFound means that there is no such resource, prompt or skill, or none that the operator allows.
	ErrNotFound = failure.ErrNotFound
	// ErrArguments means that the arguments are not one unambiguous JSON object.
	// Nothing was sent.
	ErrArguments = failure.ErrArguments
	// ErrDenied means that a call was denied or not approved, that input which the server required
	// was refused, or that what it sent failed the lock, its skill's digest or a policy.
	ErrDenied = failure.ErrDenied
	// ErrRefused means that the server answered with an error in place of a
	// result. [errors.As] gives its [*jsonrpc.Error].
	ErrRefused = failure.ErrRefused
	// ErrUnavailable means that a server or its plugin could not be reached. The
	// call did not run, and may be made again.
	ErrUnavailable = failure.ErrUnavailable
	// ErrOutcomeUnknown means that a call was sent and no result came back. It
	// may have run, and the host never sends it again.
	ErrOutcomeUnknown = failure.ErrOutcomeUnknown
	// ErrLimit means that a message was too long or too deeply nested.
	ErrLimit = failure.ErrLimit
	// ErrCollision means that a name is claimed twice, so that a run cannot start
	// or a tool was left out, or that several servers could own a URI.
	ErrCollision = failure.ErrCollision
	// ErrClosed means that the host has been closed.
	ErrClosed = failure.ErrClosed
)

// public redacts an error that leaves the package. Nil stays nil.
func (r *Run) public(err error) error {
	if err == nil {
		return nil
	}
	return failure.Public(err, r.redactor())
}
