package guard

import (
	"context"
	"errors"

	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
)

// ErrRightLost ends a request whose caller no longer has the right to it.
var ErrRightLost = errors.New("the caller has lost the right to it")

// JudgeAnswer applies the rights and the rules again before a server gets input that it has asked for,
// since that input may hold what the caller has seen since the request was admitted. e is the
// server's entry in force, or nil.
func (g *Guard) JudgeAnswer(ctx context.Context, r *request.Request, e *fleet.Entry) error {
	if e != nil && !isGranted(r, e) {
		return ErrRightLost
	}
	s := r.View().Server(r.Server)
	if g.IsEmpty() || s == nil {
		return nil
	}
	if need := g.storedLabelReader(r, s); need.rule != "" && !need.onlyLogs {
		if _, err := g.counters.read(ctx, r); err != nil {
			return g.counters.withoutStore(ctx, r, need, err)
		}
	}
	matches, _ := g.match(r, s, r.Who.Run.Seen.Now())
	asks, err := objections(r, matches, nil)
	if asks = r.Settled.Verdicts.Unwaived(asks); len(asks) > 0 {
		_, err = g.askPerson(ctx, r, asks)
	}
	return err
}

func isGranted(r *request.Request, e *fleet.Entry) bool {
	if r.Tool == nil {
		return r.View().Rights().AllowsServer(r.Server)
	}
	return r.View().Rights().AllowsTool(e.Policy(), r.Tool)
}
