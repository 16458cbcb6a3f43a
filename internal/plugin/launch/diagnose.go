package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
)

const askVendor = "install another build of it, or ask its vendor for a fix"

var (
	errStartTimeout = errors.New("it did not finish the plugin handshake in time; " +
		"check that it is a Mooring plugin, then " + askVendor)
	errOpenAddress = errors.New("it listens where other users could reach it, and not on a Unix socket; " + askVendor)
)

// diagnose turns a failed launch into its cause and remedy. The child has exited.
func (c *child) diagnose(err error) error {
	if cause, ok := errors.AsType[sandboxError](c.startErr); ok {
		return cause
	}
	switch {
	case foreignFormat(c.startErr):
		return fmt.Errorf("this system cannot run it; install a build for %s/%s", runtime.GOOS, runtime.GOARCH)
	case errors.Is(c.startErr, os.ErrPermission):
		return errors.New("it is not executable; run chmod +x on it")
	case errors.Is(c.startErr, os.ErrNotExist):
		return errors.New("its interpreter or loader is missing; install that, or a static build of the plugin")
	case c.process == nil, errors.Is(err, errStartTimeout), errors.Is(err, errOpenAddress),
		errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	case strings.HasPrefix(strings.ToLower(err.Error()), "incompatible"): // go-plugin has no sentinel for it.
		return errors.New("it speaks another version of the plugin handshake; " +
			"upgrade Mooring, or install an older build of the plugin")
	}
	// go-plugin quotes the line that stood where the handshake belongs.
	if quoted, ok := strings.CutPrefix(err.Error(), "Unrecognized remote plugin message: "); ok {
		line, _, _ := strings.Cut(quoted, "\n")
		c.output.tail.Add(line)
	}
	if errors.Is(err, errors.ErrUnsupported) || c.state.Success() || c.state.String() == killedStatus {
		return errors.New("it is not a Mooring plugin, for it did not answer the handshake; " +
			"check that this is the right file")
	}
	return fmt.Errorf("it crashed at start (%v); %s", c.state, askVendor)
}
