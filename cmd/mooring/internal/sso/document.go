package sso

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/time/rate"

	"github.com/mooring/mooring/internal/text/printable"
)

const (
	// A document is fetched again at this interval, so that a key which the provider has withdrawn stops working.
	refreshInterval = 5 * time.Minute
	// Whatever tokens arrive, they cause fetchBurst fetches, and then one in each fetchInterval.
	fetchBurst, fetchInterval = 3, 10 * time.Second
	// archiveAfter is how long the first fetch may take before the archive's edition is used.
	archiveAfter = time.Second
)

// A document is something that a provider publishes. From its first use until close, it is kept fresh in the
// background. It is used in place of go-oidc's RemoteKeySet, which asks again for each unknown key, and never drops a
// known one.
type document[T any] struct {
	// name says what and whose it is, to the log and to the archive.
	name     string
	download func(context.Context) (T, error)
	log      hclog.Logger
	archive  Archive
	limit    *rate.Limiter
	recall   sync.Once
	life     context.Context
	close    context.CancelFunc

	mu     sync.Mutex
	latest edition[T]
	// fetching is set during a fetch, and closed at its end.
	fetching chan struct{}
	refresh  *time.Timer
}

// An edition is what the last fetch that worked has found.
type edition[T any] struct {
	Value T `json:"value"`
	// Fetched is when that fetch began. It is zero if none has worked.
	Fetched time.Time `json:"fetched"`
	// err is that of any later fetch.
	err error
}

func newDocument[T any](name string, download func(context.Context) (T, error), opts Options) *document[T] {
	d := &document[T]{name: name, download: download, log: opts.Log, archive: opts.Archive}
	d.limit = rate.NewLimiter(rate.Every(fetchInterval), fetchBurst)
	d.life, d.close = context.WithCancel(context.Background())
	return d
}

func (d *document[T]) current() edition[T] {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.latest
}

// known waits only while there is no edition at all.
func (d *document[T]) known(ctx context.Context) (edition[T], error) {
	if e := d.current(); !e.Fetched.IsZero() {
		return e, nil
	}
	fetched := d.fetchIfAllowed()
	briefly, cancel := context.WithTimeout(ctx, archiveAfter)
	defer cancel()
	await(briefly, fetched)
	if d.current().Fetched.IsZero() && ctx.Err() == nil {
		d.recall.Do(d.takeFromArchive)
	}
	if d.current().Fetched.IsZero() {
		await(ctx, fetched)
	}
	e := d.current()
	if e.Fetched.IsZero() {
		return e, cmp.Or(e.err, ctx.Err(), fmt.Errorf("cannot get %s now", d.name))
	}
	return e, nil
}

// renewed returns the edition after one more fetch, or at once if none is allowed now.
func (d *document[T]) renewed(ctx context.Context) edition[T] {
	await(ctx, d.fetchIfAllowed())
	return d.current()
}

// await does not wait for a nil channel.
func await(ctx context.Context, done <-chan struct{}) {
	if done == nil {
		return
	}
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// fetchIfAllowed returns a channel that is closed at the end of a fetch, or nil.
func (d *document[T]) fetchIfAllowed() <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.fetching == nil && d.limit.Allow() {
		d.beginFetch()
	}
	return d.fetching
}

func (d *document[T]) fetchWhenDue() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.fetching == nil && d.life.Err() == nil {
		d.beginFetch()
	}
}

// beginFetch is called with d.mu held.
func (d *document[T]) beginFetch() {
	d.fetching = make(chan struct{})
	go func() {
		e := edition[T]{Fetched: time.Now()}
		e.Value, e.err = d.download(d.life)
		d.endFetch(e)
		if e.err == nil && d.archive != nil {
			save(d.life, d.archive, d.name, e, d.log)
		}
	}()
}

func (d *document[T]) endFetch(e edition[T]) {
	d.mu.Lock()
	defer d.mu.Unlock()
	next := refreshInterval
	switch {
	case e.err == nil:
		d.latest = e
	case d.life.Err() == nil:
		d.latest.err = fmt.Errorf("cannot get %s: %s", d.name, printable.Line(e.err.Error(), 300))
		d.log.Warn("only what is already known of the provider can be used", "error", d.latest.err)
		next = refreshInterval / 5
	}
	close(d.fetching)
	d.fetching = nil
	if d.refresh == nil {
		d.refresh = time.AfterFunc(next, d.fetchWhenDue)
	} else {
		d.refresh.Reset(next)
	}
}

func (d *document[T]) takeFromArchive() {
	if d.archive == nil {
		return
	}
	kept, ok := load[T](d.life, d.archive, d.name)
	d.mu.Lock()
	defer d.mu.Unlock()
	if ok && d.latest.Fetched.IsZero() {
		d.latest.Value, d.latest.Fetched = kept.Value, kept.Fetched
		d.log.Warn("the provider does not answer, so what was kept of it is used", "what", d.name, "from", kept.Fetched)
	}
}
