//go:build !linux

package sandbox

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"

	"github.com/mooring/mooring/sdk"
)

func start(context.Context, *exec.Cmd, *sdk.Sandbox, Options) (*Process, error) {
	const message = "its sandbox cannot be enforced on %s, only on Linux; " +
		"to run it unconfined, make its block sandbox { enabled = false }"
	return nil, fmt.Errorf(message, runtime.GOOS)
}
