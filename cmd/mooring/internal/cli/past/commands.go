// Package past has the commands about the calls that have been made.
package past

import (
	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
)

// Commands returns the commands of this package.
func Commands(env *command.Env) []*cobra.Command {
	return []*cobra.Command{
		newHistory(env),
		newUsage(env),
		newReplay(env),
	}
}
