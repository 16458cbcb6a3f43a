package control

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/mooring/mooring/host"
)

// openingTimeout is how long either end waits for the other's first message.
const openingTimeout = 3 * time.Second

// A Server answers the commands that find its socket.
type Server struct {
	Host       *host.Host
	Process    Process
	Attendance *Attendance
	Worker     Worker
}

// A Worker is what a [Server] needs of the process around its host.
type Worker interface {
	// Admit readies the servers of a request, and keeps the worker from ending until leave is called.
	// If the command must run them itself, the error is a [Mismatch].
	Admit(context.Context, Request, Stamp) (leave func(), _ error)
	Reload(context.Context) (host.Changes, error)
	// Attach serves MCP on stream, and returns when that is over.
	Attach(ctx context.Context, req Request, stream io.ReadWriter)
	// Attached returns the requests of the streams that are open.
	Attached() []Request
	// Stop does what TERM does.
	Stop()
}

// Serve returns when the socket is closed and every request has been answered.
// Ending ctx cancels the requests.
func (s *Server) Serve(ctx context.Context, socket *Socket) {
	var wg sync.WaitGroup
	defer wg.Wait()
	accepting, stopAccepting := context.WithCancel(ctx)
	defer stopAccepting()
	for {
		accepted, err := socket.listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // Descriptors may be short for a while.
			time.Sleep(50 * time.Millisecond)
			continue
		}
		wg.Go(func() { s.serve(ctx, accepting, newConn(accepted)) })
	}
}

// serve lets a mooring approve go when accepting ends, so that a daemon which stops does not wait for it.
func (s *Server) serve(ctx, accepting context.Context, conn *Conn) {
	defer conn.Close()
	defer conn.closeWith(ctx)()
	send(conn, greeting{Version: protocolVersion})
	var o opening
	_ = conn.SetReadDeadline(time.Now().Add(openingTimeout))
	if conn.decoder.Decode(&o) != nil {
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	if o.Request.needsSameConfig() {
		leave, err := s.Worker.Admit(ctx, o.Request, o.Stamp)
		if errors.Is(err, ErrMismatch) {
			send(conn, event{Mismatch: err.Error()})
			return
		} else if err != nil {
			send(conn, event{Outcome: &outcome{Err: pack(err)}})
			return
		}
		defer leave()
	}
	if o.Request.Op == Attach {
		send(conn, event{Outcome: &outcome{Response: Response{Process: s.Process}}})
		s.Worker.Attach(ctx, o.Request, conn)
		return
	}

	ctx, cancel := context.WithCancel(ctx)
	command := &remote{conn: conn, connected: ctx}
	var listening sync.WaitGroup
	listening.Go(func() {
		defer cancel()
		command.listen()
	})
	if o.Request.Op == StandBy {
		defer conn.closeWith(accepting)()
		s.Attendance.serve(ctx, s.Host, command, s.Process)
		_ = conn.Close()
		listening.Wait()
		return
	}
	resp, err := s.respond(ctx, o.Request, command.caller(o))
	out := &outcome{Response: resp, Err: pack(err)}
	for _, err := range resp.errors() {
		out.ServerErrors, *err = append(out.ServerErrors, pack(*err)), nil
	}
	send(conn, event{Outcome: out})
	_ = conn.Close()
	listening.Wait()
}

func (s *Server) respond(ctx context.Context, req Request, caller host.Caller) (resp Response, err error) {
	switch req.Op {
	case Status:
		servers := s.Host.Servers()
		return Response{Process: s.Process, Servers: servers, Windows: windowsOf(s, servers)}, nil
	case Stop:
		defer s.Worker.Stop()
		return Response{Process: s.Process, Windows: windowsOf(s, nil)}, nil
	case Reload:
		resp.Changes, err = s.Worker.Reload(ctx)
		resp.Servers = s.Host.Servers()
		return resp, err
	case Restart:
		return Response{Process: s.Process}, s.Host.Restart(ctx, req.Target)
	case ApprovalLink:
		resp.Link, err = s.Host.ApprovalLink(ctx)
		return resp, err
	case LoginChanged:
		run, err := s.runFor(req, host.Caller{Subject: req.Subject})
		if err == nil {
			run.LoginChanged(req.Target)
		}
		return resp, err
	}
	if req.needsLists() {
		if run, err := s.runFor(req, host.Caller{Project: req.Project}); err == nil && run.Start(ctx) == nil {
			Connect(ctx, run, req, caller.Login)
		}
	}
	return Execute(ctx, s.Host, req, caller)
}

// runFor returns a run on the servers of a request, whatever their state.
func (s *Server) runFor(req Request, caller host.Caller) (*host.Run, error) {
	return s.Host.NewRun(host.RunOptions{Caller: caller, Session: req.Session(), Servers: req.Covers, BestEffort: true})
}
