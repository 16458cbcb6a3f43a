package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"
)

// accept serves until the gate is closed.
func (g *Gate) accept(listener *net.TCPListener) {
	for g.ctx.Err() == nil {
		inside, err := listener.AcceptTCP()
		if err != nil { // Descriptors may have run out.
			select {
			case <-g.ctx.Done():
			case <-time.After(50 * time.Millisecond):
			}
			continue
		}
		select {
		case g.room <- struct{}{}:
			g.running.Go(func() {
				defer func() { <-g.room }()
				g.serve(inside)
			})
		default:
			g.opts.Log(fmt.Sprintf("sandbox: a connection was refused, since %d are open", maxConnections))
			reset(inside)
		}
	}
}

func (g *Gate) serve(inside *net.TCPConn) {
	defer inside.Close()
	defer context.AfterFunc(g.ctx, func() { reset(inside) })()
	asked, _ := netip.ParseAddrPort(inside.LocalAddr().String())
	to := g.destinationAt(asked)
	if !to.isAllowed() {
		g.fail(inside, to, refusal{to.String()})
		return
	}
	outside, err := dial(g.ctx, to, g.opts.Proxy)
	if err != nil {
		g.fail(inside, to, err)
		return
	}
	defer outside.Close()
	defer context.AfterFunc(g.ctx, func() { _ = outside.Close() })()
	g.noteReached(to.String())

	// Answers flow from the start, since in some protocols the server speaks first.
	var answers sync.WaitGroup
	defer answers.Wait()
	answers.Go(func() {
		if _, err := io.Copy(inside, outside.Conn); err != nil {
			reset(inside)
		}
		_ = inside.CloseWrite()
	})
	if err := forward(outside, inside, to); err != nil {
		if _, isRefusal := errors.AsType[refusal](err); isRefusal || errors.Is(err, errUnreadable) {
			g.fail(inside, to, err)
		}
		_ = outside.Close()
		return
	}
	outside.closeWrite()
}

// fail reports why a connection ends, before the process can notice that it has.
func (g *Gate) fail(inside *net.TCPConn, to destination, err error) {
	if r, isRefusal := errors.AsType[refusal](err); isRefusal {
		g.refuse(r.host)
	} else if g.ctx.Err() == nil {
		g.opts.Log(fmt.Sprintf("sandbox: cannot reach %v: %v", to, err))
	}
	reset(inside)
}

// reset ends a connection so that the process does not take it for one that is complete.
func reset(inside *net.TCPConn) {
	_ = inside.SetLinger(0)
	_ = inside.Close()
}
