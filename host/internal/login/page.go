package login

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/sdk"
)

// pageTimeout is how long a call waits for a person who has been sent to a page.
const pageTimeout = 5 * time.Minute

// BeginLink begins a login whose redirect a page of the embedder's receives.
func (a *Accounts) BeginLink(
	ctx context.Context, v *fleet.View, server string, redirect sdk.Redirect,
) (link sdk.PendingLink, err error) {
	err = a.use(ctx, v, server, func(auth *wire.AuthClient) (err error) {
		if link, err = auth.BeginLink(ctx, redirect); err != nil {
			return err
		}
		if u, err := url.Parse(link.URL); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
			return errors.New("its auth plugin gave no web address")
		}
		return nil
	})
	return link, err
}

// FinishLink takes the query of that redirect.
func (a *Accounts) FinishLink(
	ctx context.Context, v *fleet.View, server string, secret []byte, query url.Values,
) error {
	err := a.use(ctx, v, server, func(auth *wire.AuthClient) error { return auth.FinishLink(ctx, secret, query) })
	if err == nil || errors.Is(err, sdk.LoginRevoked) {
		a.Changed(v, server)
	}
	return err
}

// hasPage reports whether a run's person signs in to a server at the run's SignInURL. s may be nil.
func hasPage(run *request.Run, s *fleet.Status) bool {
	return run.SignInURL != nil && run.View.Subject() != "" && s != nil && s.Config.Scope == config.ScopeUser
}

// PointToPage replaces the advice of a login error, which is a command that only the operator can run.
func PointToPage(run *request.Run, server string, err error) error {
	needsLogin := errors.Is(err, sdk.ErrLoginRequired) && !errors.Is(err, failure.ErrOutcomeUnknown)
	if !needsLogin || !hasPage(run, run.View.Server(server)) {
		return err
	}
	address := run.SignInURL(run.View.Subject(), server)
	return failure.Unavailable(server, fmt.Errorf("%w; ask the user to sign in at %s", sdk.ErrLoginRequired, address))
}

// signInAtPage returns instructions for the model, or none once the person has signed in.
func signInAtPage(ctx context.Context, r *request.Request) (instructions string, _ error) {
	address := r.Who.Run.SignInURL(r.Who.Subject(), r.Server)
	if r.Who.Browser == nil {
		return askToSignInAt(address), nil
	}
	// The client's answer may reach another replica, so only a refusal is waited for.
	var opening sync.WaitGroup
	defer opening.Wait()
	waiting, stop := context.WithTimeout(ctx, pageTimeout)
	defer stop()
	opening.Go(func() {
		if r.Who.Browser.OpenURL(waiting, address) != nil {
			stop()
		}
	})
	signedOut := func(now *fleet.Snapshot) bool {
		return slices.ContainsFunc(now.Servers, func(s *fleet.Status) bool {
			return s.Config.Name == r.Server && offersSignIn(s)
		})
	}
	if signedOut(r.View().WaitWhile(waiting, signedOut)) {
		return askToSignInAt(address), context.Cause(ctx)
	}
	return "", nil
}
