package launch

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"sync"

	"github.com/mooring/mooring/sdk"
	"github.com/mooring/mooring/sdk/sandbox"
)

// A sandboxError is why a plugin's sandbox could not be set up.
type sandboxError struct{ cause error }

func (e sandboxError) Error() string { return e.cause.Error() }

// refusals has the hosts that a plugin's sandbox has refused it.
type refusals struct {
	mu    sync.Mutex
	hosts []string
}

// add reports whether the host is new, and there was room for it.
func (r *refusals) add(host string) bool {
	const most = 200
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.hosts) == most || slices.Contains(r.hosts, host) {
		return false
	}
	r.hosts = append(r.hosts, host)
	return true
}

// startConfined starts cmd in the plugin's sandbox, to which it adds the folder of the plugin's socket.
func (c *child) startConfined(cmd *exec.Cmd) (*sandbox.Process, error) {
	ctx, cancel := context.WithTimeoutCause(context.Background(), startTimeout, errStartTimeout)
	defer cancel()
	grants := *c.spec.Sandbox
	grants.Write = append(slices.Clip(grants.Write), c.socketDir)
	var refused refusals
	process, err := sandbox.Start(ctx, cmd, &grants, sandbox.Options{
		Proxy: c.spec.Proxy, Listens: true,
		Log: c.output.line,
		Contact: func(contact sdk.Contact) {
			if contact.Refused && refused.add(contact.Host) {
				const text = "its sandbox refused %s; to allow that, add it to hosts in the plugin's block"
				advice := fmt.Sprintf(text, contact.Host)
				c.output.tail.Add(advice)
				c.output.log.Warn(advice)
			}
		},
	})
	if err != nil {
		return nil, sandboxError{err}
	}
	return process, nil
}
