package host

import (
	"context"
	"crypto/rand"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/content"
	"github.com/mooring/mooring/host/internal/dial"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/guard"
	"github.com/mooring/mooring/host/internal/inprocess"
	"github.com/mooring/mooring/host/internal/login"
	"github.com/mooring/mooring/host/internal/record"
	"github.com/mooring/mooring/host/internal/waiting"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/secret/redact"
)

// A Host holds the sessions of one config's servers, for any number of runs.
type Host struct {
	opts        Options
	life        *async.Life
	dialer      *dial.Dialer
	closeDialer func()
	redactor    *redact.Redactor
	log         hclog.Logger

	fleet         *fleet.Fleet
	library       content.Library
	listeners     content.Listeners
	subscriptions content.Subscriptions
	accounts      *login.Accounts
	counters      guard.Counters
	records       record.Keeper
	questions     waiting.List

	// own is the run of Options.Caller, and ownLogs holds the messages that wait for that caller.
	own     *Run
	ownLogs async.Outbox
	// runs counts the runs so far, and so gives each its id.
	runs  atomic.Uint64
	state atomic.Pointer[state]
}

// Open starts the config's shared servers side by side, and returns when each is ready
// or has failed. That a server failed is no error here: see [Host.Servers] and
// [Host.NewRun]. ctx bounds only the opening. Do not change cfg afterwards.
func Open(ctx context.Context, cfg *config.Config, opts Options) (*Host, error) {
	if err := dial.CheckNotPlugin(); err != nil {
		return nil, err
	}
	h := newHost(opts)
	commit, err := h.PrepareReload(ctx, cfg)
	if err == nil {
		_, err = h.commitAndWait(ctx, commit)
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	h.accounts.Follow()
	return h, nil
}

// newHost connects the parts of a host that has no config yet.
func newHost(opts Options) *Host {
	h := &Host{opts: opts, life: async.NewLife()}
	h.dialer, h.closeDialer = dial.New(opts.Logger, opts.Identity, opts.StateDir)
	h.redactor, h.log, h.dialer.PersonalKey = h.dialer.Redactor, h.dialer.Log, opts.PersonalKey
	inProcess := inprocess.ServersOf(opts.InProcess)
	inProcess.TellOfCallers()
	h.fleet = fleet.New(fleet.Options{
		Life:      h.life,
		Dialer:    h.dialer,
		InProcess: inProcess,
		Own:       opts.Caller.viewer(),
		Login:     opts.Caller.Login,
		Eager:     opts.Eager,
		StartWait: opts.StartWait,
		Events:    h.events(),
	})
	h.library = content.Library{Life: h.life, Fleet: h.fleet, Redactor: h.redactor, Listeners: &h.listeners}
	h.subscriptions.Life, h.subscriptions.Redactor = h.life, h.redactor
	h.accounts = login.New(h.life, h.dialer, h.fleet, opts.Store)
	h.counters.Log, h.counters.Name = h.log, rand.Text()[:8]
	h.records.Dialer, h.records.HistoryByDefault = h.dialer, opts.History

	h.own, h.ownLogs.Limit = h.newRun(RunOptions{Session: opts.Session}), maxWaitingLogBytes
	h.listeners.Life = h.life
	standIn := &Toolset{run: h.own, caller: opts.Caller}
	h.listeners.Own = content.Client{Run: &h.own.shared, Outside: standIn.outsideCalls(0, &h.ownLogs)}
	return h
}

func (h *Host) events() fleet.Events {
	events := fleet.Events{
		Collided:  func(c catalog.Collision) { h.log.Warn("a name is claimed twice", "collision", h.collision("", c)) },
		Announced: h.listeners.Announce,
		Updated:   h.subscriptions.Updated,
		Listeners: h.listeners.Of,
	}
	if h.opts.OnChange != nil {
		events.Changed = h.reportChange
	}
	return events
}

// Restart gives a server, or each of its running instances, a new session. Calls in flight finish on the
// old one. It returns once they are ready, or why they are not. For an unknown name that is [ErrNotFound].
func (h *Host) Restart(ctx context.Context, name string) error {
	return failure.Public(h.fleet.Restart(ctx, name), h.redactor.ForEverybody()) // Any instance may have failed.
}

// Close fails the calls in flight, stops every server and plugin, and waits for
// them. It may be called more than once.
func (h *Host) Close() {
	h.life.End()
	h.fleet.Close()
	h.records.Close()
	h.closeDialer()
}
