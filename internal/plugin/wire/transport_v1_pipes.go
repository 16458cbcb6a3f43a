package wire

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/mooring/mooring/internal/plugin/loglimit"
	"github.com/mooring/mooring/sdk"
	"github.com/mooring/mooring/sdk/lines"
)

// reasonWait is how long the end of a pipe waits for the plugin to explain it. It is also how long a pipe is still read
// after that, if some stray process keeps it open.
const reasonWait = time.Second

var (
	errOutputClosed = errors.New("the server closed its stdout")
	errInputClosed  = errors.New("the server closed its stdin")
)

// pipes are a server's, once its plugin has handed them over. The plugin still watches the server and ends it, and the
// gRPC stream says when the connection is over. The frames meet the same limits here as they would in the plugin.
type pipes struct {
	fromServer *os.File
	toServer   *pipeWriter
	pacer      *pacer
	stopPacing context.CancelFunc
	reading    sync.WaitGroup
}

// openPipes calls broken when either pipe has ended. The callbacks of d must exclude each other.
func openPipes(ctx context.Context, d Dial, broken func(error)) (*pipes, error) {
	fromServer, toServer, err := takePipes(ctx, d.PipeSocket)
	if err != nil {
		return nil, fmt.Errorf("taking the server's pipes: %w", err)
	}
	p := &pipes{fromServer: fromServer, pacer: newPacer()}
	unsent := func(exchange uint64, err error) {
		p.pacer.expectOneLess()
		d.Done(exchange, err)
	}
	p.toServer = newPipeWriter(toServer, d.MaxMessageBytes, unsent, func() { broken(errInputClosed) })
	pacing, stop := context.WithCancel(ctx)
	p.stopPacing = stop
	p.reading.Go(func() {
		p.read(pacing, d)
		broken(errOutputClosed)
	})
	return p, nil
}

func (p *pipes) read(pacing context.Context, d Dial) {
	noise := loglimit.New(d.Log)
	defer noise.Flush()
	messages := lines.NewMessages(p.fromServer, d.MaxMessageBytes, noise.Add)
	for {
		payload, err := messages.Next()
		size := len(payload)
		if err == nil {
			d.Message(0, payload)
		} else if _, isOversize := errors.AsType[*sdk.OversizeError](err); isOversize {
			d.Done(0, err)
		} else {
			return
		}
		p.pacer.pay(pacing, size)
	}
}

func (p *pipes) send(exchange uint64, f sdk.Frame, isFirst bool) error {
	if f.IsRequest {
		p.pacer.expectOne()
	}
	err := p.toServer.send(line{exchange, f.Payload, f.IsRequest}, isFirst)
	if err != nil && f.IsRequest {
		p.pacer.expectOneLess()
	}
	return err
}

func (p *pipes) abort(exchange uint64) (withdrawn bool) {
	p.pacer.expectOneLess()
	return p.toServer.withdraw(exchange)
}

// close returns once no callback is running. With serverEnded, it first reads what the server has left in its pipe.
func (p *pipes) close(serverEnded bool) {
	p.stopPacing()
	p.toServer.close(0)
	if serverEnded {
		_ = p.fromServer.SetReadDeadline(time.Now().Add(reasonWait))
		p.reading.Wait()
	}
	_ = p.fromServer.Close()
	p.reading.Wait()
}
