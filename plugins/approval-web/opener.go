package approvalweb

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/mooring/mooring/sdk/browser"
)

const (
	// These say how long a page has to show a question before a browser is started for it: a page that was just in
	// sight and polls every second, one in a browser that is starting, and one whose link a person has asked for.
	inSightGrace, startingGrace, invitedGrace = 3 * time.Second, 15 * time.Second, 2 * time.Minute

	// hiddenTabGrace is how long a tab counts as open after a poll. A hidden one may poll only once a minute.
	hiddenTabGrace = 90 * time.Second

	linkLifetime = 5 * time.Minute
	lookInterval = 100 * time.Millisecond
)

// An opener gets the page in front of the person. It starts one browser for all the questions that come together.
type opener struct {
	origin string

	mu sync.Mutex
	// links have been given out and not yet followed, and expire at these times. Each leads to the page once, since
	// every user of the machine can read a browser's arguments.
	links map[string]time.Time
	// expected is the time until which a page is expected to ask for the questions.
	expected time.Time
	// started is when a browser was last started, unless that failed.
	started time.Time
	// polled is when any tab last asked for the questions, in sight or not.
	polled time.Time
}

// bringUp starts a browser unless a page shows q, and fails if that does and no tab is open.
// Its error never has the address.
func (o *opener) bringUp(ctx context.Context, q *question) error {
	for !q.shown.Load() {
		if link, isDecided := o.decide(q); link != "" {
			return o.start(link, q)
		} else if isDecided {
			return nil
		}
		select {
		case <-time.After(lookInterval):
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

// decide returns a link if the caller is to start a browser. It decides nothing while a page is expected.
func (o *opener) decide(q *question) (link string, isDecided bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	now := time.Now()
	if now.Before(o.expected) {
		return "", false
	} else if o.started.After(q.arrived) {
		return "", true
	}
	o.started, o.expected = now, now.Add(startingGrace)
	return o.newLink(), true
}

func (o *opener) start(link string, q *question) error {
	cmd, err := browser.Command(o.origin + "/" + link)
	if err == nil {
		detach(cmd)
		err = cmd.Run()
	}
	if err == nil || q.shown.Load() {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.links, link)
	o.started, o.expected = time.Time{}, time.Time{}
	if time.Since(o.polled) < hiddenTabGrace {
		return nil
	}
	const message = "no browser could be opened for the approval page (%w); " +
		"set BROWSER, or answer in a terminal with: mooring approve"
	return fmt.Errorf(message, err)
}

// invite returns the address of a new link, for a person who will open it themselves.
func (o *opener) invite() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.expected = time.Now().Add(invitedGrace)
	return o.origin + "/" + o.newLink()
}

// newLink is called with o.mu held.
func (o *opener) newLink() string {
	link, now := rand.Text(), time.Now()
	maps.DeleteFunc(o.links, func(_ string, expires time.Time) bool { return now.After(expires) })
	o.links[link] = now.Add(linkLifetime)
	return link
}

func (o *opener) useLink(link string) (valid bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer delete(o.links, link)
	return time.Now().Before(o.links[link])
}

// noteInSight is called when a page that the person can see has got these questions.
func (o *opener) noteInSight(questions []*question) {
	for _, q := range questions {
		q.shown.Store(true)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.polled, o.expected = time.Now(), time.Now().Add(inSightGrace)
}

// noteHidden is called when a page that is out of sight has asked for the questions.
func (o *opener) noteHidden() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.polled = time.Now()
}
