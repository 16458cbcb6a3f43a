package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/supervise"
	"github.com/mooring/mooring/internal/secret/environ"
)

// SessionOptions has the fields of host.SessionOptions.
type SessionOptions struct {
	Name         string
	Shared       bool
	Environ      []string
	Capabilities []byte
	Roots        func(context.Context) ([]*mcp.Root, error)
}

// A Session is one client of the entries with scope "session".
type Session struct {
	id    uint64
	opts  SessionOptions
	ended atomic.Bool
}

var lastSessionID atomic.Uint64

// NewSession starts no instance.
func NewSession(opts SessionOptions) *Session { return &Session{id: lastSessionID.Add(1), opts: opts} }

var errSessionEnded = errors.New("its client has left")

// A sessionKey is the part of a [Key] that tells the clients of an entry with scope "session" apart.
type sessionKey struct {
	// own is the session's id, unless the session is shared. Shared sessions are told apart by name and by variables.
	// A pointer would keep the client, and through it the instance, for as long as the group knows the key.
	own             uint64
	name, variables string
	// person keeps one person's state from another's. Unlike Key.Subject, it brings no login of their own.
	person string
}

func (s *Session) key(server *config.Server, person string) sessionKey {
	if !s.opts.Shared {
		return sessionKey{own: s.id, person: person}
	}
	passed := environ.Policy{Pass: server.PassEnv}
	return sessionKey{name: s.opts.Name, variables: s.digestOf(server, passed.Names), person: person}
}

// digestOf sums up the session's values of the variables that an entry refers to, and of those that also accepts.
func (s *Session) digestOf(server *config.Server, also func(name string) bool) string {
	referenced := map[string]bool{}
	for _, name := range server.Variables() {
		referenced[name] = true
	}
	sum := sha256.New()
	for _, entry := range environ.Sorted(s.opts.Environ) {
		if name, _, _ := strings.Cut(entry, "="); referenced[name] || also != nil && also(name) {
			fmt.Fprintf(sum, "%q", entry)
		}
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// SessionName returns the name of the instance's session, or "" if it has none.
func (in *Instance) SessionName() string {
	if in.session == nil {
		return ""
	}
	return in.session.opts.Name
}

// EndSession stops the instances of a session for good. Their calls in flight may finish.
func (f *Fleet) EndSession(session *Session) {
	session.ended.Store(true)
	for _, in := range f.runningFor(session) {
		in.locked(func(*Status) { in.stop() })
	}
}

// RootsChanged tells the running instances of a session that their client has other roots. It returns when
// each has had the time to ask for them, so that the calls which follow wait for the answer.
func (f *Fleet) RootsChanged(ctx context.Context, session *Session) {
	for _, in := range f.runningFor(session) {
		if s := in.now(); s.Health.State == supervise.Ready && s.OffersRoots() {
			s.Health.Session.RootsChanged(ctx)
		}
	}
}

func (f *Fleet) runningFor(session *Session) (instances []*Instance) {
	for _, e := range f.Current().Entries {
		if e.Config.Scope != config.ScopeSession {
			continue
		}
		for _, in := range e.Instances() {
			if in.session == session {
				instances = append(instances, in)
			}
		}
	}
	return instances
}
