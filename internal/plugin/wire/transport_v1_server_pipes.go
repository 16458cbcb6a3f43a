package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/mooring/mooring/sdk"
)

// A pipeOffer is a connection whose pipes wait for the host.
type pipeOffer struct {
	conn                 sdk.PipeConn
	listener             *net.UnixListener
	fromServer, toServer *os.File
}

// offerPipes returns nil if the frames are to go through the plugin. socket is where the host would take the pipes.
func offerPipes(conn sdk.Conn, traits sdk.Traits, socket string) *pipeOffer {
	piped, hasPipes := conn.(sdk.PipeConn)
	if !canPassPipes || !hasPipes || socket == "" || traits.Exchanges {
		return nil
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: socket})
	if err != nil {
		return nil
	}
	offer := &pipeOffer{conn: piped, listener: listener}
	if offer.fromServer, offer.toServer = piped.Pipes(); offer.fromServer == nil {
		_ = listener.Close()
		return nil
	}
	return offer
}

// serve hands the pipes over, and returns why the connection has ended, or nil if the host has ended it.
// It closes the connection, and calls cancel before that.
func (o *pipeOffer) serve(ctx context.Context, cancel context.CancelFunc) error {
	defer o.conn.Close()
	defer cancel()
	err := givePipes(ctx, o.listener, o.fromServer, o.toServer)
	_ = o.listener.Close()
	// A copy of the one would keep the server's input from ending, and a copy of the other would wake this process for
	// each message.
	closeAll(o.toServer, o.fromServer)
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("handing the server's pipes to the host: %w", err)
	} else if err = o.conn.Wait(ctx); errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
