package registry

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"
)

// A module is one version of a package of npm.
type module struct {
	version string
	// manifest is its package.json, with the address and the hash of its tarball.
	manifest map[string]json.RawMessage
}

type manifest struct {
	Name, Version                  string
	Dependencies, PeerDependencies map[string]string
}

// PublishModule publishes a package of npm, as the latest of its name. It returns the name of its file.
// Publishing a version again replaces its file, and the hash that the registry gives for it.
func (r *Registry) PublishModule(files map[string]string) (file string, _ error) {
	folder := fstest.MapFS{}
	for name, content := range files {
		folder[name] = &fstest.MapFile{Data: []byte(content)}
	}
	file, _, err := r.publishFolder(folder)
	return file, err
}

// PublishInstalled publishes a package from a folder that has node_modules, and all that the package depends on.
func (r *Registry) PublishInstalled(top, name string) error {
	pending, seen := []string{findModule(top, name)}, map[string]bool{"": true}
	if pending[0] == "" {
		return fmt.Errorf("%s is not installed in %s", name, top)
	}
	for ; len(pending) > 0; pending = pending[1:] {
		dir := pending[0]
		if seen[dir] {
			continue
		}
		seen[dir] = true
		_, m, err := r.publishFolder(os.DirFS(dir))
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		for _, needed := range []map[string]string{m.Dependencies, m.PeerDependencies} {
			for name := range needed {
				pending = append(pending, findModule(dir, name))
			}
		}
	}
	return nil
}

// findModule looks as Node.js does, and returns "" if there is none.
func findModule(dir, name string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "node_modules", name)); err == nil {
			return filepath.Join(dir, "node_modules", name)
		}
	}
	return ""
}

func (r *Registry) publishFolder(folder fs.FS) (file string, m manifest, _ error) {
	text, err := fs.ReadFile(folder, "package.json")
	if err != nil {
		return "", m, err
	}
	var fields map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(text, &m), json.Unmarshal(text, &fields)); err != nil {
		return "", m, err
	}
	archive, err := tarball(folder)
	if err != nil {
		return "", m, err
	}
	file = strings.NewReplacer("@", "", "/", "-").Replace(m.Name) + "-" + m.Version + ".tgz"
	sum := sha512.Sum512(archive)
	const dist = `{"tarball":%q,"integrity":"sha512-%s"}`
	fields["dist"] = fmt.Appendf(nil, dist, r.urlOf(file), base64.StdEncoding.EncodeToString(sum[:]))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.files[file], r.modules[m.Name] = archive, append(r.modules[m.Name], module{m.Version, fields})
	return file, m, nil
}

func tarball(folder fs.FS) ([]byte, error) {
	var archive bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	w := tar.NewWriter(zipped)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || strings.HasPrefix(name, "node_modules/") {
			return err
		}
		data, err := fs.ReadFile(folder, name)
		if err == nil {
			err = w.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(data))})
		}
		if err == nil {
			_, err = w.Write(data)
		}
		return err
	})
	err = errors.Join(err, w.Close(), zipped.Close())
	return archive.Bytes(), err
}

func (r *Registry) serveModule(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	releases := r.modules[req.PathValue("name")]
	r.mu.Unlock()
	if releases == nil {
		http.NotFound(w, req)
		return
	}
	document := struct {
		Name     string                                `json:"name"`
		Tags     map[string]string                     `json:"dist-tags"`
		Versions map[string]map[string]json.RawMessage `json:"versions"`
	}{req.PathValue("name"), map[string]string{}, map[string]map[string]json.RawMessage{}}
	for _, release := range releases {
		document.Tags["latest"], document.Versions[release.version] = release.version, release.manifest
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(document)
}
