// Package waiting has a host's one list of the questions that wait for a person.
//
// A question is shown on one or more views: the config's approval plugin, and each person who attends the list.
// The first answer counts. The question is then withdrawn from the other views, and all are told how it has ended.
// A question that no view is left to show fails.
package waiting

import (
	"context"
	"slices"
	"sync"

	"github.com/mooring/mooring/sdk"
)

// A View shows questions to a person. It may also be an [sdk.Settler].
type View interface {
	sdk.Approver
	sdk.Elicitor
}

// A List lasts across reloads. Its zero value is ready.
type List struct {
	mu sync.Mutex
	// attendants is replaced and never changed, so a copy of it can be read without the lock.
	attendants []*attendant
	links      int
	changed    chan struct{}
}

// An attendant is a view that has joined the list, until present ends.
type attendant struct {
	view    View
	present context.Context
}

// An audience is who could be shown a question, until changed is closed.
type audience struct {
	attendants []*attendant
	// links counts the links to the plugin's page that have been given out.
	links   int
	changed <-chan struct{}
}

// Attend shows a view the questions that wait now, and those that come until ctx ends. It does not wait.
func (l *List) Attend(ctx context.Context, view View) {
	a := &attendant{view, ctx}
	l.change(func() { l.attendants = append(slices.Clip(l.attendants), a) })
	context.AfterFunc(ctx, func() {
		isLeaving := func(other *attendant) bool { return other == a }
		l.change(func() { l.attendants = slices.DeleteFunc(slices.Clone(l.attendants), isLeaving) })
	})
}

// Link returns an address that leads to the plugin's page. The plugin is then asked again about each
// question that it could not show, as happens where no browser can be started.
func (l *List) Link(ctx context.Context, plugin Plugin) (string, error) {
	link, err := (&pluginView{plugin: plugin}).link(ctx)
	if err == nil {
		l.change(func() { l.links++ })
	}
	return link, err
}

func (l *List) change(edit func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	edit()
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

func (l *List) audience() audience {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed == nil {
		l.changed = make(chan struct{})
	}
	return audience{l.attendants, l.links, l.changed}
}
