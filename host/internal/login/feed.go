package login

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/internal/async"
)

const (
	feedKey     = "login changes"
	feedVersion = 1
	// feedInterval is how often a host looks for changes, and feedPatience how long a list or a call waits for that.
	feedInterval, feedPatience = time.Second, 3 * time.Second
	// The feed keeps so many changes, for so long after the last.
	feedLength, feedLifetime = 256, 10 * time.Minute
)

// A feed is how the hosts of one store tell each other of logins and logouts.
type feed struct {
	store request.Store
	// host tells this host's own changes from those of the others, which go to takeUp.
	host   string
	takeUp func(server, subject string)
	// wanted takes a channel, which is closed once the feed has been read again.
	wanted chan chan struct{}
}

type storedFeed struct {
	Version int      `json:"version"`
	Changes []change `json:"changes"`
}

type change struct {
	ID      string `json:"id"`
	Host    string `json:"host"`
	Server  string `json:"server"`
	Subject string `json:"subject"`
}

func newFeed(store request.Store, takeUp func(server, subject string)) *feed {
	return &feed{store: store, host: rand.Text(), takeUp: takeUp, wanted: make(chan chan struct{}, 256)}
}

func decodeFeed(data []byte) (stored storedFeed, err error) {
	if data != nil {
		err = json.Unmarshal(data, &stored)
	}
	if stored.Version > feedVersion {
		err = fmt.Errorf("the store has changes of format %d, from a newer Mooring", stored.Version)
	}
	return stored, err
}

func (f *feed) announce(ctx context.Context, server, subject string) error {
	latest := change{ID: rand.Text(), Host: f.host, Server: server, Subject: subject}
	return f.store.Update(ctx, feedKey, feedLifetime, func(old []byte) ([]byte, error) {
		stored, err := decodeFeed(old)
		if err != nil {
			return nil, err
		}
		kept := stored.Changes[max(len(stored.Changes)+1-feedLength, 0):]
		return json.Marshal(storedFeed{feedVersion, append(kept, latest)})
	})
}

// follow returns when ctx ends.
func (f *feed) follow(ctx context.Context) {
	ticks := time.NewTicker(feedInterval)
	defer ticks.Stop()
	for last := ""; ; {
		var waiting []chan struct{}
		select {
		case <-ticks.C:
		case done := <-f.wanted:
			waiting = append(waiting, done)
		case <-ctx.Done():
			return
		}
		for len(f.wanted) > 0 { // One reading does for all who have asked before it.
			waiting = append(waiting, <-f.wanted)
		}
		last = f.readAfter(ctx, last)
		for _, done := range waiting {
			close(done)
		}
	}
}

// readAfter takes the id of the last change that the host has read, and returns that of the last one now.
func (f *feed) readAfter(ctx context.Context, last string) string {
	data, err := f.store.Get(ctx, feedKey)
	if err != nil { // The store reports its own outages.
		return last
	}
	stored, _ := decodeFeed(data) // Whoever writes to the feed reports that it cannot be read.
	read := slices.IndexFunc(stored.Changes, func(c change) bool { return c.ID == last })
	for _, c := range stored.Changes[read+1:] {
		if last = c.ID; c.Host != f.host {
			f.takeUp(c.Server, c.Subject)
		}
	}
	return last
}

// Follow begins to take up the logins of other replicas, if there are any. Call it once the fleet has a config.
func (a *Accounts) Follow() {
	if a.feed != nil {
		a.life.Go(func() { a.feed.follow(a.life) })
	}
}

// CatchUp keeps a person who has just signed in at another replica from being asked to do so again.
func (a *Accounts) CatchUp(ctx context.Context, v *fleet.View) {
	if a.feed == nil || !slices.ContainsFunc(v.Latest().Servers, offersSignIn) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, feedPatience)
	defer cancel()
	done := make(chan struct{})
	select {
	case a.feed.wanted <- done:
		async.AwaitAll(ctx, done)
	case <-ctx.Done():
	}
}

func offersSignIn(s *fleet.Status) bool { return s.Catalog.OffersSignIn }
