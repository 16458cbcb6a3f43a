package packages

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/state/lockfile"
)

// parseRequirements reads what uv pip compile writes. It leaves out options, which a user's settings may have
// uv write, and which name indexes.
func parseRequirements(text string) (all []lockfile.Distribution, _ error) {
	text = strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(text)
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || strings.HasPrefix(line, "--") {
			continue
		}
		parts := strings.Split(line, "--hash=")
		release, marker, _ := strings.Cut(parts[0], ";")
		name, version, isPinned := strings.Cut(strings.TrimSpace(release), "==")
		if name, _, _ = strings.Cut(name, "["); !isPinned || !isPythonName(name) {
			return nil, unlockable("it has a dependency from git, a URL or a local path")
		}
		d := lockfile.Distribution{Name: name, Version: version, Marker: strings.TrimSpace(marker)}
		for _, hash := range parts[1:] {
			d.Hashes = append(d.Hashes, strings.TrimSpace(hash))
		}
		all = append(all, d)
	}
	return all, nil
}

func formatRequirements(all []lockfile.Distribution) []byte {
	var text bytes.Buffer
	for _, d := range all {
		fmt.Fprintf(&text, "%s==%s", d.Name, d.Version)
		if d.Marker != "" {
			fmt.Fprintf(&text, " ; %s", d.Marker)
		}
		fmt.Fprintf(&text, " --hash=%s\n", strings.Join(d.Hashes, " --hash="))
	}
	return text.Bytes()
}

// flawOfDistributions says why uv could install something else than a tree's hashes stand for, or returns "".
// A field with a line break could add any option to the file of requirements.
func flawOfDistributions(pin *lockfile.Package, first requirement) string {
	isFirst := func(d lockfile.Distribution) bool { return normalPythonName(d.Name) == normalPythonName(first.name) }
	if !slices.ContainsFunc(pin.Distributions, isFirst) {
		return fmt.Sprintf("its tree lacks %s", first.name)
	} else if pin.Python == "" || minorVersion(pin.Python) != pin.Python {
		return "it has no version of Python"
	}
	isNoHash := func(hash string) bool { return !isWord(hash, ":") }
	for _, d := range pin.Distributions {
		isMarkerPlain := d.Marker == "" || isWord(d.Marker, ` _.-+*'"<>=!~(),`) && !strings.Contains(d.Marker, " -")
		switch {
		case !isPythonName(d.Name) || !isWord(d.Version, ".!+-_") || !isMarkerPlain:
			return "its tree has a requirement that is no name and version"
		case len(d.Hashes) == 0 || slices.ContainsFunc(d.Hashes, isNoHash):
			return fmt.Sprintf("%s has no version with a hash", d.Name)
		}
	}
	return ""
}
