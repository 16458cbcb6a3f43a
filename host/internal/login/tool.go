package login

import (
	"context"
	"errors"
	"fmt"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
	pluginlogin "github.com/mooring/mooring/internal/plugin/login"
	"github.com/mooring/mooring/internal/plugin/pendinglogin"
	"github.com/mooring/mooring/sdk"
)

// SignIn runs the tool of that name, and returns its text. A caller that cannot reach
// its person gets instructions for the model to pass on.
func (a *Accounts) SignIn(ctx context.Context, r *request.Request, s *fleet.Status) (string, error) {
	a.CatchUp(ctx, r.View())
	s, err := s.Use()
	if err != nil {
		return "", failure.Unavailable(r.Server, a.redactor(r.View()).Error(err))
	}
	r.Hold(s.Instance)
	var instructions string
	switch {
	case !offersSignIn(s):
	case hasPage(r.Who.Run, s):
		instructions, err = signInAtPage(ctx, r)
	case s.Config.Auth == nil:
		const reason = "it takes a personal key, and only people with an account page can enter one"
		return "", failure.Unavailable(r.Server, errors.New(reason))
	case r.Who.Login != nil:
		_, err = a.Login(ctx, r.View(), r.Server, sdk.Login{UI: r.Who.Login})
	default:
		instructions, err = instructionsOf(ctx, a.begin(r.View(), s))
	}
	if err == nil && instructions == "" {
		err = failure.Public(r.View().Connect(ctx, r.Server, nil), a.redactor(r.View()))
		instructions = fmt.Sprintf("The user is signed in to %s, and its tools are now listed.", s.Config.Alias)
	}
	if err != nil {
		return "", sdk.Tag(err, failure.ErrUnavailable)
	}
	return instructions, nil
}

// begin returns an instance's pending login, which it begins if there is none.
func (a *Accounts) begin(v *fleet.View, s *fleet.Status) *pendinglogin.Pending {
	in, pending := s.Instance, pendinglogin.New()
	for !a.pending.Put(in, pending) {
		if other, ok := a.pending.Get(in); ok {
			return other
		}
	}
	a.life.Go(func() {
		defer a.pending.Take(in)
		pending.Run(a.life, func(ctx context.Context, ui sdk.LoginUI) error {
			_, err := s.Use()
			if err == nil {
				defer in.Release()
				_, err = a.Login(ctx, v, in.Name(), sdk.Login{UI: ui})
			}
			if err != nil && a.life.Err() == nil {
				a.fleet.Log(s).Warn("a login failed", "error", err)
			}
			return err
		})
	})
	return pending
}

// instructionsOf returns "" if the login has ended without any.
func instructionsOf(ctx context.Context, pending *pendinglogin.Pending) (string, error) {
	told, err := pending.Wait(ctx)
	switch {
	case told == nil:
		return "", err
	case told.Kind == pluginlogin.ShowCode:
		return fmt.Sprintf("Ask the user to enter the code %s at %s\n%s", told.Code, told.URL, listedAfterwards), nil
	}
	return askToSignInAt(told.URL), nil
}

const listedAfterwards = "The server's tools are listed once they have."

func askToSignInAt(address string) string {
	return fmt.Sprintf("Ask the user to sign in at %s\n%s", address, listedAfterwards)
}

// FormerTool returns the tool for signing in that had a name, or nil. It is for a call that was on its
// way while the person signed in, perhaps at another replica.
func FormerTool(snapshot *fleet.Snapshot, name string) *catalog.Tool {
	for _, s := range snapshot.Servers {
		if s.Config.Scope != config.ScopeUser || s.Listing == nil {
			continue
		} else if s.Config.Auth == nil && s.Config.PersonalKeys() == nil {
			continue
		}
		if t := s.Catalog.SignInTool(); snapshot.NameOf(t) == name {
			return t
		}
	}
	return nil
}

// Offer gives a person's instance the tool for signing in, if a request has shown that the person must.
func Offer(r *request.Request, err error) {
	if in := r.Held(); in != nil && errors.Is(err, sdk.ErrLoginRequired) {
		if s := in.Now(); s != nil && s.Config.Scope == config.ScopeUser {
			in.OfferSignIn()
		}
	}
}
