// Package setup has the commands that write or check a config, and what belongs to it: its lock, its secrets, and
// the entries in agents' own files that start Mooring.
package setup

import (
	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
)

// Commands returns the commands of this package.
func Commands(env *command.Env) []*cobra.Command {
	followOnTrust(env)
	return []*cobra.Command{
		newAdd(env),
		newRemove(env),
		newImport(env),
		newList(env),
		newSwitch(env, true),
		newSwitch(env, false),
		newSandbox(env),
		newTrust(env),
		newConfig(env),
		newValidate(env),
		newConvert(env),
		newLock(env),
		newUpdate(env),
		command.Group("agent", "Put Mooring into an agent's own config, take it out, or check it",
			newAgentList(env), newAgentInstall(env), newAgentUninstall(env)),
		command.Group("secret", "Set, delete and check the secrets that the config refers to",
			newSecretSet(env), newSecretDelete(env), newSecretList(env)),
	}
}
