package packages

import (
	"cmp"
	"crypto/sha512"
	"encoding/hex"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// madeUnderLauncher looks in npx's folder for the request, which is named after a hash of its packages.
// npm writes .package-lock.json as the last step of an install.
func (n npm) madeUnderLauncher(env []string) []madeFiles {
	cache := filepath.Join(homeIn(env), ".npm")
	if runtime.GOOS == "windows" {
		cache = filepath.Join(cmp.Or(getenv(env, "LOCALAPPDATA"), homeIn(env)), "npm-cache")
	}
	settings := slices.Concat(readNPMRC(filepath.Join(homeIn(env), ".npmrc")), npmSettingsIn(env), n.request.settings)
	named := expandReferences(lastValue(settings, "cache"), func(name string) string { return getenv(env, name) })
	sum := sha512.Sum512([]byte(strings.Join(slices.Sorted(slices.Values(n.request.texts())), "\n")))
	dir := filepath.Join(cmp.Or(n.entry.abs(named), cache), "_npx", hex.EncodeToString(sum[:8]))
	installed := changedAt(filepath.Join(dir, "node_modules", ".package-lock.json"))
	if installed.IsZero() {
		return nil
	}
	return []madeFiles{madeSince(dir, "node_modules", installed)}
}

// madeUnderLauncher looks in each environment of uvx that has the package. uv writes a package's RECORD as the
// last step of installing that package.
func (u uv) madeUnderLauncher(env []string) (all []madeFiles) {
	cache := filepath.Join(cmp.Or(getenv(env, "XDG_CACHE_HOME"), filepath.Join(homeIn(env), ".cache")), "uv")
	code := "lib/*/site-packages"
	if runtime.GOOS == "windows" {
		cache, code = filepath.Join(getenv(env, "LOCALAPPDATA"), "uv", "cache"), "Lib/site-packages"
	}
	named := cmp.Or(lastValue(u.request.settings, "cache-dir"), getenv(env, "UV_CACHE_DIR"))
	metadata := strings.ReplaceAll(normalPythonName(u.request.wanted[0].name), "-", "_") + "-*.dist-info"
	for _, settings := range below(cmp.Or(u.entry.abs(named), cache), "archive-v*/*/pyvenv.cfg") {
		dir := filepath.Dir(settings)
		for _, found := range below(dir, code+"/"+metadata) {
			var installed time.Time
			for _, record := range below(filepath.Dir(found), "*.dist-info/RECORD") {
				if written := changedAt(record); written.After(installed) {
					installed = written
				}
			}
			folder, _ := filepath.Rel(dir, filepath.Dir(found))
			all = append(all, madeSince(dir, folder, installed))
		}
	}
	return all
}

func madeSince(dir, code string, installed time.Time) madeFiles {
	return findMade(dir, code, func(_ string, changed time.Time) bool { return changed.After(installed) })
}
