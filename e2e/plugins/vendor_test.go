//go:build unix && !race

package plugins_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"

	"aead.dev/minisign"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testplugin"
)

// A vendor publishes the plugin "acme" on loopback. Its program is a script that starts the test plugin.
type vendor struct {
	t         *testing.T
	dir, url  string
	plugin    string
	public    minisign.PublicKey
	private   minisign.PrivateKey
	requests  atomic.Int64
	cutsShort atomic.Bool
}

func newVendor(t *testing.T) *vendor {
	v := &vendor{t: t, dir: t.TempDir(), plugin: testplugin.Link(t, t.TempDir(), "good")}
	var err error
	v.public, v.private, err = minisign.GenerateKey(rand.Reader)
	expect.OK(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		v.requests.Add(1)
		if v.cutsShort.Load() {
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "#!/bin/sh")
			return
		}
		http.FileServer(http.Dir(v.dir)).ServeHTTP(w, req)
	}))
	t.Cleanup(server.Close)
	v.url = server.URL
	return v
}

func (v *vendor) program(build string) string {
	return fmt.Sprintf("#!/bin/sh\nBUILD=%q exec %q\n", build, v.plugin)
}

func archiveName(version string) string {
	return fmt.Sprintf("acme_%s_%s_%s.tar.gz", version, runtime.GOOS, runtime.GOARCH)
}

// publish returns the archive's path.
func (v *vendor) publish(version, program, signedAs string) string {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	w := tar.NewWriter(compressed)
	for name, content := range map[string]string{"acme/mooring-plugin-acme": program, "acme/README": "Hello"} {
		expect.OK(v.t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}))
		expect.Value(fmt.Fprint(w, content))(v.t)
	}
	expect.OK(v.t, w.Close())
	expect.OK(v.t, compressed.Close())
	path := filepath.Join(v.dir, archiveName(version))
	expect.Written(v.t, path, archive.String())
	expect.Written(v.t, path+".minisig", string(minisign.SignWithComments(v.private, archive.Bytes(), signedAs, "")))
	return path
}

func (v *vendor) release(version string) string {
	return v.publish(version, v.program(version), "acme "+version)
}

// block has the vendor's key, unless it is given another check.
func (v *vendor) block(version string, check ...string) string {
	check = append(check, fmt.Sprintf("public_key = %q", v.public))
	return fmt.Sprintf("plugin \"acme\" {\nsource = \"%s/acme_{version}_{os}_{arch}.tar.gz\"\nversion = %q\n%s\n}", v.url, version, check[0])
}

// installed returns all that installing a plugin may change.
func (m *machine) installed() map[string]string {
	files := map[string]string{}
	for _, path := range append(expect.Value(filepath.Glob(m.folder+"/*"))(m.t), filepath.Join(m.dir, "mooring.lock.json")) {
		if content, err := os.ReadFile(path); err == nil {
			files[filepath.Base(path)] = string(content)
		}
	}
	return files
}

// refuses runs a command that must fail, and change nothing.
func (m *machine) refuses(line string, code int, words ...string) {
	m.t.Helper()
	before := m.installed()
	m.run(line, code, words...)
	if after := m.installed(); fmt.Sprint(after) != fmt.Sprint(before) {
		m.t.Errorf("%s changed the plugin folder or the lock", line)
	}
}
