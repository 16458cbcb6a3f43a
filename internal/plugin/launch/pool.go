package launch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/sdk"
)

// linger keeps an unused plugin for a server that is about to reconnect.
const linger = 10 * time.Second

// A Pool runs one process per [Spec], for as long as something uses it.
type Pool struct {
	log      hclog.Logger
	redactor *redact.Redactor
	ctx      context.Context
	cancel   context.CancelFunc
	wg       sync.WaitGroup

	mu      sync.Mutex
	members map[string]*member
}

type member struct {
	// process and err are set before started is closed.
	started chan struct{}
	process *Process
	err     error

	users int
	idle  *time.Timer
}

// NewPool returns an empty pool.
func NewPool(log hclog.Logger, redactor *redact.Redactor) *Pool {
	ctx, cancel := context.WithCancel(context.Background())
	return &Pool{log: log, redactor: redactor, ctx: ctx, cancel: cancel, members: map[string]*member{}}
}

// Get returns the plugin's process, starting one if none is alive. Call release,
// once, when done with it.
func (p *Pool) Get(ctx context.Context, spec Spec) (_ *Process, release func(), _ error) {
	key := fmt.Sprintf("%#v", spec)
	p.mu.Lock()
	if p.ctx.Err() != nil {
		p.mu.Unlock()
		return nil, nil, errors.New("the host is closed")
	}
	m := p.members[key]
	if m == nil || m.dead() {
		m = p.start(key, spec)
	}
	m.users++
	p.mu.Unlock()

	release = func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if m.users--; m.users == 0 {
			m.idle.Reset(linger)
		}
	}
	var err error
	select {
	case <-m.started:
		if err = m.err; err == nil {
			return m.process, release, nil
		}
	case <-ctx.Done():
		err = fmt.Errorf("%v: waiting for it to start: %w", spec, context.Cause(ctx))
	}
	release()
	return nil, nil, err
}

func (m *member) dead() bool {
	select {
	case <-m.started:
		return m.err != nil || m.process.Exited()
	default:
		return false
	}
}

// start is called with p.mu held.
func (p *Pool) start(key string, spec Spec) *member {
	ctx, retire := context.WithCancel(p.ctx)
	m := &member{started: make(chan struct{})}
	p.members[key] = m
	remove := func() {
		if p.members[key] == m {
			delete(p.members, key)
		}
		retire()
	}
	m.idle = time.AfterFunc(linger, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if m.users == 0 {
			remove()
		}
	})
	p.wg.Go(func() {
		m.process, m.err = Start(ctx, spec, p.log, p.redactor)
		close(m.started)
		if m.err == nil {
			select {
			case <-ctx.Done():
			case <-m.process.stopped:
			}
			m.process.Stop()
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		m.idle.Stop()
		remove()
	})
	return m
}

// Close stops every plugin and waits for them.
func (p *Pool) Close() {
	p.mu.Lock()
	p.cancel()
	p.mu.Unlock()
	p.wg.Wait()
}

// Handle is a running plugin, with the settings of one block.
type Handle struct {
	Process  *Process
	Settings json.RawMessage
	// Release must be called, once, when the plugin is no longer needed.
	Release func()
}

// For returns server as this plugin is to see it.
func (h *Handle) For(server sdk.Server, stateDir string) sdk.Server {
	server.StateDir = StateFolder(stateDir, h.Process.Spec.Name)
	return server
}
