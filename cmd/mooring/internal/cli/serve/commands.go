// Package serve has mooring serve, and the commands that talk to a running one.
package serve

import (
	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
)

// Commands returns the commands of this package.
func Commands(env *command.Env) []*cobra.Command {
	return []*cobra.Command{
		newServe(env),
		newStatus(env),
		newReload(env),
		newStop(env),
		newOwnWorker(env),
		newRestart(env),
		newLogs(env),
		newApprove(env),
	}
}
