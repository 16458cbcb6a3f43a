// Package egress is the only way out of a sandbox's own network, in which every address is a local one.
//
// The gate answers an allowed name with a made-up address. A connection to that address arrives at one of
// the gate's listeners, and the gate connects to the real host itself. So the process needs no proxy setting.
package egress

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"sync"

	"github.com/mooring/mooring/internal/hostrule"
	"github.com/mooring/mooring/sdk"
)

const (
	// maxConnections keeps one sandbox from taking all the descriptors of the process that serves it.
	maxConnections = 512
	// maxReported bounds the hosts that one sandbox reports as reached.
	maxReported = 1000
)

// Options say what a gate allows, and where it stands. The gate takes over the sockets.
type Options struct {
	Hosts     hostrule.List
	Proxy     sdk.Proxy
	Contact   func(sdk.Contact)
	Log       func(line string)
	DNS       []*net.UDPConn
	Listeners []*net.TCPListener
}

// A Gate serves one sandbox.
type Gate struct {
	opts    Options
	names   addressBook
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	room    chan struct{}

	mu      sync.Mutex
	reached map[string]bool
}

// Open starts serving.
func Open(opts Options) *Gate {
	g := &Gate{opts: opts, room: make(chan struct{}, maxConnections), reached: map[string]bool{}}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	for _, socket := range opts.DNS {
		g.running.Go(func() { g.answerDNS(socket) })
	}
	for _, listener := range opts.Listeners {
		g.running.Go(func() { g.accept(listener) })
	}
	return g
}

// Close ends every connection, and waits.
func (g *Gate) Close() {
	g.cancel()
	for _, socket := range g.opts.DNS {
		_ = socket.Close()
	}
	for _, listener := range g.opts.Listeners {
		_ = listener.Close()
	}
	g.running.Wait()
}

// IsInside is true of loopback on a port where the gate does not listen. That is the sandbox's own.
func (g *Gate) IsInside(to netip.AddrPort) bool {
	isLoopback := to.Addr().IsLoopback() || to.Addr().IsUnspecified()
	return isLoopback && !slices.Contains(g.opts.Hosts.Ports(), to.Port())
}

// Admits is false of a destination that is certain to be refused.
func (g *Gate) Admits(to netip.AddrPort) bool { return g.destinationAt(to).isAllowed() }

// Refuse reports a refusal.
func (g *Gate) Refuse(to netip.AddrPort) { g.refuse(g.destinationAt(to).String()) }

func (g *Gate) refuse(host string) { g.opts.Contact(sdk.Contact{Host: host, Refused: true}) }

func (g *Gate) noteReached(host string) {
	g.mu.Lock()
	isNew := !g.reached[host] && len(g.reached) < maxReported
	if isNew {
		g.reached[host] = true
	}
	g.mu.Unlock()
	if isNew {
		g.opts.Contact(sdk.Contact{Host: host})
	}
}

func (g *Gate) destinationAt(to netip.AddrPort) destination {
	d := destination{address: to.Addr().Unmap(), port: to.Port(), hosts: g.opts.Hosts.On(to.Port())}
	d.name = g.names.nameAt(d.address)
	if d.address.IsUnspecified() {
		d.address = localhost4
	}
	return d
}
