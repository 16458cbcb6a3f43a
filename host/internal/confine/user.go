package confine

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/fspath"
	"github.com/mooring/mooring/internal/secret/wellknown"
)

// A user is the one who runs Mooring, with the folders in which programs keep that user's files.
type user struct{ wellknown.Folders }

func currentUser() user { return user{wellknown.OfUser()} }

// isNoProject is true of a folder that a grant of the project must not open, although an agent was started in it.
// Desktop programs start their servers in the root folder.
func (u user) isNoProject(folder string) bool {
	folder = fspath.Target(folder)
	isAround := func(credential string) bool { return fspath.Within(folder, fspath.Target(credential)) }
	return folder == "/" || slices.ContainsFunc(u.Credentials(), isAround)
}

// isSharedByPrograms is true of a folder such as ~/.config, which has what the system starts for the user.
func (u user) isSharedByPrograms(folder string) bool {
	holds := func(path string) bool { return fspath.Within(fspath.Target(path), fspath.Target(folder)) }
	return !holds(u.Home) && slices.ContainsFunc([]string{u.Config, u.Data, u.Cache}, holds)
}

// withLinksIn adds the links that lie directly in the folders, so that their targets are protected too.
// People who keep their settings in a repository have a link for each file.
func (u user) withLinksIn(folders []string) []string {
	paths := slices.Clone(folders)
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			link := filepath.Join(folder, entry.Name())
			if entry.Type() == fs.ModeSymlink && exists(link) && !fspath.Within(u.Home, fspath.Target(link)) {
				paths = append(paths, link)
			}
		}
	}
	return paths
}

// whatRunsOutside returns what a grant of the whole home folder must not change: the settings and the
// programs there. They include the shell's start-up files, and what npx has installed for other servers.
func (u user) whatRunsOutside(writable []string) (paths []string) {
	holdsHome := func(grant string) bool { return fspath.Within(fspath.Target(u.Home), fspath.Target(grant)) }
	if !slices.ContainsFunc(writable, holdsHome) {
		return nil
	}
	entries, _ := os.ReadDir(u.Home)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(u.Home, entry.Name()))
		}
	}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(folder) {
			paths = append(paths, folder)
		}
	}
	return u.withLinksIn(append(paths, u.Config, u.Data, u.Cache))
}

// An installation is a path that a program looks for below HOME, unless a variable names it.
type installation struct{ variable, path string }

func (u user) versionManagers() []installation {
	return []installation{
		{"ASDF_DATA_DIR", filepath.Join(u.Home, ".asdf")},
		{"MISE_DATA_DIR", filepath.Join(u.Data, "mise")},
		{"MISE_CONFIG_DIR", filepath.Join(u.Config, "mise")},
		{"MISE_STATE_DIR", filepath.Join(u.Home, ".local", "state", "mise")},
		{"VOLTA_HOME", filepath.Join(u.Home, ".volta")},
	}
}

// runByProjects has what git, an agent or an editor runs or obeys in a project, outside any sandbox.
const runByProjects = `.git/hooks .git/config .git/config.worktree .git/info/attributes .git/modules .husky .envrc
	.mcp.json .claude .codex .gemini .cursor .vscode .zed .opencode opencode.json opencode.jsonc .github/agents
	mise.toml .mise.toml`

// whatProjectsRun returns those paths in each of the folders.
func whatProjectsRun(folders []string) (paths []string) {
	for _, folder := range folders {
		paths = append(paths, wellknown.In(folder, runByProjects)...)
		if link := filepath.Join(folder, ".git"); !isFolder(link) { // A worktree's is a file that names the folder.
			paths = append(paths, link)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) || !exists(path) })
}
