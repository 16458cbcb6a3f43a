package layout

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/fspath"
	"github.com/mooring/mooring/internal/secret/environ"
)

// A Program is what a sandbox runs.
type Program struct {
	Path, Dir string
	Env       []string
}

// reachable returns the program, its interpreters and their installations. A program that is installed in a hidden
// folder opens its own part of that. One that the sandbox can rewrite could lead anywhere, so
// it opens nothing hidden, and only an interpreter that is well known.
func (p *planner) reachable(program Program) []string {
	isFixed := !fspath.WithinAny(fspath.Target(filepath.Dir(program.Path)), p.granted(Write)) &&
		!fspath.WithinAny(fspath.Target(program.Path), p.granted(Write))
	isHidden := func(path string) bool {
		return slices.ContainsFunc(p.hidden, func(folder string) bool {
			return fspath.Within(path, folder) && (!isFixed || !fspath.Within(program.Path, folder))
		})
	}
	var paths []string
	for _, file := range program.files() {
		target := fspath.Target(file)
		if !isFixed && !isInterpreter(target) {
			continue
		}
		for _, place := range placesOf([]string{file}) {
			paths = append(paths, installationOf(place)...)
		}
		paths = append(paths, target)
		if isShimOfMise(file, program.Env) {
			paths = append(paths, miseSettings(program)...)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), isHidden)
}

// isInterpreter is also true of the version managers that stand in for one.
func isInterpreter(path string) bool {
	const known = "node nodejs bun deno python pypy ruby perl php java sh bash uv mise asdf volta-shim"
	return slices.Contains(strings.Fields(known), strings.TrimRight(filepath.Base(path), "0123456789."))
}

// files returns the program, and the programs that it starts with.
func (p Program) files() []string {
	const deepest = 4 // The kernel follows no longer chain of scripts.
	files := []string{p.Path}
	for len(files) <= deepest {
		next := p.find(interpreterOf(files[len(files)-1]))
		if next == "" {
			break
		}
		files = append(files, next)
	}
	if name := filepath.Base(p.Path); name == "uvx" || name == "uv" {
		files = append(files, p.find(filepath.Join(filepath.Dir(fspath.Target(p.Path)), "uv")), p.find("python3"))
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}

// find returns the path of an executable file, or "". A script is a server's own text, so it can name no other file.
func (p Program) find(name string) string {
	candidates := []string{name}
	if !strings.Contains(name, "/") {
		folders, _ := environ.LookupIn(p.Env)("PATH")
		candidates = filepath.SplitList(folders)
		for i, folder := range candidates {
			candidates[i] = filepath.Join(folder, name)
		}
	}
	for _, path := range candidates {
		if _, err := exec.LookPath(path); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// interpreterOf returns the program that a script's first line names, or "".
func interpreterOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head := make([]byte, 256) // all that the kernel reads
	n, _ := file.Read(head)
	line, _, _ := bytes.Cut(head[:n], []byte("\n"))
	if words, isScript := strings.CutPrefix(string(line), "#!"); isScript {
		for word := range strings.FieldsSeq(words) {
			if filepath.Base(word) != "env" && word[0] != '-' && !strings.Contains(word, "=") {
				return word
			}
		}
	}
	return ""
}
