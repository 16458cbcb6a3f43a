// Package wellknown says where programs keep a user's files and credentials.
package wellknown

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Folders are those of one user.
type Folders struct{ Home, Config, Data, Cache string }

// OfUser returns the folders of the user who runs this process.
func OfUser() Folders {
	home, _ := os.UserHomeDir()
	home = cmp.Or(home, "/nonexistent")
	folder := func(variable, usual string) string {
		if path := os.Getenv(variable); filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(home, usual)
	}
	return Folders{
		Home: home, Config: folder("XDG_CONFIG_HOME", ".config"), Data: folder("XDG_DATA_HOME", ".local/share"),
		Cache: folder("XDG_CACHE_HOME", ".cache"),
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

// Credentials returns the paths of credentials, and of agents' own files.
func (u Folders) Credentials() []string {
	paths := slices.Concat(
		In(u.Home, secretInHome), In(u.Data, secretInData),
		In(u.Config, secretInConfig), In(filepath.Join(u.Home, ".config"), secretInConfig),
		In(os.Getenv("GEMINI_CLI_HOME"), ".gemini"),
		In("/run/user", strconv.Itoa(os.Getuid())), // It has the session bus.
	)
	for variable := range strings.FieldsSeq(secretByVariable) {
		paths = append(paths, filepath.SplitList(os.Getenv(variable))...)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		return !filepath.IsAbs(path) || path == u.Home
	})
}

// In returns the path in a folder of each of the words.
func In(folder, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, filepath.Join(folder, name))
	}
	return paths
}
