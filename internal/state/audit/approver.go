package audit

import (
	"context"
	"os"
	"os/user"
	"sync/atomic"
)

type approverKey struct{}

// WatchApprover returns the context for one question, and a function that says who was asked last, or "".
func WatchApprover(ctx context.Context) (_ context.Context, asked func() string) {
	name := new(atomic.Pointer[string])
	name.Store(new(string))
	return context.WithValue(ctx, approverKey{}, name), func() string { return *name.Load() }
}

// NoteApprover says who is being asked, in words that fit after "approved by". Only the code that reaches a person
// knows that, since one approver may hand the question to another.
func NoteApprover(ctx context.Context, who string) {
	if name, isWatched := ctx.Value(approverKey{}).(*atomic.Pointer[string]); isWatched {
		name.Store(&who)
	}
}

// LocalUser names the person who runs this process.
func LocalUser() string {
	if current, err := user.Current(); err == nil && current.Username != "" {
		return current.Username
	} else if name := os.Getenv("USER"); name != "" {
		return name
	}
	return "the local user"
}
