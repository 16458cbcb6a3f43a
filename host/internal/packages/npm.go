package packages

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/state/lockfile"
)

// npm is the [manager] of npx.
type npm struct {
	entry   Entry
	request *Request
}

// errTampered is the refusal of a download.
var errTampered = errors.New("a download does not match its hash in the lock, and was refused")

// manifest is package.json, and the top of package-lock.json.
type manifest struct {
	Dependencies map[string]string `json:"dependencies"`
}

// packageLock is package-lock.json.
type packageLock struct {
	Version  int                        `json:"lockfileVersion"`
	Packages map[string]lockfile.Module `json:"packages"`
}

// step runs a command of npm. Each setting that is not fixed here goes by a variable. So no token is in the list
// of processes, and on Windows no argument means anything to the cmd.exe that runs npm.cmd.
func (n npm) step(a access, command string, args ...string) (step, error) {
	program, err := n.entry.find("npm", n.request.launcher)
	fixed := strings.Fields(`--global=false --dry-run=false --package-lock --lockfile-version=3 --bin-links
		--install-strategy=hoisted --no-audit --no-fund --no-update-notifier --no-progress --no-color
		--fetch-retry-mintimeout=500 --fetch-retry-maxtimeout=3000`)
	args = slices.Concat([]string{command}, fixed, args)
	return step{name: "npm " + command, program: program, args: args, access: a}, err
}

func (n npm) resolve(ctx context.Context, w *workshop) (*lockfile.Package, error) {
	if n.isInstalledLocally() {
		return nil, unlockable("npx takes it from node_modules in its own folder, and not from a registry")
	}
	top := manifest{map[string]string{}}
	for _, wanted := range n.request.wanted {
		_, versions := splitNPMSpec(wanted.text)
		top.Dependencies[wanted.name] = cmp.Or(versions, "*")
	}
	s, err := n.step(n.access(w), "install", "--package-lock-only", "--ignore-scripts", "--prefer-online")
	if err = cmp.Or(err, writeJSON(w, "package.json", top)); err != nil {
		return nil, err
	}
	if _, err := w.run(ctx, s); err != nil {
		return nil, err
	}
	data, err := w.read("package-lock.json")
	if err != nil {
		return nil, err
	}
	var resolved packageLock
	if err := json.Unmarshal(data, &resolved); err != nil {
		return nil, fmt.Errorf("npm's package-lock.json: %w", err)
	}
	delete(resolved.Packages, "")
	pin := &lockfile.Package{Manager: lockfile.NPM, Request: n.request.words(), Modules: resolved.Packages}
	if reason := flawOfModules(pin.Modules, n.request.wanted); reason != "" {
		return nil, unlockable("%s", reason)
	}
	return pin, nil
}

// isInstalledLocally reports whether npx would download nothing. The registry may then have a stranger's package
// of the same name.
func (n npm) isInstalledLocally() bool {
	first := n.request.wanted[0]
	if first.text != first.name {
		return false
	}
	for dir := n.entry.Command.Dir; ; dir = filepath.Dir(dir) {
		modules := filepath.Join(dir, "node_modules")
		if exists(filepath.Join(modules, first.name)) || exists(filepath.Join(modules, ".bin", first.name)) {
			return true
		} else if dir == filepath.Dir(dir) {
			return false
		}
	}
}

// install fetches first and runs scripts afterwards, so that no package's code runs with the user's tokens.
func (n npm) install(ctx context.Context, w *workshop, pin *lockfile.Package) (layout, error) {
	if reason := flawOfModules(pin.Modules, n.request.wanted); reason != "" {
		return layout{}, damagedPin(reason)
	}
	top := manifest{map[string]string{}}
	for _, wanted := range n.request.wanted {
		top.Dependencies[wanted.name] = pin.Modules["node_modules/"+wanted.name].Version
	}
	tree := packageLock{3, maps.Clone(pin.Modules)}
	tree.Packages[""] = lockfile.Module{Dependencies: top.Dependencies}
	fetch, err := n.step(n.access(w), "ci", "--ignore-scripts", "--loglevel=http")
	err = cmp.Or(err, writeJSON(w, "package.json", top), writeJSON(w, "package-lock.json", tree))
	if err != nil {
		return layout{}, err
	}
	printed, err := w.run(ctx, fetch)
	if strings.Contains(printed, "EINTEGRITY") || strings.Contains(printed, "tarball data for") {
		return layout{}, w.explain(errTampered, printed)
	} else if err != nil {
		return layout{}, err
	}
	isInstalled := func(path string) bool { return exists(filepath.Join(w.dir, path, "package.json")) }
	if name := droppedModule(pin.Modules, isInstalled, printed); name != "" {
		const message = "its optional dependency %s could not be downloaded, or does not match its hash in the lock"
		return layout{}, fmt.Errorf(message, name)
	}
	return layout{Code: "node_modules", Witness: "package-lock.json"}, n.runScripts(ctx, w, pin)
}

// runScripts drops an optional module whose script fails, as npm's own install does.
func (n npm) runScripts(ctx context.Context, w *workshop, pin *lockfile.Package) error {
	rebuild := func(specs ...string) error {
		s, err := n.step(n.accessOfScripts(w), "rebuild", specs...)
		if s.asServer = true; err == nil {
			_, err = w.run(ctx, s)
		}
		return err
	}
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var required []string
	for _, path := range slices.Sorted(maps.Keys(pin.Modules)) {
		m := pin.Modules[path]
		if !m.HasInstallScript || m.InBundle || !exists(filepath.Join(w.dir, path)) {
			continue
		}
		spec := lockfile.Module{}.NameAt(path) + "@" + m.Version
		if !m.Optional {
			required = append(required, spec)
		} else if rebuild(spec) != nil {
			if err := cmp.Or(context.Cause(ctx), root.RemoveAll(filepath.FromSlash(path))); err != nil {
				return err
			}
		}
	}
	if required == nil {
		return nil
	}
	return rebuild(required...)
}

func damagedPin(reason string) error {
	return fmt.Errorf("its package in the lock is damaged: %s; restore the lock, or run: mooring update", reason)
}

func writeJSON[T manifest | packageLock](w *workshop, name string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return w.write(name, data)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
