package packages

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const npmPrefix = "npm_config_"

// access lets npm fetch as it would for the user. Later settings win: those of the entry's folder, the user's
// variables, the entry's own, and its flags. npm itself reads the user's file, which comes below all of those.
func (n npm) access(w *workshop) access {
	ofUser := n.userSettings()
	a := access{addresses: []string{npmRegistry}}
	for _, s := range ofUser {
		if isNPMCredential(s.name) {
			w.redactor().Add("npm's credential", s.value)
		}
		for _, name := range referencesIn(s.value) { // Such as ${NPM_TOKEN}, which the server does not inherit.
			if value := n.entry.userVariable(name); value != "" {
				a.variables = append(a.variables, name+"="+value)
			}
		}
	}
	given := n.givenSettings()
	for _, s := range slices.Concat(n.folderSettings(), given) {
		if isNPMCredential(s.name) {
			w.redactor().Add("npm's credential", s.value)
		}
		a.variables = append(a.variables, npmPrefix+s.name+"="+s.value)
	}
	if !n.entry.isConfined() {
		return a
	}
	// The folder's settings open nothing, since the server may be able to write them.
	for _, s := range slices.Concat(ofUser, given) {
		value := expandReferences(s.value, n.entry.userVariable)
		namesHost := strings.HasSuffix(s.name, "registry") || strings.HasSuffix(s.name, "proxy")
		switch {
		case namesHost && strings.Contains(value, "://"):
			a.addresses = append(a.addresses, value)
		case strings.HasSuffix(s.name, "file"):
			a.reads = append(a.reads, n.entry.abs(value))
		}
	}
	a.reads = slices.Concat(a.reads, n.settingsFiles(), certificateFiles(n.entry))
	a.variables = append(a.variables,
		npmPrefix+"userconfig="+n.userFile(), npmPrefix+"cache="+filepath.Join(w.scratch, "npm"))
	return a
}

// accessOfScripts has no token, and no file of the user's. It keeps what the user has said about scripts.
func (n npm) accessOfScripts(w *workshop) access {
	a := access{addresses: n.access(w).addresses}
	for _, s := range slices.Concat(n.userSettings(), n.folderSettings(), n.givenSettings()) {
		if strings.Contains(s.name, "-scripts") {
			a.variables = append(a.variables, npmPrefix+s.name+"="+s.value)
		}
	}
	if n.entry.isConfined() {
		a.reads = certificateFiles(n.entry)
		a.variables = append(a.variables, npmPrefix+"cache="+filepath.Join(w.scratch, "npm"))
	}
	return a
}

// givenSettings are those of variables and flags.
func (n npm) givenSettings() []flag {
	isElsewhere := func(s flag) bool { return !isNPMSourceSetting(s.name) }
	settings := slices.DeleteFunc(npmSettingsIn(n.entry.UserEnv), isElsewhere)
	settings = append(settings, npmSettingsIn(n.entry.OwnEnv)...)
	for _, f := range slices.Concat(n.request.choices, n.request.settings) {
		settings = append(settings, flag{f.name, cmp.Or(f.value, "true")})
	}
	for i, s := range settings { // npm runs in another folder than npx would.
		if s.name == "cache" || strings.HasSuffix(s.name, "config") || strings.HasSuffix(s.name, "file") {
			settings[i].value = n.entry.abs(s.value)
		}
	}
	return settings
}

// folderSettings say where a project's packages come from, and what of them it refuses.
// Their references reach only the entry's own variables.
func (n npm) folderSettings() (settings []flag) {
	for _, s := range readNPMRC(filepath.Join(n.entry.SettingsDir, ".npmrc")) {
		isUnset := func(name string) bool { return getenv(n.entry.OwnEnv, name) == "" }
		isAboutRegistry := strings.HasSuffix(s.name, "registry") || isNPMCredential(s.name)
		restricts := s == flag{"ignore-scripts", "true"} || s.name == "min-release-age" || s.name == "before"
		if (isAboutRegistry || restricts) && !slices.ContainsFunc(referencesIn(s.value), isUnset) {
			value := expandReferences(s.value, func(name string) string { return getenv(n.entry.OwnEnv, name) })
			settings = append(settings, flag{s.name, value})
		}
	}
	return settings
}

func (n npm) userSettings() (settings []flag) {
	for _, path := range n.settingsFiles() {
		settings = append(settings, readNPMRC(path)...)
	}
	return settings
}

func (n npm) userFile() string {
	return cmp.Or(lastValue(n.givenSettings(), "userconfig"), filepath.Join(n.entry.userHome(), ".npmrc"))
}

// settingsFiles returns the file of the Node.js installation, and then the user's.
func (n npm) settingsFiles() []string {
	global := lastValue(n.givenSettings(), "globalconfig")
	if node, err := n.entry.find("node", n.request.launcher); global == "" && err == nil {
		node, _ = filepath.EvalSymlinks(node)
		global = filepath.Join(filepath.Dir(filepath.Dir(node)), "etc", "npmrc")
	}
	return []string{global, n.userFile()}
}

// isNPMSourceSetting is true of what says where packages come from, or whether their scripts run. Under `npm run`
// the environment has many other settings, which are about that command.
func isNPMSourceSetting(name string) bool {
	switch name {
	case "userconfig", "globalconfig", "cache", "ca", "cafile", "strict-ssl", "proxy", "https-proxy", "noproxy",
		"before", "min-release-age", "ignore-scripts":
		return true
	}
	return strings.HasSuffix(name, "registry") || strings.HasPrefix(name, "//")
}

func isNPMCredential(name string) bool {
	return strings.HasSuffix(name, "_auth") || strings.HasSuffix(name, "_authToken") ||
		strings.HasSuffix(name, "_password")
}

// npmSettingsIn spells the names of variables as npm does.
func npmSettingsIn(env []string) (settings []flag) {
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if len(name) <= len(npmPrefix) || !strings.EqualFold(name[:len(npmPrefix)], npmPrefix) || value == "" {
			continue
		}
		if name = name[len(npmPrefix):]; !strings.HasPrefix(name, "//") {
			name = strings.ToLower(name[:1] + strings.ReplaceAll(name[1:], "_", "-"))
		}
		settings = append(settings, flag{name, value})
	}
	return settings
}

// readNPMRC returns nothing of a file that cannot be read, as npm does.
func readNPMRC(path string) (settings []flag) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(path)
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		name, value, found := strings.Cut(line, "=")
		if name = strings.TrimSpace(name); found && name != "" && !strings.ContainsAny(name[:1], "#;") {
			settings = append(settings, flag{name, npmValue(value)})
		}
	}
	return settings
}

// npmValue takes the quotes or else the comment off a value.
func npmValue(text string) string {
	text = strings.TrimSpace(text)
	if len(text) > 1 && strings.ContainsAny(text[:1], `"'`) && text[0] == text[len(text)-1] {
		return text[1 : len(text)-1]
	}
	if comment := strings.IndexAny(text, "#;"); comment >= 0 {
		return strings.TrimSpace(text[:comment])
	}
	return text
}

// expandReferences fills in each ${NAME} and ${NAME?}.
func expandReferences(text string, valueOf func(name string) string) string {
	before, rest, opens := strings.Cut(text, "${")
	name, after, closes := strings.Cut(rest, "}")
	if !opens || !closes {
		return text
	}
	return before + valueOf(strings.TrimSuffix(name, "?")) + expandReferences(after, valueOf)
}

func referencesIn(text string) (names []string) {
	expandReferences(text, func(name string) string {
		names = append(names, name)
		return ""
	})
	return names
}
