package packages

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// access lets uv fetch as it would for the user.
func (u uv) access(w *workshop) access {
	given := variablesWhere(slices.Concat(u.entry.UserEnv, u.entry.OwnEnv), isUVSourceVariable)
	a := access{variables: given, addresses: []string{pythonIndex, pythonIndexFiles}}
	texts := slices.Concat(given, spell(u.request.settings))
	userFile := u.userFile()
	for _, path := range []string{"/etc/uv/uv.toml", userFile} {
		data, _ := os.ReadFile(path) // uv reports a file that it needs and cannot read.
		for line := range strings.Lines(string(data)) {
			setting, _, _ := strings.Cut(line, "#")
			texts = append(texts, setting)
		}
	}
	a.addresses = append(a.addresses, addressesIn(strings.Join(texts, "\n"))...)
	if !u.entry.isConfined() {
		return a
	}
	pythons := u.managedPythons()
	a.reads = slices.Concat([]string{userFile, pythons}, u.otherPythons(), certificateFiles(u.entry))
	a.variables = append(a.variables, "UV_CACHE_DIR="+filepath.Join(w.scratch, "uv"), "UV_PYTHON_DOWNLOADS=never")
	if exists(pythons) {
		a.variables = append(a.variables, "UV_PYTHON_INSTALL_DIR="+pythons)
	}
	if exists(userFile) {
		a.variables = append(a.variables, "UV_CONFIG_FILE="+userFile)
	}
	return a
}

// isUVSourceVariable is true of what says where packages and Pythons come from.
func isUVSourceVariable(name string) bool {
	switch name {
	case "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "UV_CONFIG_FILE", "UV_NO_CONFIG", "UV_CACHE_DIR",
		"UV_INSECURE_HOST", "UV_NATIVE_TLS", "UV_SYSTEM_CERTS", "UV_KEYRING_PROVIDER", "UV_HTTP_TIMEOUT", "UV_NO_BUILD",
		"UV_EXCLUDE_NEWER", "UV_PYTHON_INSTALL_DIR", "UV_PYTHON_INSTALL_MIRROR", "UV_PYTHON_DOWNLOADS":
		return true
	}
	return strings.HasPrefix(name, "UV_INDEX")
}

// settings returns the entry's flags for a uv that runs in another folder than uvx would.
func (u uv) settings() (settings []flag) {
	for _, f := range u.request.settings {
		isLocalIndex := f.name == "find-links" && !strings.Contains(f.value, "://") || strings.HasPrefix(f.value, ".")
		if isLocalIndex || f.name == "config-file" || f.name == "cache-dir" {
			f.value = u.entry.abs(f.value)
		}
		if f.name != "cache-dir" || !u.entry.isConfined() {
			settings = append(settings, f)
		}
	}
	return settings
}

// generalSettings are those that uv venv takes too.
func (u uv) generalSettings() []flag {
	return slices.DeleteFunc(u.settings(), func(f flag) bool {
		return strings.Contains(f.name, "index") || f.name == "find-links" || f.name == "no-build" ||
			f.name == "torch-backend"
	})
}

func (u uv) isOffline() bool {
	return slices.Contains(u.request.settings, flag{name: "offline"}) || getenv(u.entry.OwnEnv, "UV_OFFLINE") != ""
}

// userFile returns the settings of the user, on a system that has sandboxes. It is "" if uv is to read none.
func (u uv) userFile() string {
	if slices.Contains(u.request.settings, flag{name: "no-config"}) || u.entry.userVariable("UV_NO_CONFIG") != "" {
		return ""
	}
	named := cmp.Or(lastValue(u.request.settings, "config-file"), u.entry.userVariable("UV_CONFIG_FILE"))
	folder := cmp.Or(u.entry.userVariable("XDG_CONFIG_HOME"), filepath.Join(u.entry.userHome(), ".config"))
	return cmp.Or(u.entry.abs(named), filepath.Join(folder, "uv", "uv.toml"))
}

// managedPythons returns the folder of those that uv has installed for the user.
func (u uv) managedPythons() string {
	data := cmp.Or(u.entry.userVariable("XDG_DATA_HOME"), filepath.Join(u.entry.userHome(), ".local", "share"))
	return cmp.Or(u.entry.userVariable("UV_PYTHON_INSTALL_DIR"), filepath.Join(data, "uv", "python"))
}

// otherPythons returns the installations of those that uv can find by the entry's PATH or --python.
func (u uv) otherPythons() (folders []string) {
	if chosen := lastValue(u.request.choices, "python"); filepath.IsAbs(chosen) {
		folders = append(folders, pythonInstallation(chosen))
	}
	for _, folder := range u.entry.searchPath() {
		for _, program := range below(folder, "python3*") {
			folders = append(folders, pythonInstallation(program))
		}
		if root := filepath.Dir(folder); filepath.Base(folder) == "shims" && exists(filepath.Join(root, "versions")) {
			folders = append(folders, root) // pyenv's shims are scripts that choose among those versions.
		}
	}
	return slices.Compact(folders)
}

// pythonInstallation returns the folder above a Python's bin if that holds its standard library, and otherwise "".
func pythonInstallation(program string) string {
	program, err := filepath.EvalSymlinks(program)
	if root := filepath.Dir(filepath.Dir(program)); err == nil && below(root, "lib*/python3*/os.py") != nil {
		return root
	}
	return ""
}

// addressesIn returns each URL of the web in text.
func addressesIn(text string) (addresses []string) {
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"',", r) }) {
		if at := max(strings.Index(word, "https://"), strings.Index(word, "http://")); at >= 0 {
			addresses = append(addresses, word[at:])
		}
	}
	return addresses
}
