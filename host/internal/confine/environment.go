package confine

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/environ"
	"github.com/mooring/mooring/sdk"
)

// An environment is that of a child. What its block sets by name is never changed.
type environment struct {
	values *[]string
	own    map[string]config.Value
}

func (e environment) isOwn(name string) bool {
	_, is := e.own[name]
	return is
}

func (e environment) get(name string) string {
	value, _ := environ.LookupIn(*e.values)(name)
	return value
}

// set unsets a variable if its value is empty.
func (e environment) set(name, value string) {
	if e.isOwn(name) {
		return
	}
	if *e.values = environ.Without(*e.values, []string{name}); value != "" {
		*e.values = append(*e.values, name+"="+value)
	}
}

func (e environment) unset(names string) {
	for name := range strings.FieldsSeq(names) {
		e.set(name, "")
	}
}

// dropTemp leaves it to the sandbox to name the temporary folder.
func (e environment) dropTemp() { e.unset("TMPDIR TMP TEMP") }

// moveHome has the child keep its files in home. What is installed in the user's own home is still found.
func (e environment) moveHome(home string) {
	for _, installed := range currentUser().versionManagers() {
		if e.get(installed.variable) == "" && exists(installed.path) {
			e.set(installed.variable, installed.path)
		}
	}
	e.set("HOME", home)
	e.unset("XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME")
	if runtime.GOOS == "windows" {
		e.set("USERPROFILE", home)
		e.set("APPDATA", filepath.Join(home, "AppData", "Roaming"))
		e.set("LOCALAPPDATA", filepath.Join(home, "AppData", "Local"))
	}
}

// fitSandbox keeps a program from waiting for what its sandbox will never give it.
func (e environment) fitSandbox(s *sdk.Sandbox) {
	// With its registry refused, npx would try again for over a minute.
	if (s.Hosts != nil || !s.AnyTCP) && e.get("npm_config_fetch_retries") == "" {
		e.set("npm_config_fetch_retries", "0")
	}
	if s.Hosts == nil {
		return
	}
	// The sandbox itself goes through the proxy, which the child cannot reach.
	e.unset("HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy")
	for name := range strings.FieldsSeq("SSL_CERT_FILE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE") {
		if path := os.Getenv(name); filepath.IsAbs(path) && path == e.get(name) && exists(path) && !isFolder(path) {
			s.Read = append(s.Read, path)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
