package daemon

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/text/printable"
)

// A preparation is the first half of a reload. Only one that somebody has asked for asks the stores for secrets.
type preparation func(*host.Host, context.Context, *config.Config) (commit func() (host.Changes, error), _ error)

var (
	onRequest preparation = (*host.Host).PrepareReload
	byItself  preparation = (*host.Host).PrepareEdit
)

// reload says on standard error what it did, once the servers that it started are ready or have failed.
func (d *Daemon) reload(ctx context.Context) (host.Changes, error) {
	changes, err := d.tryReload(ctx, onRequest)
	if err == nil {
		d.report(ctx, changes)
	}
	return changes, err
}

// tryReload changes nothing if it fails, except that a token which has been deleted is refused.
func (d *Daemon) tryReload(ctx context.Context, prepare preparation) (host.Changes, error) {
	d.reloading.Lock()
	defer d.reloading.Unlock()
	return d.reloadAndLog(ctx, prepare)
}

// reloadAndLog is for a reload that somebody has caused, and not for one that only starts the servers of a new client.
func (d *Daemon) reloadAndLog(ctx context.Context, prepare preparation) (host.Changes, error) {
	changes, err := d.reloadLocked(ctx, prepare)
	if err == nil {
		d.streams.Events.Info("the config was reloaded: " + Describe(changes))
	}
	return changes, err
}

func (d *Daemon) reloadLocked(ctx context.Context, prepare preparation) (host.Changes, error) {
	changes, err := d.replaceConfig(ctx, prepare)
	if err == nil {
		return changes, nil
	}
	err = fmt.Errorf("nothing was reloaded:\n%w", err)
	for _, client := range d.revokeDeleted() {
		err = fmt.Errorf("%w\nThe token of client %q is gone, and is refused from now on", err, client)
	}
	d.warn(err)
	return changes, err
}

func (d *Daemon) report(ctx context.Context, changes host.Changes) {
	if started := slices.Concat(changes.Added, changes.Restarted); len(started) > 0 {
		if run, err := d.host.NewRun(host.RunOptions{BestEffort: true}); err == nil { // Otherwise the host is closed.
			control.Connect(ctx, run, control.Request{Servers: started}, nil)
		}
	}
	d.streams.Stderr.Note("Reloaded: %s", Describe(changes))
}

// replaceConfig waits for no server, so that tokens and identity change together with the config.
func (d *Daemon) replaceConfig(ctx context.Context, prepare preparation) (changes host.Changes, err error) {
	cfg, err := d.readAgain()
	if err != nil {
		return changes, err
	}
	next, err := d.accessFor(cfg)
	if err != nil {
		return changes, err
	}
	commit, err := prepare(d.host, ctx, cfg)
	if err != nil {
		return changes, err
	}
	defer d.pause()()
	if changes, err = commit(); err != nil {
		return changes, err
	}
	d.config.Store(cfg)
	return changes, d.setAccess(next)
}

// readAgain takes a change to one layer although a layer below it is broken. It fails if there is nothing else to take.
func (d *Daemon) readAgain() (*config.Config, error) {
	inForce := d.config.Load()
	cfg, err := d.source.Read(inForce)
	if cfg == nil {
		return nil, err
	}
	for _, warning := range slices.Concat(cfg.Warnings, cfg.Layering.Refused) {
		d.warn(warning)
	}
	switch stale := cfg.Layering.Stale; {
	case stale == nil:
	case control.StampOf(cfg).Config == control.StampOf(inForce).Config:
		return nil, stale
	default:
		d.warn(fmt.Errorf("the last good version of a layer stays in force:\n%w", stale))
	}
	return cfg, err
}

func (d *Daemon) warn(err error) {
	d.streams.Stderr.Warn("%v", err)
	d.streams.Events.Error(redact.URL(err.Error()))
}

// changed reports whether a reload could do anything but retry servers.
func (d *Daemon) changed() bool {
	cfg, err := d.source.Read(nil)
	if err != nil {
		return true
	}
	next, err := d.accessFor(cfg)
	return err != nil || !reflect.DeepEqual(next, d.access.Load())
}

// reloadOnDemand lets no reload wait for the servers of the one before.
func (d *Daemon) reloadOnDemand(ctx context.Context) {
	var reports sync.WaitGroup
	defer reports.Wait()
	for {
		prepare := byItself
		select {
		case <-ctx.Done():
			return
		case <-d.hangups:
			prepare = onRequest
		case what := <-d.changes:
			if what == toConfig && !d.changed() {
				continue
			}
		}
		if changes, err := d.tryReload(ctx, prepare); err == nil {
			reports.Go(func() { d.report(ctx, changes) })
		}
	}
}

// Describe says in one line what a reload did.
func Describe(c host.Changes) string {
	var parts []string
	add := func(what string, servers []string) {
		if len(servers) > 0 {
			parts = append(parts, what+" "+list(servers))
		}
	}
	add("added", c.Added)
	add("removed", c.Removed)
	add("restarted", c.Restarted)
	add("updated", c.Updated)
	add("unchanged", c.Unchanged)
	add("a store has failed, so the old secrets are still used for", c.OldSecrets)
	return cmp.Or(strings.Join(parts, "; "), "there are no servers")
}

func list(names []string) string { return printable.Text(strings.Join(names, ", ")) }
