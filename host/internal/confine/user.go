package confine

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mooring/mooring/internal/fspath"
)

// A user is the one who runs Mooring, with the folders in which programs keep that user's files.
type user struct{ home, config, data, cache string }

func currentUser() user {
	home, _ := os.UserHomeDir()
	home = cmp.Or(home, "/nonexistent")
	folder := func(variable, usual string) string {
		if path := os.Getenv(variable); filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(home, usual)
	}
	return user{
		home: home, config: folder("XDG_CONFIG_HOME", ".config"), data: folder("XDG_DATA_HOME", ".local/share"),
		cache: folder("XDG_CACHE_HOME", ".cache"),
	}
}

// These hold credentials, or say what an agent may do.
const (
	secretInHome = `.ssh .aws .azure .gnupg .kube .docker .netrc .git-credentials .npmrc .pypirc .pgpass .vault-token
		.password-store .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .terraform.d
		.mcp-auth .mozilla .pki .Xauthority .bash_history .zsh_history
		.claude .claude.json .claude.json.backup .codex .gemini .hermes .cursor .codeium .copilot`
	secretInConfig = `gh gcloud op hub rclone containers git/credentials google-chrome chromium
		mooring Claude opencode Code Cursor devin zed goose`
	secretInData = `keyrings kwalletd opencode`
	// secretByVariable names the variables that put one of these elsewhere.
	secretByVariable = `GNUPGHOME KUBECONFIG DOCKER_CONFIG AWS_SHARED_CREDENTIALS_FILE GOOGLE_APPLICATION_CREDENTIALS
		PASSWORD_STORE_DIR SSH_AUTH_SOCK XAUTHORITY XDG_RUNTIME_DIR
		CLAUDE_CONFIG_DIR CODEX_HOME HERMES_HOME OPENCODE_CONFIG OPENCODE_CONFIG_DIR`
)

// credentials returns the paths that stay hidden inside a wider grant.
func (u user) credentials() []string {
	paths := slices.Concat(
		inFolder(u.home, secretInHome), inFolder(u.data, secretInData),
		inFolder(u.config, secretInConfig), inFolder(filepath.Join(u.home, ".config"), secretInConfig),
		inFolder(os.Getenv("GEMINI_CLI_HOME"), ".gemini"),
		inFolder("/run/user", strconv.Itoa(os.Getuid())), // It has the session bus.
	)
	for variable := range strings.FieldsSeq(secretByVariable) {
		paths = append(paths, filepath.SplitList(os.Getenv(variable))...)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		return !filepath.IsAbs(path) || path == u.home
	})
}

// whatRunsOutside returns what a grant of the whole home folder must not change: the settings and the
// programs there. They include the shell's start-up files, and what npx has installed for other servers.
func (u user) whatRunsOutside(writable []string) (paths []string) {
	holdsHome := func(grant string) bool { return fspath.Within(fspath.Target(u.home), fspath.Target(grant)) }
	if !slices.ContainsFunc(writable, holdsHome) {
		return nil
	}
	entries, _ := os.ReadDir(u.home)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(u.home, entry.Name()))
		}
	}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(folder) {
			paths = append(paths, folder)
		}
	}
	return append(paths, u.config, u.data, u.cache)
}

// An installation is a path that a program looks for below HOME, unless a variable names it.
type installation struct{ variable, path string }

func (u user) versionManagers() []installation {
	return []installation{
		{"ASDF_DATA_DIR", filepath.Join(u.home, ".asdf")},
		{"MISE_DATA_DIR", filepath.Join(u.data, "mise")},
		{"MISE_CONFIG_DIR", filepath.Join(u.config, "mise")},
		{"VOLTA_HOME", filepath.Join(u.home, ".volta")},
	}
}

func (u user) browsers() installation {
	return installation{"PLAYWRIGHT_BROWSERS_PATH", filepath.Join(u.cache, "ms-playwright")}
}

// runByProjects has what git, an agent or an editor runs or obeys in a project, outside any sandbox.
const runByProjects = `.git/hooks .git/config .git/config.worktree .git/info/attributes .git/modules .husky .envrc
	.mcp.json .claude .codex .gemini .cursor .vscode .zed .opencode opencode.json opencode.jsonc .github/agents`

// whatProjectsRun returns those paths in each of the folders.
func whatProjectsRun(folders []string) (paths []string) {
	for _, folder := range folders {
		paths = append(paths, inFolder(folder, runByProjects)...)
		if link := filepath.Join(folder, ".git"); !isFolder(link) { // A worktree's is a file that names the folder.
			paths = append(paths, link)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) || !exists(path) })
}

func inFolder(folder, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, filepath.Join(folder, name))
	}
	return paths
}
