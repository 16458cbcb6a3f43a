// Package ownworker starts the worker that nobody has started by hand.
//
// The first client starts a process whose only job is to start the worker and exit. So the worker
// descends from no agent, and an agent that ends all its descendants does not end the other windows' servers.
// The worker says that it is ready by closing its standard output, and writes there why it is not.
package ownworker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/internal/state/folders"
	"github.com/mooring/mooring/internal/state/layers"
)

const (
	// Command is the hidden command that is the worker.
	Command = "worker"
	// DetachFlag has [Command] start the worker, and exit.
	DetachFlag = "detach"
	// FolderFlag names the folder of the project's layer.
	FolderFlag = "folder"
)

// startWait bounds the wait for a worker's socket, which starts no server.
const startWait = 15 * time.Second

// Start returns once the config has a worker of this build. Of many clients that call it at once, one starts that.
func Start(ctx context.Context, at layers.Places) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startWait, fmt.Errorf("it was not ready within %v", startWait))
	defer cancel()
	worker, err := control.OfThisBuild(at)
	if err != nil {
		return err
	}
	unlock, err := worker.LockStart(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if worker.IsListening() {
		return nil
	}
	cmd, err := command(ctx, at, string(worker.Place), "--"+DetachFlag)
	if err != nil {
		return err
	}
	var refusal strings.Builder
	cmd.Stdout = &refusal
	cmd.WaitDelay = startWait // The worker holds the pipe after the process that started it has gone.
	err = cmd.Run()
	if refusal.Len() > 0 {
		return errors.New(strings.TrimSpace(refusal.String()))
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Detach starts the worker, hands it this process's standard output, and does not wait.
func Detach(at layers.Places, place string) error {
	cmd, err := command(context.Background(), at, place)
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.SysProcAttr = os.Stdout, detached()
	return cmd.Start()
}

// command runs in the state folder, so that the worker holds on to no client's folder.
func command(ctx context.Context, at layers.Places, args ...string) (*exec.Cmd, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	state, err := folders.State()
	if err != nil {
		return nil, err
	}
	if at.IsNamed {
		args = append(args, "-c", at.Main)
	} else {
		args = append(args, "--user-config", at.Main)
	}
	if at.Project != "" {
		args = append(args, "--"+FolderFlag, filepath.Dir(at.Project))
	}
	cmd := exec.CommandContext(ctx, program, append([]string{Command}, args...)...)
	cmd.Dir, cmd.Env = state, append(os.Environ(), "MOORING_STATE_DIR="+state, layers.ManagedVariable+"="+at.Extra)
	if plugins, err := folders.Plugins(); err == nil {
		cmd.Env = append(cmd.Env, "MOORING_PLUGIN_DIR="+plugins)
	}
	return cmd, nil
}
