package packages

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/sdk"
)

func (n npm) command(dir string, pin *lockfile.Package) (*sdk.Command, error) {
	first := n.request.wanted[0].name
	name := cmp.Or(n.request.program, defaultProgram(first, pin.Modules["node_modules/"+first].Bin))
	if name == "" {
		return nil, fmt.Errorf("%s has no one program to run; name one, as in: npx -y -p %[1]s PROGRAM", first)
	}
	programs := filepath.Join(dir, "node_modules", ".bin")
	c := &sdk.Command{Path: name, Args: n.request.args, Dir: n.entry.Command.Dir, Env: n.environment(programs)}
	script := n.scriptOf(name, pin)
	if script == "" { // With --package, npx runs any program that it finds.
		return c, nil
	}
	c.Path = filepath.Join(programs, name)
	if runtime.GOOS != "windows" {
		return c, checkInside(dir, c.Path)
	}
	// Windows knows no #! line, and the batch file that stands for one would stay as a cmd.exe.
	script = filepath.Join(dir, script)
	node, err := n.entry.find("node", n.request.launcher)
	if flags, isNode := nodeFlags(firstLine(script)); isNode && err == nil {
		c.Path, c.Args = node, slices.Concat(flags, []string{script}, c.Args)
	} else {
		c.Path += ".cmd"
	}
	return c, nil
}

// environment has those of npx's variables that servers go by.
func (n npm) environment(programs string) []string {
	dir := n.entry.Command.Dir
	env := withFirstOnPath(n.entry.Command.Env, programs)
	if own := filepath.Join(dir, "node_modules", ".bin"); exists(own) {
		env = withVariables(env, "PATH="+getenv(env, "PATH")+string(filepath.ListSeparator)+own)
	}
	if options := lastValue(n.request.settings, "node-options"); options != "" {
		env = withVariables(env, "NODE_OPTIONS="+options)
	}
	return withVariables(env, "INIT_CWD="+dir, "npm_command=exec", "npm_lifecycle_event=npx")
}

// defaultProgram chooses as npx does: a package's only script, or else the program that is named after the package.
func defaultProgram(name string, bin map[string]string) string {
	if _, found := bin[path.Base(name)]; found {
		return path.Base(name)
	}
	if scripts := slices.Compact(slices.Sorted(maps.Values(bin))); len(scripts) == 1 {
		return slices.Min(slices.Collect(maps.Keys(bin)))
	}
	return ""
}

// scriptOf returns the file of a program, from the install's folder. It is "" if no module at the top has one.
func (n npm) scriptOf(program string, pin *lockfile.Package) string {
	var modules []string
	for _, wanted := range n.request.wanted {
		modules = append(modules, "node_modules/"+wanted.name)
	}
	for _, module := range append(modules, slices.Sorted(maps.Keys(pin.Modules))...) {
		script := pin.Modules[module].Bin[program]
		if filepath.IsLocal(script) && strings.Count(module, "node_modules/") == 1 {
			return filepath.Join(module, script)
		}
	}
	return ""
}

// nodeFlags reads a #! line, and reports whether that runs Node.js.
func nodeFlags(line string) (flags []string, isNode bool) {
	interpreter, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(interpreter)
	for isScript && len(words) > 0 && (path.Base(words[0]) == "env" || words[0] == "-S") {
		words = words[1:]
	}
	if !isScript || len(words) == 0 || path.Base(words[0]) != "node" {
		return nil, false
	}
	return words[1:], true
}

func firstLine(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _, _ := bufio.NewReader(file).ReadLine()
	return string(line)
}

// checkInside refuses a program that is a link out of its install. A sandbox opens a program's own file for reading,
// and the server may write to its install.
func checkInside(dir, program string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	inside, err := filepath.Rel(dir, program)
	if err == nil {
		_, err = root.Stat(inside)
	}
	if err != nil {
		return fmt.Errorf("its install in %s has no program %q: %w", dir, filepath.Base(program), err)
	}
	return nil
}
