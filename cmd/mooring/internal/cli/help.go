package cli

import (
	"embed"
	"strings"

	"github.com/spf13/cobra"
)

// helpTexts has what a command's help says below its summary, in a file that is named after the command.
//
//go:embed help/*.txt
var helpTexts embed.FS

// addHelpTexts reads a text only when help is asked for, so that no other run pays for the texts.
func addHelpTexts(root *cobra.Command) {
	show := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		name := strings.ReplaceAll(cmd.CommandPath(), " ", "-")
		if text, err := helpTexts.ReadFile("help/" + name + ".txt"); err == nil {
			cmd.Long = cmd.Short + ".\n\n" + string(text)
		}
		show(cmd, args)
	})
}
