package peer

import (
	"os/exec"
	"slices"
	"testing"
)

// StoppingWorker returns serve, which is a mooring serve --stdio, and has the worker that it starts stopped
// when the test ends. Call it before connecting, so that the client has left by then.
func StoppingWorker(t *testing.T, serve *exec.Cmd) *exec.Cmd {
	t.Cleanup(func() {
		stop := exec.Command(serve.Path, "stop")
		if i := slices.Index(serve.Args, "-c"); i >= 0 {
			stop.Args = append(stop.Args, serve.Args[i:i+2]...)
		}
		stop.Dir, stop.Env = serve.Dir, serve.Env
		if printed, err := stop.CombinedOutput(); err != nil {
			t.Errorf("mooring stop: %v\n%s", err, printed)
		}
	})
	return serve
}
