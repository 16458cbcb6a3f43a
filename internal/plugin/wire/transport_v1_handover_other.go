//go:build !unix

package wire

import (
	"context"
	"errors"
	"net"
	"os"
	"syscall"
)

// canPassPipes is false, so frames go through gRPC, and nothing below is called.
const canPassPipes = false

func givePipes(context.Context, *net.UnixListener, *os.File, *os.File) error {
	return errors.ErrUnsupported
}

func takePipes(context.Context, string) (_, _ *os.File, _ error) {
	return nil, nil, errors.ErrUnsupported
}

func writeAtOnce(syscall.RawConn, []byte) int { return 0 }
