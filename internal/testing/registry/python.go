package registry

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"html"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing/fstest"
)

// A Wheel is one version of a package that is pure Python.
type Wheel struct {
	Name, Version string
	// Requires has requirements, such as "a>=1; sys_platform == 'win32'", and Python a range such as ">=3.8".
	Requires []string
	Python   string
	// Program, unless it is empty, is the function of the program that is named after the package.
	Program string
	Files   map[string]string
	// Build, unless it is empty, has the wheel published as a source distribution, whose build runs this Python.
	Build string
}

// A distribution is a file in the index.
type distribution struct{ file, hash, python string }

// PublishWheel returns the name of the wheel's file. Publishing a version again replaces its file, and its hash.
func (r *Registry) PublishWheel(wheel Wheel) (file string, _ error) {
	base := strings.ReplaceAll(wheel.Name, "-", "_") + "-" + wheel.Version
	archive, err := wheel.archive(base + ".dist-info/")
	if err != nil {
		return "", err
	}
	if file = base + "-py3-none-any.whl"; wheel.Build != "" {
		if archive, err = wheel.source(file, archive); err != nil {
			return "", err
		}
		file = base + ".tar.gz"
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	isReplaced := func(d distribution) bool { return d.file == file }
	others := slices.DeleteFunc(slices.Clone(r.distributions[wheel.Name]), isReplaced)
	hash := fmt.Sprintf("%x", sha256.Sum256(archive))
	r.files[file] = archive
	r.distributions[wheel.Name] = append(others, distribution{file, hash, wheel.Python})
	return file, nil
}

func (w Wheel) archive(info string) ([]byte, error) {
	files := map[string]string{
		info + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "METADATA": fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", w.Name, w.Version),
		info + "RECORD":   "",
	}
	maps.Copy(files, w.Files)
	for _, requirement := range w.Requires {
		files[info+"METADATA"] += "Requires-Dist: " + requirement + "\n"
	}
	if w.Python != "" {
		files[info+"METADATA"] += "Requires-Python: " + w.Python + "\n"
	}
	if w.Program != "" {
		files[info+"entry_points.txt"] = fmt.Sprintf("[console_scripts]\n%s = %s\n", w.Name, w.Program)
	}
	names := slices.Sorted(maps.Keys(files))
	files[info+"RECORD"] = strings.Join(names, ",,\n") + ",,\n"

	var archive bytes.Buffer
	zipped := zip.NewWriter(&archive)
	for _, name := range names {
		file, err := zipped.Create(name)
		if err == nil {
			_, err = file.Write([]byte(files[name]))
		}
		if err != nil {
			return nil, errors.Join(err, zipped.Close())
		}
	}
	err := zipped.Close()
	return archive.Bytes(), err
}

// source returns a source distribution with a backend of its own, which hands over the finished wheel.
func (w Wheel) source(file string, wheel []byte) ([]byte, error) {
	const project = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n"
	const backend = "import shutil\n%s\ndef build_wheel(folder, *_, **__):\n" +
		"    shutil.copy(%q, folder)\n    return %[2]q\n"
	return tarball(fstest.MapFS{
		"pyproject.toml": {Data: []byte(project)},
		"backend.py":     {Data: fmt.Appendf(nil, backend, w.Build, file)},
		file:             {Data: wheel},
	})
}

func (r *Registry) serveDistribution(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	files := r.distributions[req.PathValue("name")]
	r.mu.Unlock()
	if files == nil {
		http.NotFound(w, req)
		return
	}
	w.Header().Set("Content-Type", "text/html")
	for _, d := range files {
		const link = `<a href="%s#sha256=%s" data-requires-python="%s">%s</a>` + "\n"
		fmt.Fprintf(w, link, r.urlOf(d.file), d.hash, html.EscapeString(d.python), d.file)
	}
}
