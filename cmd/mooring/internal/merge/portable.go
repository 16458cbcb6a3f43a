package merge

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/fspath"
)

// Portable returns an entry that was typed in a project's folder, in a form that suits every clone of the project. Its
// paths into the project become relative, and those into the home folder start at ${HOME}.
func (e Entry) Portable(project Layer) Entry {
	p := pathMover{root: filepath.Dir(project.Path), folder: project.Folder}
	if resolved, err := filepath.EvalSymlinks(p.folder); err == nil {
		p.folder = resolved
	}
	if command, _ := e.Command.Literal(); p.inProject(command) != "" {
		e.Command = config.Text(p.inProject(command)) // relativeToFile makes it relative when it is written.
	} else {
		e.Command = p.move(e.Command)
	}
	e.Args, e.Env = slices.Clone(e.Args), maps.Clone(e.Env)
	for i, arg := range e.Args {
		e.Args[i] = p.move(arg)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		e.Env[name] = p.move(e.Env[name])
	}
	if p.isRelative {
		e.Cwd = config.Text(p.folder)
	}
	for _, path := range p.unmoved {
		const note = "%s is a path of this machine; before you commit %q, put a command's name or a ${VARIABLE} there"
		e.notes = append(e.notes, fmt.Sprintf(note, path, e.Name))
	}
	return e
}

// relativeToFile returns a server as a project's file has it. The command and the cwd start at that file if they are
// in its folder, and search_path is left out, since its folders are this machine's.
func relativeToFile(s config.Server, file string) config.Server {
	for _, v := range []*config.Value{&s.Command, &s.Cwd} {
		if path, _ := v.Literal(); fspath.Within(path, filepath.Dir(file)) {
			*v = config.Text(relativePath(filepath.Dir(file), path))
		}
	}
	s.SearchPath = nil
	return s
}

// A pathMover takes what is particular to this machine out of paths.
type pathMover struct {
	// root has the project's file, and folder is the caller's.
	root, folder string
	// isRelative means that some path has been made relative. unmoved has those that lead elsewhere.
	isRelative bool
	unmoved    []string
}

// move takes a value that may be a path, or an option such as --config=PATH.
// A relative result starts at the caller's folder.
func (p *pathMover) move(v config.Value) config.Value {
	path, _ := v.Literal()
	option := ""
	if name, value, hasValue := strings.Cut(path, "="); hasValue && strings.HasPrefix(name, "-") {
		option, path = name+"=", value
	}
	if !filepath.IsAbs(path) {
		return v
	}
	home, _ := os.UserHomeDir()
	switch inProject := p.inProject(path); {
	case inProject != "":
		p.isRelative = true
		return config.Text(option + relativePath(p.folder, inProject))
	case home != "" && fspath.Within(path, home):
		rest := strings.TrimPrefix(relativePath(home, path), ".")
		moved, _ := config.ParseValue(config.Text(option).String() + "${HOME}" + config.Text(rest).String())
		return moved // Each of its parts was a value.
	}
	if _, err := os.Stat(path); err == nil {
		p.unmoved = append(p.unmoved, path)
	}
	return v
}

// inProject returns a path as it is spelt below the root, or "" if it leads elsewhere.
func (p *pathMover) inProject(path string) string {
	resolved, _ := filepath.EvalSymlinks(filepath.Dir(path))
	for _, spelling := range []string{path, filepath.Join(resolved, filepath.Base(path))} {
		if fspath.Within(spelling, p.root) {
			return spelling
		}
	}
	return ""
}

// relativePath begins with a dot, so that it is never taken for the name of a command.
func relativePath(from, to string) string {
	path, _ := filepath.Rel(from, to) // Both are absolute, and on one volume.
	if path != "." && filepath.IsLocal(path) {
		path = "./" + path
	}
	return filepath.ToSlash(path)
}
