//go:build unix

package wire

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/sdk"
)

// A playedServer is a connection whose server is the test.
type playedServer struct {
	sdk.Conn
	link *sdk.Link
	// stdin and stdout are the server's ends, and the other two are those that it hands over.
	stdin, stdout, fromServer, toServer *os.File
	// exit takes why the server has ended.
	exit chan error

	stream *Stream
	// heard has what the host's callbacks were told, a line each.
	heard chan string
}

type playedTransport struct{ server *playedServer }

func (p playedTransport) Connect(_ context.Context, link *sdk.Link) (sdk.Conn, error) {
	p.server.link = link
	return p.server, nil
}

func (s *playedServer) Pipes() (fromServer, toServer *os.File) { return s.fromServer, s.toServer }

func (*playedServer) Close() error { return nil }

func (s *playedServer) Wait(ctx context.Context) error {
	select {
	case why := <-s.exit:
		return why
	case <-ctx.Done():
		return ctx.Err()
	}
}

func playServer(t *testing.T) *playedServer {
	s := &playedServer{exit: make(chan error, 1), heard: make(chan string, 1000)}
	var inErr, outErr error
	s.stdin, s.toServer, inErr = os.Pipe()
	s.fromServer, s.stdout, outErr = os.Pipe()
	expect.OK(t, errors.Join(inErr, outErr))
	t.Cleanup(func() { closeAll(s.stdin, s.stdout) })
	dir := expect.Value(os.MkdirTemp("", "pipes"))(t) //nolint:usetesting // The test's own may be too long for a socket.
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	plugin, _ := serve(t, Plugin{Transport: playedTransport{s}})
	s.stream = expect.Value(Connect(t.Context(), plugin, Dial{
		MaxMessageBytes: mib,
		PipeSocket:      filepath.Join(dir, "s"),
		Message:         func(_ uint64, payload []byte) { s.heard <- string(payload) },
		Log:             func(line string) { s.heard <- "log " + line },
		Contact:         func(c sdk.Contact) { s.heard <- "refused " + c.Host },
		Done: func(exchange uint64, err error) {
			s.heard <- fmt.Sprint("done ", exchange, " undelivered=", errors.Is(err, sdk.ErrNotDelivered))
		},
	}))(t)
	t.Cleanup(s.stream.Close)
	expect.Equal(t, s.stream.IsPiped(), true)
	return s
}

func requestOf(size int, letter string) sdk.Frame {
	return sdk.Frame{Payload: []byte(strings.Repeat(letter, size)), IsRequest: true}
}

// stall sends a frame that is more than the pipe holds, and returns once its writing has begun.
func (s *playedServer) stall(t *testing.T) {
	expect.OK(t, s.stream.SendFirst(1, requestOf(2*mib, "a")))
	expect.Value(s.stdin.Read(make([]byte, 1)))(t)
}

func TestFramesReachAPipeWholeAndInOrder(t *testing.T) {
	s, random := playServer(t), rand.New(rand.NewPCG(1, 2))
	var sent []sdk.Frame
	for i := range 2000 {
		size := 1 + random.IntN([]int{100, 100, smallFrame, 100 << 10}[random.IntN(4)])
		sent = append(sent, requestOf(size, string(rune('a'+i%26))))
	}
	go func() {
		for i, frame := range sent {
			send := []func(uint64, sdk.Frame) error{s.stream.Send, s.stream.SendFirst}[min(i%3, 1)]
			if err := send(uint64(i+1), frame); err != nil {
				t.Error(err)
			}
		}
	}()
	in := bufio.NewReaderSize(s.stdin, 1000)
	for i, frame := range sent {
		if line := expect.Value(in.ReadString('\n'))(t); line != string(frame.Payload)+"\n" {
			t.Fatalf("frame %d has %d bytes that begin with %.5q, and not %d", i, len(line)-1, line, len(frame.Payload))
		}
	}
}

func TestOnlyAFrameThatStillWaitsIsWithdrawnFromAPipe(t *testing.T) {
	s := playServer(t)
	s.stall(t)
	expect.OK(t, errors.Join(s.stream.Send(2, requestOf(1, "b")), s.stream.Send(3, requestOf(1, "c"))))
	expect.Equal(t, []bool{s.stream.Abort(1), s.stream.Abort(2)}, []bool{false, true})
	in := bufio.NewReader(s.stdin)
	expect.Equal(t, len(expect.Value(in.ReadString('\n'))(t)), 2*mib)
	expect.Equal(t, expect.Value(in.ReadString('\n'))(t), "c\n")
}

func TestWhatWaitsForAStalledPipeIsBounded(t *testing.T) {
	s := playServer(t)
	s.stall(t)
	frame, err := requestOf(mib, "b"), error(nil)
	for exchange := uint64(2); err == nil && exchange < 100; exchange++ {
		err = s.stream.Send(exchange, frame)
	}
	expect.Error(t, err, sdk.ErrNotDelivered, "64 MiB")
	expect.OK(t, s.stream.Send(100, requestOf(1, "c")))
}

func TestOnlyAFrameOfWhichTheServerGotNothingIsCalledUndelivered(t *testing.T) {
	s := playServer(t)
	s.stall(t)
	expect.OK(t, s.stream.Send(2, requestOf(1, "b")))
	expect.OK(t, s.stdin.Close())
	expect.Equal(t, await.Next(t, s.heard), "done 2 undelivered=true")
	expect.Error(t, s.stream.SendFirst(3, requestOf(1, "c")), sdk.ErrNotDelivered)
	await.Next(t, s.stream.Ended())
	expect.Error(t, s.stream.Err(), errInputClosed)
	expect.Equal(t, len(s.heard), 0)
}

func TestAServersLastWordsInItsPipeComeBeforeItsEnd(t *testing.T) {
	s := playServer(t)
	expect.Value(fmt.Fprintf(s.stdout, "starting\nready {\"jsonrpc\":\"2.0\"}\n{%s}\n{\"id\":2}", strings.Repeat(" ", mib)))(t)
	s.exit <- errors.New("the server exited with status 3") // A stray process still holds its stdout.
	await.Next(t, s.stream.Ended())
	expect.Error(t, s.stream.Err(), nil, "status 3")
	for _, want := range []string{"log starting", "log ready", `{"jsonrpc":"2.0"}`, "done 0 undelivered=false", `{"id":2}`} {
		expect.Equal(t, await.Next(t, s.heard), want)
	}
}

func TestAClosedOutputEndsTheConnectionWithTheBestReason(t *testing.T) {
	for want, exits := range map[string]bool{"the server closed its stdout": false, "status 3": true} {
		s := playServer(t)
		if expect.OK(t, s.stdout.Close()); exits {
			s.exit <- errors.New("the server exited with status 3")
		}
		await.Next(t, s.stream.Ended())
		expect.Error(t, s.stream.Err(), nil, want)
	}
}

func TestClosingSendsTheLastCancellationAndEndsTheServersInput(t *testing.T) {
	s := playServer(t)
	expect.OK(t, s.stream.Send(1, sdk.Frame{Payload: []byte("cancel")}))
	s.stream.Close()
	expect.Error(t, s.stream.Err(), ErrClosed)
	expect.Equal(t, string(expect.Value(io.ReadAll(s.stdin))(t)), "cancel\n")
}

func TestARefusalIsKnownBeforeTheAnswerThatItCauses(t *testing.T) {
	s := playServer(t)
	for range 200 {
		s.link.Contact(sdk.Contact{Host: "example.com", Refused: true})
		expect.Value(fmt.Fprintln(s.stdout, "{}"))(t)
		expect.Equal(t, []string{await.Next(t, s.heard), await.Next(t, s.heard)}, []string{"refused example.com", "{}"})
	}
}
