package merge

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config"
)

// This file keeps the meaning of an entry's relative paths when the entry moves to Mooring's config.

const projectFolder = "${project()}"

// withAbsoluteFiles keeps a script from becoming whatever has its name in each project.
func withAbsoluteFiles(from *config.Config, args []config.Value) []config.Value {
	args = slices.Clone(args)
	for i, arg := range args {
		path, _ := arg.Literal()
		info, err := os.Stat(from.Abs(path))
		if err == nil && info.Mode().IsRegular() && strings.ContainsAny(path, `./\`) {
			args[i] = config.Text(from.Abs(path))
		}
	}
	return args
}

// relativeToProject is for an agent's entry. An instance runs in the folder in which the agent would have started the
// server itself, so relative paths start there, and not beside the agent's file.
func relativeToProject(s config.Server) config.Server {
	if folder, isLiteral := s.Cwd.Literal(); isLiteral && isRelative(folder) {
		s.Cwd = below(projectFolder, folder)
	}
	if path, isLiteral := s.Command.Literal(); isLiteral && isRelative(path) && filepath.Base(path) != path {
		s.Command = below(cmp.Or(s.Cwd.String(), projectFolder), path)
	}
	return s
}

func isRelative(path string) bool {
	return path != "" && !filepath.IsAbs(path) && path != "~" && !strings.HasPrefix(filepath.ToSlash(path), "~/")
}

// below joins a folder, as Value.String writes it, and a literal path.
func below(folder, path string) config.Value {
	text := folder + string(filepath.Separator) + config.Text(path).String()
	joined, _ := config.ParseValue(text) // Both parts were values.
	return joined
}

// runsFromProject reports whether an entry's command or script is a file of a folder, named by a relative path.
// Outside the project's own layer, a command such as mooring info would run its namesake in any folder.
func runsFromProject(s config.Server, folder string) bool {
	script := commandLineOf(s).packageName()
	if strings.HasPrefix(s.Command.String(), projectFolder) || strings.HasPrefix(script, projectFolder) {
		return true
	}
	info, err := os.Stat(filepath.Join(folder, script))
	return isRelative(script) && script != s.Command.String() && err == nil && info.Mode().IsRegular()
}
