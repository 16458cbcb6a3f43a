package account

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/plugin/pendinglogin"
	"github.com/mooring/mooring/sdk"
)

// codeTimeout is just within the five minutes that the host allows a login.
const codeTimeout = 295 * time.Second

var errCancelled = errors.New("the person has cancelled it")

// A codeRunner runs one [codeLogin].
type codeRunner struct {
	page    *Page
	run     *host.Run
	attempt attempt
	login   codeLogin
	// shown is closed once the record has the address, or the end of the login.
	shown chan struct{}
}

// signIn returns when the login has ended.
func (r *codeRunner) signIn() {
	show := sync.OnceFunc(func() { close(r.shown) })
	defer show()
	ctx, stop := context.WithCancelCause(r.page.life)
	defer stop(nil)
	late := sdk.Tag(errors.New("the code was not entered within five minutes"), sdk.LoginExpired)
	ctx, cancel := context.WithTimeoutCause(ctx, codeTimeout, late)
	defer cancel()

	var running sync.WaitGroup
	defer running.Wait()
	pending, ended := pendinglogin.New(), make(chan error, 1)
	running.Go(func() {
		pending.Run(ctx, func(ctx context.Context, ui sdk.LoginUI) error {
			_, err := r.run.Login(ctx, r.attempt.Server, sdk.Login{UI: ui})
			ended <- err
			return err
		})
	})
	told := make(chan *pendinglogin.Instructions, 1)
	running.Go(func() {
		if instructions, _ := pending.Wait(ctx); instructions != nil { // Any error comes through ended.
			told <- instructions
		}
	})

	for beats := time.Tick(heartbeat); ; {
		select {
		case instructions := <-told:
			r.login.URL, r.login.Code = instructions.URL, instructions.Code
			r.publish()
			show()
		case <-beats:
			if !r.publish() {
				stop(errCancelled)
			}
		case err := <-ended:
			r.end(err)
			return
		}
	}
}

func (r *codeRunner) end(err error) {
	if errors.Is(err, errCancelled) {
		return
	}
	r.login = codeLogin{ID: r.login.ID, Ended: true, Cause: interrupted}
	if err == nil || r.page.life.Err() == nil {
		r.login.Cause = r.page.conclude(context.Background(), r.attempt, err)
	}
	r.publish()
}

// publish writes the login to its record, and reports false if the record is no longer this login's.
// While the store is away, the login goes on.
func (r *codeRunner) publish() (isWanted bool) {
	r.login.AliveUntil = time.Now().Add(heartbeatLife)
	id := accountID(r.attempt.Subject, r.attempt.Server)
	err := codeLogins.update(context.Background(), r.page.Store, id, func(l *codeLogin) *codeLogin {
		if isWanted = l != nil && l.ID == r.login.ID; isWanted {
			return &r.login
		}
		return l
	})
	return isWanted || err != nil
}
