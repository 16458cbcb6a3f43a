package packages

import (
	"strings"

	"github.com/mooring/mooring/internal/state/lockfile"
)

func parseNPX(launcher string, args []string) (*Request, error) {
	flags, rest, err := readFlags(args, npxFlag)
	if err != nil {
		return nil, err
	}
	r := &Request{
		manager: lockfile.NPM, launcher: launcher, args: rest[1:], choices: flags[choice], settings: flags[setting],
	}
	named := flags[naming]
	if named == nil {
		named = []flag{{value: rest[0]}}
	} else {
		r.program = rest[0]
	}
	for _, f := range named {
		name, versions := splitNPMSpec(f.value)
		if !isNPMName(name) || !isNPMRange(versions) {
			return nil, unlockable(notFromRegistry)
		}
		r.wanted = append(r.wanted, requirement{name, f.value})
	}
	return r, nil
}

func npxFlag(written string) flagRow {
	name := strings.TrimLeft(written, "-")
	switch name {
	case "p", "package":
		return flagRow{"package", naming, true}
	case "y", "yes", "q", "quiet", "s", "silent", "verbose", "no-fund", "no-audit", "no-progress", "no-color",
		"no-update-notifier", "prefer-online":
		return flagRow{name, ignored, false}
	case "loglevel":
		return flagRow{name, ignored, true}
	case "legacy-peer-deps":
		return flagRow{name, choice, false}
	case "before", "min-release-age":
		return flagRow{name, choice, true}
	case "ignore-scripts", "offline", "prefer-offline", "strict-ssl":
		return flagRow{name, setting, false}
	case "registry", "userconfig", "cache", "cafile", "proxy", "https-proxy", "node-options":
		return flagRow{name, setting, true}
	}
	if strings.HasPrefix(name, "@") && strings.HasSuffix(name, ":registry") {
		return flagRow{name, setting, true}
	}
	return flagRow{}
}

// splitNPMSpec cuts name@versions. A scope's @ belongs to the name.
func splitNPMSpec(spec string) (name, versions string) {
	if spec == "" {
		return "", ""
	}
	name, versions, _ = strings.Cut(spec[1:], "@")
	return spec[:1] + name, versions
}

func isNPMName(name string) bool {
	if scoped, isScoped := strings.CutPrefix(name, "@"); isScoped {
		scope, own, _ := strings.Cut(scoped, "/")
		return isWord(scope, "-._~") && isWord(own, "-._~") && own[0] != '.'
	}
	return isWord(name, "-._~") && !strings.ContainsAny(name[:1], ".-~") && !isArchive(name)
}

// isNPMRange is true of a version, a range or a tag, and of "".
func isNPMRange(text string) bool {
	return !strings.ContainsAny(text, `:/\`) && !strings.HasPrefix(text, ".") && !isArchive(text)
}

func isArchive(name string) bool {
	for _, suffix := range []string{".tgz", ".tar.gz", ".tar", ".whl", ".zip"} {
		if strings.HasSuffix(name, suffix) {
			return true
		}
	}
	return false
}

// isWord reports whether text is not empty, and has only ASCII letters, digits and those other characters.
func isWord(text, others string) bool {
	isForeign := func(r rune) bool {
		isAlphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !isAlphanumeric && !strings.ContainsRune(others, r)
	}
	return text != "" && !strings.ContainsFunc(text, isForeign)
}
