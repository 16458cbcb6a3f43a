package redact

import (
	"slices"
	"time"
)

const (
	// A header keeps its latest minValues for good, and up to maxValues while they are
	// recent, as those of a plugin that signs every request are.
	minValues, maxValues = 4, 128
	recent               = 10 * time.Minute
	// maxClosed is how many holders that are no longer in use keep their credentials masked.
	maxClosed = 10_000
)

// Rotating is the credentials of one holder, which newer ones replace. Those of one
// holder never make room for another's.
type Rotating struct {
	redactor *Redactor
	holder   holder
	indexes  []*index
	// These are guarded by the redactor's mutex. byName has each header's values, oldest first.
	byName map[string][]issued
	users  int
	// queued counts its places among the closed.
	queued int
}

// A holder has a subject if its credentials are that person's own secrets.
type holder struct{ subject, name string }

type issued struct {
	value string
	at    time.Time
}

// Rotating returns a holder's credentials. Call their Close, once, when done. Without that call they stay.
func (r *Redactor) Rotating(name string) *Rotating {
	key, indexes := holder{r.view.subject, name}, r.written()
	r = r.host()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.rotating == nil {
		r.rotating = map[holder]*Rotating{}
	}
	if r.rotating[key] == nil {
		r.rotating[key] = &Rotating{redactor: r, holder: key, indexes: indexes, byName: map[string][]issued{}}
	}
	r.rotating[key].users++
	return r.rotating[key]
}

// Add makes value a secret until many newer ones have had that name.
func (c *Rotating) Add(name, value string) {
	r := c.redactor
	r.mu.Lock()
	defer r.mu.Unlock()
	values := c.byName[name]
	if i := slices.IndexFunc(values, func(known issued) bool { return known.value == value }); i >= 0 {
		values = slices.Delete(values, i, i+1)
	} else {
		c.learn(name, value)
	}
	values = append(values, issued{value, time.Now()})
	for len(values) > maxValues || len(values) > minValues && time.Since(values[0].at) > recent {
		c.forget(values[0])
		values = slices.Delete(values, 0, 1)
	}
	c.byName[name] = values
}

func (c *Rotating) learn(name, value string) {
	for _, form := range forms(value) {
		for _, x := range c.indexes {
			x.add(form, name)
		}
	}
}

func (c *Rotating) forget(old issued) {
	for _, form := range forms(old.value) {
		for _, x := range c.indexes {
			x.remove(form)
		}
	}
}

// Close leaves them secrets until many other holders have closed, since they may still be valid.
func (c *Rotating) Close() {
	r := c.redactor
	r.mu.Lock()
	defer r.mu.Unlock()
	c.users--
	c.queued++
	r.closed = append(r.closed, c)
	if len(r.closed) <= maxClosed {
		return
	}
	oldest := r.closed[0]
	r.closed[0], r.closed = nil, r.closed[1:]
	oldest.queued--
	if oldest.users > 0 || oldest.queued > 0 {
		return
	}
	delete(r.rotating, oldest.holder)
	for _, values := range oldest.byName {
		for _, old := range values {
			oldest.forget(old)
		}
	}
}
