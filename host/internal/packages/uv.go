package packages

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/sdk"
)

// uv is the [manager] of uvx.
type uv struct {
	entry   Entry
	request *Request
}

// venv is the folder of the virtual environment in a workshop.
const venv = "venv"

// inVenv returns the path of a program of the virtual environment, from the workshop's folder.
func inVenv(program string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(venv, "Scripts", strings.TrimSuffix(program, ".exe")+".exe")
	}
	return filepath.Join(venv, "bin", program)
}

func (u uv) run(ctx context.Context, w *workshop, command string, args ...string) (printed string, _ error) {
	program, err := u.entry.find("uv", u.request.launcher)
	if err != nil {
		return "", err
	}
	args = slices.Concat(strings.Fields(command), []string{"--no-progress", "--color=never"}, args)
	return w.run(ctx, step{name: "uv " + command, program: program, args: args, access: u.access(w)})
}

// A python is the interpreter of a virtual environment.
type python struct {
	// version has no third number.
	version string
	// installation is its folder, or "" if that is not laid out as usual.
	installation string
}

// makeVenv takes the Python that the entry asks for, or else any that wanted allows. No package's code has run
// when it reads which Python that is.
func (u uv) makeVenv(ctx context.Context, w *workshop, wanted string) (python, error) {
	// uvx reads no project's settings. An empty file ends uv's search for those, and leaves the user's.
	if err := w.write("uv.toml", nil); err != nil {
		return python{}, err
	}
	args := append(spell(u.generalSettings()), "--no-project", venv)
	if wanted = cmp.Or(lastValue(u.request.choices, "python"), wanted); wanted != "" {
		args = append(args, "--python="+wanted)
	}
	if _, err := u.run(ctx, w, "venv", args...); err != nil && u.entry.isConfined() {
		return python{}, fmt.Errorf("a sandbox downloads no Python, so you may need to run uv python install: %w", err)
	} else if err != nil {
		return python{}, err
	}
	settings, err := w.read(venv + "/pyvenv.cfg")
	_, version, _ := strings.Cut(string(settings), "version_info = ")
	return python{minorVersion(version), pythonInstallation(filepath.Join(w.dir, inVenv("python")))}, err
}

// minorVersion returns the 3.12 with which text begins, or "".
func minorVersion(text string) string {
	var major, minor int
	if _, err := fmt.Sscanf(text, "%d.%d", &major, &minor); err != nil {
		return ""
	}
	return fmt.Sprintf("%d.%d", major, minor)
}

func (u uv) resolve(ctx context.Context, w *workshop) (*lockfile.Package, error) {
	found, err := u.makeVenv(ctx, w, "")
	if err = cmp.Or(err, w.write("wanted.in", []byte(strings.Join(u.request.texts(), "\n")))); err != nil {
		return nil, err
	}
	pin := &lockfile.Package{Manager: lockfile.UV, Request: u.request.words(), Python: found.version}
	printed, err := u.compile(ctx, w, pin.Python)
	// As uvx does, turn to a newer Python if the package needs one, unless the entry has chosen its own.
	if needed := neededPython(printed); err != nil && needed != "" && lastValue(u.request.choices, "python") == "" {
		pin.Python = needed
		_, err = u.compile(ctx, w, needed)
	}
	if err != nil {
		return nil, err
	}
	data, err := w.read("requirements.txt")
	if err != nil {
		return nil, err
	}
	if pin.Distributions, err = parseRequirements(string(data)); err != nil {
		return nil, err
	}
	if reason := flawOfDistributions(pin, u.request.wanted[0]); reason != "" {
		return nil, unlockable("%s", reason)
	}
	return pin, nil
}

func (u uv) compile(ctx context.Context, w *workshop, oldestPython string) (printed string, _ error) {
	choices := slices.DeleteFunc(slices.Clone(u.request.choices), func(f flag) bool { return f.name == "python" })
	args := slices.Concat(spell(choices), spell(u.settings()), []string{
		"--quiet", "--universal", "--generate-hashes", "--no-header", "--no-annotate",
		"--python=" + inVenv("python"), "--python-version=" + oldestPython,
		"--output-file=requirements.txt", "wanted.in",
	})
	if !u.isOffline() {
		args = append(args, "--refresh")
	}
	return u.run(ctx, w, "pip compile", args...)
}

// neededPython finds the version in uv's "does not satisfy Python>=3.12".
func neededPython(printed string) string {
	_, version, _ := strings.Cut(strings.Join(strings.Fields(printed), " "), "does not satisfy Python>=")
	return minorVersion(version)
}

func (u uv) install(ctx context.Context, w *workshop, pin *lockfile.Package) (layout, error) {
	if reason := flawOfDistributions(pin, u.request.wanted[0]); reason != "" {
		return layout{}, damagedPin(reason)
	}
	found, err := u.makeVenv(ctx, w, ">="+pin.Python)
	if err = cmp.Or(err, w.write("requirements.txt", formatRequirements(pin.Distributions))); err != nil {
		return layout{}, err
	}
	l := layout{Code: filepath.Join(venv, "Lib", "site-packages"), Witness: inVenv("python")}
	folders := below(filepath.Join(w.dir, venv), "lib/*/site-packages")
	if runtime.GOOS != "windows" && folders != nil {
		l.Code, _ = filepath.Rel(w.dir, folders[0])
	}
	if found.installation != "" {
		l.Reads = []string{found.installation}
	}
	args := append(spell(u.settings()), "--require-hashes", "--python="+inVenv("python"), "requirements.txt")
	printed, err := u.run(ctx, w, "pip sync", args...)
	if err != nil && strings.Contains(printed, "Hash mismatch") {
		err = w.explain(errTampered, printed)
	}
	return l, err
}

func (u uv) command(dir string, _ *lockfile.Package) (*sdk.Command, error) {
	program := filepath.Join(dir, inVenv(u.request.program))
	c := &sdk.Command{Path: program, Args: u.request.args, Dir: u.entry.Command.Dir}
	c.Env = withFirstOnPath(u.entry.Command.Env, filepath.Dir(program))
	switch {
	case !exists(program):
		const message = "%s has no program %q; name one, as in: uvx --from %[1]s PROGRAM"
		return nil, fmt.Errorf(message, u.request.wanted[0].name, u.request.program)
	case strings.HasPrefix(u.request.program, "python"): // The environment's Python is a link to its installation.
		return c, nil
	}
	return c, checkInside(dir, program)
}
