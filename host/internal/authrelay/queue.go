package authrelay

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/host/internal/clock"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/plugin/login"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/sdk"
)

const loginTimeout = 5 * time.Minute

// A Queue lets an account have one login at a time, and a person one prompt. Addresses
// and codes are shown at once, so a login that is never finished holds up no other's.
type Queue struct {
	// Log, if set, is told how each login has ended.
	Log hclog.Logger

	accounts turns[string]
	people   turns[sdk.LoginUI]
	changes  atomic.Uint64
}

// Account names one person's login at one server. No server's name has a control character.
func Account(server, subject string) string { return server + "\n" + subject }

// NewQueue returns an empty queue.
func NewQueue() *Queue { return new(Queue) }

// Changed has every relay of the queue ask its plugin again, rather than reuse
// credentials from before a login or logout.
func (q *Queue) Changed() { q.changes.Add(1) }

// Do runs signIn in its turn, for five minutes at most, with ctx's timeouts stopped.
func (q *Queue) Do(
	ctx context.Context, account string, ui sdk.LoginUI, redactor *redact.Redactor,
	signIn func(context.Context, sdk.LoginUI) error,
) error {
	defer clock.Pause(ctx)()
	done, err := q.accounts.take(ctx, account)
	if err != nil {
		return err
	}
	defer done()
	late := errors.New("the login was not finished within five minutes")
	ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout, late)
	defer cancel()
	if ui != nil {
		ui = q.guard(ui)
	}
	err = signIn(redact.NewContext(ctx, addressMasker{redactor}), ui)
	if ui != nil && q.Log != nil {
		q.report(account, redactor.Error(err))
	}
	return err
}

func (q *Queue) report(account string, err error) {
	if server, subject, _ := strings.Cut(account, "\n"); err == nil {
		q.Log.Info("a login succeeded", Details(server, subject)...)
	} else {
		q.Log.Info("a login failed", append(Details(server, subject), "error", err)...)
	}
}

// Details returns those of an entry in the log that is about an account.
func Details(server, subject string) []any {
	if subject == "" {
		return []any{"server", server}
	}
	return []any{"server", server, "subject", subject}
}

// guard has a person's prompts take turns, and keeps a server from having a file opened or a program started.
func (q *Queue) guard(ui sdk.LoginUI) sdk.LoginUI {
	return login.UI(func(ctx context.Context, question login.Question) (string, error) {
		u, err := url.Parse(question.URL)
		switch {
		case question.Kind != login.Prompt && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == ""):
			return "", fmt.Errorf("%q is not a web address", question.URL)
		case question.Kind == login.Prompt && reflect.ValueOf(ui).Comparable(): // Of any other, nothing says who it is.
			done, err := q.people.take(ctx, ui)
			if err != nil {
				return "", err
			}
			defer done()
		}
		return question.Ask(ctx, ui)
	})
}

// turns lets one at a time have each key. A channel is closed when its holder is done.
type turns[K comparable] struct{ holders async.Table[K, chan struct{}] }

func (t *turns[K]) take(ctx context.Context, key K) (done func(), _ error) {
	own := make(chan struct{})
	for !t.holders.Put(key, own) {
		if holder, held := t.holders.Get(key); held {
			select {
			case <-holder:
			case <-ctx.Done():
				return nil, context.Cause(ctx)
			}
		}
	}
	return func() {
		t.holders.Take(key)
		close(own)
	}, nil
}
