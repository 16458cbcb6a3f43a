package control

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/mooring/mooring/host"
)

// attendantPatience is how long a message may wait for a mooring approve that does not read, as after Ctrl-Z.
// Its connection is then closed, so that it holds up no call that is answered elsewhere.
const attendantPatience = 2 * time.Second

// Attendance counts the terminals at which mooring approve is running.
type Attendance struct{ terminals atomic.Int64 }

// HasAnybody reports whether there is one.
func (a *Attendance) HasAnybody() bool { return a.terminals.Load() > 0 }

// serve shows a terminal the host's waiting questions until ctx ends.
func (a *Attendance) serve(ctx context.Context, h *host.Host, terminal *remote, p Process) {
	terminal.conn.patience = attendantPatience
	h.Attend(ctx, terminal)
	a.terminals.Add(1)
	defer a.terminals.Add(-1)
	send(terminal.conn, event{Standby: &p})
	<-ctx.Done()
}
