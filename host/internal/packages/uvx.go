package packages

import (
	"strings"

	"github.com/mooring/mooring/internal/state/lockfile"
)

func parseUVX(launcher string, args []string) (*Request, error) {
	flags, rest, err := readFlags(args, uvxFlag)
	if err != nil {
		return nil, err
	}
	r := &Request{
		manager: lockfile.UV, launcher: launcher, args: rest[1:], choices: flags[choice], settings: flags[setting],
	}
	texts := []string{rest[0]}
	if from := lastValue(flags[naming], "from"); from != "" {
		texts[0], r.program = from, rest[0]
	}
	for _, f := range flags[naming] {
		if f.name == "with" {
			texts = append(texts, splitRequirements(f.value)...)
		}
	}
	for _, text := range texts {
		wanted, ok := pythonRequirement(text)
		if !ok {
			return nil, unlockable(notFromRegistry)
		}
		r.wanted = append(r.wanted, wanted)
	}
	if r.program == "" {
		r.program = r.wanted[0].name
	}
	if name := r.wanted[0].name; name == "python" || strings.HasPrefix(name, "python3") {
		return nil, unlockable("it runs Python itself, and no package")
	}
	return r, nil
}

func uvxFlag(written string) flagRow {
	name := strings.TrimPrefix(written, "--")
	switch name {
	case "from":
		return flagRow{name, naming, true}
	case "-w", "with":
		return flagRow{"with", naming, true}
	case "-p", "python":
		return flagRow{"python", choice, true}
	case "prerelease", "resolution", "exclude-newer", "fork-strategy":
		return flagRow{name, choice, true}
	case "-i":
		return flagRow{"index-url", setting, true}
	case "-f":
		return flagRow{"find-links", setting, true}
	case "index", "default-index", "index-url", "extra-index-url", "find-links", "index-strategy", "keyring-provider",
		"allow-insecure-host", "config-file", "cache-dir", "python-preference", "torch-backend":
		return flagRow{name, setting, true}
	case "no-index", "native-tls", "system-certs", "offline", "no-config", "no-cache", "no-build", "managed-python",
		"no-managed-python", "no-python-downloads":
		return flagRow{name, setting, false}
	case "-q", "-qq", "quiet", "-v", "verbose", "no-progress", "isolated", "refresh", "-U", "upgrade", "reinstall",
		"-n", "no-env-file", "compile-bytecode":
		return flagRow{name, ignored, false}
	case "color", "link-mode", "refresh-package", "reinstall-package":
		return flagRow{name, ignored, true}
	}
	return flagRow{}
}

// splitRequirements cuts the value of --with at each comma that begins another package, as in "a>=1,<2,b[x,y]".
func splitRequirements(list string) (texts []string) {
	for part := range strings.SplitSeq(list, ",") {
		part = strings.TrimSpace(part)
		last := len(texts) - 1
		isInExtras := last >= 0 && strings.Count(texts[last], "[") > strings.Count(texts[last], "]")
		if isInExtras || last >= 0 && strings.IndexAny(part, "<>=!~") == 0 {
			texts[last] += "," + part
		} else {
			texts = append(texts, part)
		}
	}
	return texts
}

// pythonRequirement reports false unless text asks an index for a package. It spells uvx's name@version as pip does.
func pythonRequirement(text string) (requirement, bool) {
	if before, version, found := strings.Cut(text, "@"); found {
		if version == "latest" {
			text = before
		} else if isWord(version, ".!+-_*") && version[0] != '.' && !isArchive(version) {
			text = before + "==" + version
		}
	}
	name := text
	if end := strings.IndexAny(text, "[<>=!~; ("); end >= 0 {
		name = text[:end]
	}
	isName := isPythonName(name) && !isArchive(name) && !strings.HasSuffix(name, ".py")
	return requirement{name, text}, isName && !strings.ContainsAny(text, "@/\\:\r\n#") && !strings.Contains(text, " -")
}

func isPythonName(name string) bool { return isWord(name, "-._") && isWord(name[:1], "") }

// normalPythonName is the name as indexes compare it.
func normalPythonName(name string) string {
	isSeparator := func(r rune) bool { return r == '-' || r == '_' || r == '.' }
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), isSeparator), "-")
}
