package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/config/internal/paths"
	"github.com/mooring/mooring/host/config/internal/tree"
)

// maxFiles bounds the files of one config, and maxMatches bounds the paths that its patterns find on the way to them.
const maxFiles, maxMatches = 1000, 10_000

// A layerReader reads the files of one config, and holds the limits for all of them together.
type layerReader struct {
	// dir is where the config's relative paths start. Those of a project, or of a file elsewhere, are made absolute.
	dir      string
	contents map[string][]byte
	report   decode.Report

	bytes, files, matches int
}

func newLayerReader(dir string, contents map[string][]byte) *layerReader {
	return &layerReader{dir: dir, contents: contents}
}

// read fills in a layer. It fails if a file cannot be read or parsed. The faults of keys are in the layer's parts.
func (r *layerReader) read(l *Layer) error {
	data, err := r.content(l, l.Path, Pos{File: l.Path})
	if err != nil {
		return err
	}
	name := cmp.Or(l.name, l.Path)
	if text, _ := decodeText(name, data); l.Kind == NamedLayer && syntaxOf(l.Path, text) != ".hcl" {
		l.Files, l.Digest = []string{l.Path}, digestOf(data)
		l.foreign, err = Parse(name, data)
		if l.foreign == nil {
			return err
		}
		l.parts = partsOfForeign(l.foreign, err)
		return nil
	}
	return r.readFile(l, name, data, nil)
}

// content returns a file of a layer. at is where the file is named.
func (r *layerReader) content(l *Layer, path string, at Pos) ([]byte, error) {
	if data, isGiven := r.contents[path]; isGiven {
		return data, nil
	}
	err := l.checkFile(path)
	var data []byte
	if err == nil {
		data, err = readAtMost(path, MaxFileBytes)
	}
	// A link that leads nowhere is not a missing file, since the user's restrictions would silently lapse.
	isOptional := path == l.Path && (l.Kind == NamedLayer || l.Kind == UserLayer && !isLink(path))
	switch pathErr, _ := errors.AsType[*fs.PathError](err); {
	case err == nil, isOptional:
		return data, err
	case pathErr != nil:
		err = pathErr.Err
	}
	if path != l.Path {
		return nil, Problems{problem(at, "", "include: %s cannot be used: %v", path, err)}
	}
	return nil, Problems{problem(at, "", "this %s config cannot be used: %v", l.Kind, err)}
}

// checkFile refuses a file that somebody else could have put there, or that a project has no business with.
func (l *Layer) checkFile(path string) error {
	if l.checkOwner != nil {
		if err := l.checkOwner(path); err != nil {
			return err
		}
	}
	if l.root != "" && !l.holds(path) {
		return errors.New("it is not a regular file inside the project")
	}
	return nil
}

// holds reports whether a path leads to a regular file below the layer's root.
func (l *Layer) holds(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return false
	}
	info, err := os.Stat(target)
	inside, _ := filepath.Rel(l.root, target)
	return err == nil && info.Mode().IsRegular() && filepath.IsLocal(inside)
}

// readFile adds a file's parts to its layer, and then those of the files that it includes.
// name is the file's name in positions, and chain has the files that have led to it.
func (r *layerReader) readFile(l *Layer, name string, data []byte, chain []string) error {
	if len(data) > MaxFileBytes {
		return fileProblem(name, "the file is larger than the limit of %d MiB", MaxFileBytes>>20)
	}
	text, err := decodeText(name, data)
	if err != nil {
		return err
	}
	r.bytes, r.files = r.bytes+len(text), r.files+1
	if r.files > maxFiles || r.files > 1 && r.bytes > tree.MaxHCLBytes {
		const message = "with this file, the config is over its limit of %d files and %d KiB in all"
		return fileProblem(name, message, maxFiles, tree.MaxHCLBytes>>10)
	}
	root, faults := tree.HCL(text)
	if len(faults) > 0 {
		return syntaxProblems(name, text, faults)
	}
	path := paths.Abs("", name)
	l.Files, l.Digest = append(l.Files, path), digestOf([]byte(l.Digest), []byte(path), data)
	if l.targets == nil {
		l.targets = map[string]bool{}
	}
	l.targets[targetOf(path)] = true

	r.report.File, r.report.Dir = name, ""
	if dir := filepath.Dir(path); dir != r.dir || l.Kind == ProjectLayer {
		r.report.Dir = dir
	}
	parts := readParts(&r.report, root)
	l.parts, l.warnings = append(l.parts, parts...), append(l.warnings, problemsOf(r.report.Warnings)...)
	r.report.Warnings = nil
	for _, p := range parts {
		for _, pattern := range p.content.Include {
			if err := r.include(l, pattern, p.pos, append(chain, path)); err != nil {
				return err
			}
		}
	}
	return nil
}

// include reads the files that match a pattern, in the order of their names. One that has been read is passed over.
func (r *layerReader) include(l *Layer, pattern string, at Pos, chain []string) error {
	fail := func(format string, args ...any) error { return Problems{problem(at, "", "include: "+format, args...)} }
	dir := filepath.Dir(chain[len(chain)-1])
	if inside, _ := filepath.Rel(l.root, paths.Abs(dir, pattern)); l.root != "" && !filepath.IsLocal(inside) {
		return fail("%.100q is outside the project", pattern)
	}
	full := paths.Abs(literalPattern(dir), pattern)
	l.Patterns = append(l.Patterns, paths.Abs(dir, pattern))
	matches, err := r.glob(l, full)
	// An editor keeps its locks and drafts in hidden files, which a shell's * would not match either.
	matches = slices.DeleteFunc(matches, func(path string) bool { return isHidden(path) && !isHidden(full) })
	switch {
	case errors.Is(err, filepath.ErrBadPattern):
		return fail("%.100q is not a valid pattern", pattern)
	case err != nil:
		return fail("%.100q %v", pattern, err)
	case len(matches) == 0:
		return fail("%.100q matches no file; add one, or remove the pattern", pattern)
	}
	for _, path := range matches {
		if i := slices.Index(each(chain, targetOf), targetOf(path)); i >= 0 {
			return fail("these files include each other: %s", strings.Join(append(chain[i:], path), ", "))
		} else if l.targets[targetOf(path)] {
			continue
		}
		data, err := r.content(l, path, at)
		if err == nil {
			err = r.readFile(l, path, data, slices.Clip(chain))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// glob is [filepath.Glob], one folder at a time. So it can stop at the limit, and lists no folder outside a project.
func (r *layerReader) glob(l *Layer, pattern string) (matches []string, err error) {
	parent, name := filepath.Dir(pattern), filepath.Base(pattern)
	folders := []string{parent}
	if parent != pattern && strings.ContainsAny(parent, "*?[") {
		if folders, err = r.glob(l, parent); err != nil {
			return nil, err
		}
	}
	for _, folder := range folders {
		// The folders on the way to a project are not the project's to choose.
		inside, _ := filepath.Rel(l.root, folder)
		if target, _ := filepath.Rel(l.root, targetOf(folder)); filepath.IsLocal(inside) && !filepath.IsLocal(target) {
			return nil, errors.New("leads outside the project")
		}
		more, err := filepath.Glob(filepath.Join(literalPattern(folder), name))
		if err != nil {
			return nil, err
		} else if r.matches += len(more); r.matches > maxMatches {
			return nil, fmt.Errorf("takes the config over its limit of %d matching files and folders", maxMatches)
		}
		matches = append(matches, more...)
	}
	return matches, nil
}

// literalPattern returns the pattern that matches only this path.
func literalPattern(path string) string {
	return strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(path)
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

func isHidden(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }

// targetOf returns the one spelling of a file's path, as far as that can be found.
func targetOf(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	return cmp.Or(target, path)
}

func digestOf(parts ...[]byte) string {
	sum := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(sum, "%d %s", len(part), part)
	}
	return hex.EncodeToString(sum.Sum(nil))
}
