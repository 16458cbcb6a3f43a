// Package environ decides which of the host's variables a child process gets.
package environ

import (
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/secret/redact"
)

var minimal = strings.Fields(`
	PATH HOME USER LOGNAME SHELL TERM TZ LANG LANGUAGE TMPDIR TMP TEMP
	HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY
	SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
	APPDATA LOCALAPPDATA USERPROFILE USERNAME HOMEDRIVE HOMEPATH SYSTEMROOT SYSTEMDRIVE WINDIR
	COMSPEC PATHEXT PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROCESSOR_ARCHITECTURE`)

// IsMinimal reports whether every child gets the variable.
func IsMinimal(name string) bool {
	name = strings.ToUpper(name)
	if strings.HasPrefix(name, "LC_") || strings.HasPrefix(name, "XDG_") {
		return !redact.CredentialName(name)
	}
	return slices.Contains(minimal, name)
}

var locations = strings.Fields(`
	DISPLAY WAYLAND_DISPLAY XAUTHORITY
	DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG DOCKER_CERT_PATH DOCKER_TLS_VERIFY CONTAINER_HOST KUBECONFIG
	JAVA_HOME DOTNET_ROOT PLAYWRIGHT_BROWSERS_PATH
	NVM_DIR VOLTA_HOME PYENV_ROOT ASDF_DATA_DIR MISE_DATA_DIR`)

// IsLocation reports whether a variable beyond the minimal set only says where something is, or how to reach it.
func IsLocation(name string) bool { return slices.Contains(locations, fold(name)) }

// SSHAgent is the variable with the socket of the user's SSH agent. Whoever has it can sign in as the user.
const SSHAgent = "SSH_AUTH_SOCK"

// handshake lists the variables that go-plugin sets, which would mislead a
// server that has plugins of its own.
var handshake = strings.Fields(`PLUGIN_MIN_PORT PLUGIN_MAX_PORT PLUGIN_PROTOCOL_VERSIONS
	PLUGIN_CLIENT_CERT PLUGIN_UNIX_SOCKET_DIR PLUGIN_UNIX_SOCKET_GROUP PLUGIN_MULTIPLEX_GRPC`)

// MayPass is false of the variables that no child inherits, whatever its policy.
func MayPass(name string) bool {
	return !strings.HasPrefix(strings.ToUpper(name), "MOORING_") && !slices.Contains(handshake, name)
}

// Policy says what a child inherits beyond the minimal set.
type Policy struct {
	// Scrubbed adds everything but credentials and the variables in Referenced.
	Scrubbed   bool
	Referenced map[string]bool
	// Pass adds names or globs.
	Pass []string
}

// Inherits reports whether a child gets a variable of the host.
func (p Policy) Inherits(name string) bool {
	switch {
	case !MayPass(name):
		return false
	case IsMinimal(name), p.Names(name):
		return true
	}
	return p.Scrubbed && !redact.CredentialName(name) && !p.Referenced[name]
}

// Names reports whether Pass matches a variable.
func (p Policy) Names(name string) bool {
	return slices.ContainsFunc(p.Pass, func(glob string) bool {
		ok, _ := path.Match(fold(glob), fold(name))
		return ok
	})
}

// Build returns a child's environment, sorted: what it inherits of host, with
// each of layers on top of the one before.
func (p Policy) Build(host []string, layers ...map[string]string) []string {
	env := map[string]string{}
	for _, entry := range host {
		if name, _, ok := strings.Cut(entry, "="); ok && name != "" && p.Inherits(name) {
			env[fold(name)] = entry
		}
	}
	for _, layer := range layers {
		for name, value := range layer {
			env[fold(name)] = name + "=" + value
		}
	}
	return slices.Sorted(maps.Values(env))
}

// LookupIn returns what [os.LookupEnv] would be in another environment.
func LookupIn(env []string) func(name string) (string, bool) {
	return func(name string) (string, bool) {
		for _, entry := range slices.Backward(env) {
			if found, value, _ := strings.Cut(entry, "="); fold(found) == fold(name) {
				return value, true
			}
		}
		return "", false
	}
}

// Sorted returns a sorted copy of env, or of the process's own environment for nil.
func Sorted(env []string) []string {
	if env == nil {
		env = os.Environ()
	}
	return slices.Sorted(slices.Values(env))
}

// Without removes the named variables from env.
func Without(env, names []string) []string {
	unwanted := map[string]bool{}
	for _, name := range names {
		unwanted[fold(name)] = true
	}
	return slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return unwanted[fold(name)]
	})
}

func fold(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

// The variables with the bearer token of mooring serve, and with the key of what it seals.
const (
	ServeToken = "MOORING_SERVE_TOKEN"
	ServeKey   = "MOORING_SERVE_KEY"
)
