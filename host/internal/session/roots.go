package session

import (
	"context"
	"time"

	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/mcp/protocol"
)

// A server takes up its roots in the background, and does not say when it has. Calls that
// came at once would find server-filesystem with no folder, so they wait for a ping, and then for rootsPause.
const rootsPing, rootsPause = 2 * time.Second, 100 * time.Millisecond

// maxRootsHold keeps a client that does not answer for its roots from holding up its own calls for long.
const maxRootsHold = 5 * time.Second

// RootsChanged says that Options.Roots has another answer. It returns when the server has had the time to ask.
func (s *Session) RootsChanged(ctx context.Context) {
	if s.conn.modern() { // That era asks during each call.
		return
	}
	ctx, cancel := context.WithTimeout(ctx, rootsPing)
	defer cancel()
	s.questions.rootsTaken.Store(nil)
	if s.requests.notify(ctx, Caller{}, protocol.RootsChanged) == nil {
		_ = s.requests.ping(ctx) // A call meets the same failure.
	}
}

// holdCallsForRoots is called when the server asks for Options.Roots. It holds calls only the first time
// since they last changed. answered is to be called once they have been sent.
func (qs *questions) holdCallsForRoots() (answered func()) {
	taken, release := context.WithTimeout(qs.conn.ctx, maxRootsHold)
	if !qs.rootsTaken.CompareAndSwap(nil, new(taken.Done())) {
		return release
	}
	return func() {
		defer release()
		ctx, cancel := context.WithTimeout(taken, rootsPing)
		defer cancel()
		_ = qs.requests.ping(ctx) // A call meets the same failure.
		_ = async.Sleep(taken, rootsPause)
	}
}

func (qs *questions) awaitRoots(ctx context.Context) {
	if taken := qs.rootsTaken.Load(); taken != nil {
		async.AwaitAll(ctx, *taken)
	}
}
