// Package record writes the line of each request, to the audit log and to the history.
package record

import (
	"cmp"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/dial"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/state/audit"
)

// A Keeper has every audit log and history that the configs of one host have named, since each may still owe lines.
type Keeper struct {
	Dialer *dial.Dialer
	// HistoryByDefault is for a config that does not say.
	HistoryByDefault bool

	logs      async.Table[string, *audit.Log]
	histories async.Table[string, *audit.History]
}

// A Recorder is where the lines go under one config.
type Recorder struct {
	// Audit and history are each nil if there is none.
	Audit   *audit.Log
	history *audit.History
	dialer  *dial.Dialer
	// withArguments is about the audit log alone.
	withArguments bool
	claims        decidingClaims
}

// IsOn reports whether lines go anywhere.
func (rec *Recorder) IsOn() bool { return rec.Audit != nil || rec.history != nil }

// For returns the recorder of a valid config, once its audit log has proved writable.
func (k *Keeper) For(cfg *config.Config) (*Recorder, error) {
	rec := &Recorder{dialer: k.Dialer, claims: decidingClaimsOf(cfg)}
	stateDir, noState := k.Dialer.StateDir()
	if keepsHistory := *cmp.Or(cfg.History, &k.HistoryByDefault); keepsHistory && noState != nil {
		k.warn(noState)
	} else if keepsHistory {
		folder := audit.FolderFor(stateDir, cfg.Path)
		k.histories.Put(folder.Dir, audit.NewHistory(folder, k.warn))
		rec.history, _ = k.histories.Get(folder.Dir) // It is nil once the keeper is closed.
	}
	if cfg.Audit == nil {
		return rec, nil
	}
	path := cfg.Abs(cfg.Audit.Path)
	k.logs.Put(path, audit.New(path, stateDir))
	log, isOpen := k.logs.Get(path)
	if !isOpen {
		return nil, failure.ErrClosed
	}
	rec.Audit, rec.withArguments = log, cfg.Audit.Arguments
	return rec, log.Check()
}

func (k *Keeper) warn(err error) { k.Dialer.Log.Warn("the history is not being written", "error", err) }

// Close writes what is owed, as far as it can.
func (k *Keeper) Close() {
	for _, log := range k.logs.TakeAll() {
		for _, line := range log.Close() {
			k.Dialer.Log.Error("a call could not be recorded", "line", line)
		}
	}
	for _, history := range k.histories.TakeAll() {
		history.Close()
	}
}
