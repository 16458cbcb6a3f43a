package daemon

import (
	"sync"
	"time"
)

// firstClientWait is the least that a worker waits for the client which has started it.
const firstClientWait = 10 * time.Second

// occupancy ends a worker that has had no agent for some time. A command does not prolong that time,
// but the worker stays until the command has its answer.
type occupancy struct {
	idle time.Duration
	stop func()

	mu               sync.Mutex
	agents, commands int
	// until is when the time is over, if no agent is attached by then.
	until time.Time
	timer *time.Timer
	over  bool
}

func newOccupancy(idle time.Duration, stop func()) *occupancy {
	o := &occupancy{idle: idle, stop: stop, until: time.Now().Add(max(idle, firstClientWait))}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.timer = time.AfterFunc(time.Until(o.until), func() { o.change(func() {}) })
	return o
}

// enter reports false if the worker is stopping.
func (o *occupancy) enter(isAgent bool) (leave func(), ok bool) {
	count := &o.commands
	if isAgent {
		count = &o.agents
	}
	o.change(func() {
		if ok = !o.over; ok {
			*count++
		}
	})
	return func() {
		o.change(func() {
			if *count--; isAgent {
				o.until = time.Now().Add(o.idle)
				o.timer.Reset(o.idle)
			}
		})
	}, ok
}

func (o *occupancy) change(f func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	f()
	if o.agents+o.commands == 0 && !time.Now().Before(o.until) {
		o.over = true
		o.stop()
	}
}
