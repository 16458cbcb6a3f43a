package control_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/plugins/bundled"
	"github.com/mooring/mooring/sdk"
)

func TestMain(m *testing.M) {
	bundled.Main()
	m.Run()
}

// An echoingWorker sends an attached stream back, and has nothing to reload or stop.
type echoingWorker struct {
	control.Worker
	stamp control.Stamp
}

func (echoingWorker) Attached() []control.Request { return nil }

func (w echoingWorker) Admit(_ context.Context, _ control.Request, stamp control.Stamp) (func(), error) {
	if stamp != w.stamp {
		return nil, control.Mismatch("the config has changed")
	}
	return func() {}, nil
}

func (echoingWorker) Attach(_ context.Context, _ control.Request, stream io.ReadWriter) {
	_, _ = io.Copy(stream, stream)
}

// startWorker serves one entry, and returns a client of the same identity. stop cuts the requests short.
func startWorker(t *testing.T, entry string) (_ control.Client, stop func()) {
	t.Setenv("MOORING_STATE_DIR", t.TempDir())
	cfg := expect.Value(config.Parse(filepath.Join(t.TempDir(), "mooring.hcl"), []byte(entry)))(t)
	h := expect.Value(host.Open(t.Context(), cfg, host.Options{Plugins: bundled.Plugins()}))(t)
	t.Cleanup(h.Close)
	socket := expect.Value(control.Listen(cfg.Path, ""))(t)
	stamp := control.StampOf(cfg)
	server := &control.Server{Host: h, Process: control.Process{PID: 7}, Worker: echoingWorker{stamp: stamp}}
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { server.Serve(ctx, socket) })
	stop = func() {
		socket.Close()
		cancel()
		serving.Wait()
	}
	t.Cleanup(stop)
	return control.Client{ConfigPath: cfg.Path, Stamp: stamp}, stop
}

type approver func(context.Context, sdk.Approval) (sdk.Decision, error)

func (f approver) Approve(ctx context.Context, call sdk.Approval) (sdk.Decision, error) {
	return f(ctx, call)
}

func calling(tool, arguments string) control.Request {
	return control.Request{Op: control.Send, Method: protocol.CallTool, Target: tool, Arguments: []byte(arguments)}
}

func TestAConfigHasOneWorkerAtATime(t *testing.T) {
	client, stop := startWorker(t, "")
	_, err := control.Listen(client.ConfigPath, "")
	expect.Error(t, err, control.ErrTaken)
	stop()
	_, err = client.Do(t.Context(), control.Request{Op: control.Status})
	expect.Error(t, err, control.ErrAbsent)
	expect.Value(control.Listen(client.ConfigPath, ""))(t).Close()
}

func TestAnotherIdentityGetsOnlyTheStatus(t *testing.T) {
	s := testserver.Start(t, testserver.HTTP)
	client, _ := startWorker(t, s.Entry("s"))
	client.Stamp = control.StampOf(&config.Config{ProjectDir: "other"})
	_, err := client.Do(t.Context(), calling("s_echo", ""))
	expect.Error(t, err, control.ErrMismatch, "the config has changed")
	s.Expect("call echo", 0)
	expect.Equal(t, expect.Value(client.Do(t.Context(), control.Request{Op: control.Status}))(t).Process.PID, 7)
}

func TestErrorsKeepTheirKindsAcrossTheSocket(t *testing.T) {
	down := "server \"down\" {\ncommand = \"no-such-program\"\nrequired = false\n}"
	client, _ := startWorker(t, testserver.Start(t, testserver.HTTP).Entry("s")+down)
	for _, c := range []struct {
		tool, arguments string
		kind            error
	}{
		{"s_none", "", host.ErrUnknownTool}, {"s_echo", "[]", host.ErrArguments}, {"s_refuse", "", host.ErrRefused},
		{"s_deep", `{"n":1001}`, host.ErrLimit}, {"down_echo", "", host.ErrUnavailable},
	} {
		_, err := client.Do(t.Context(), calling(c.tool, c.arguments))
		expect.Error(t, err, c.kind)
	}
	servers := expect.Value(client.Do(t.Context(), control.Request{Op: control.Status}))(t).Servers
	expect.OK(t, servers[0].Err)
	expect.Error(t, servers[1].Err, nil, "no-such-program")
}

func TestQuestionsAndProgressReachTheCommand(t *testing.T) {
	s := testserver.Start(t, testserver.HTTP)
	client, stop := startWorker(t, s.Entry("s", `approval = "always"`))
	client.Caller.Approver = approver(func(_ context.Context, call sdk.Approval) (sdk.Decision, error) {
		return sdk.Decision{Allow: call.Tool == "s_wait", Reason: "not " + string(call.Arguments)}, nil
	})
	_, err := client.Do(t.Context(), calling("s_echo", `{"n":1}`))
	expect.Error(t, err, host.ErrDenied, `not {"n":1}`)

	progress, done := make(chan host.Progress, 1), make(chan error)
	client.Caller.Progress = func(p host.Progress) { progress <- p }
	go func() {
		_, err := client.Do(t.Context(), calling("s_wait", ""))
		done <- err
	}()
	expect.Equal(t, await.Next(t, progress).Message, "half")
	stop()
	expect.Error(t, await.Next(t, done), host.ErrOutcomeUnknown)
	s.Await("cancelled", 1)
}

func TestAnAttachedConnectionCarriesBytes(t *testing.T) {
	client, _ := startWorker(t, "")
	conn, _, err := client.Open(t.Context(), control.Request{Op: control.Attach})
	expect.OK(t, err)
	defer conn.Close()
	expect.Value(io.WriteString(conn, "a line\n"))(t)
	expect.OK(t, conn.CloseWrite())
	expect.Equal(t, string(expect.Value(io.ReadAll(conn))(t)), "a line\n")
}

func TestAWorkerWhoseStateFolderWasDeletedLeavesTheNextOnesSocket(t *testing.T) {
	state := t.TempDir()
	t.Setenv("MOORING_STATE_DIR", state)
	client := control.Client{ConfigPath: "mooring.hcl"}
	first := expect.Value(control.Listen(client.ConfigPath, client.Place))(t)
	expect.OK(t, os.RemoveAll(state))
	next := expect.Value(control.Listen(client.ConfigPath, client.Place))(t)
	defer next.Close()
	first.Close()
	expect.Equal(t, client.IsListening(), true)
}
