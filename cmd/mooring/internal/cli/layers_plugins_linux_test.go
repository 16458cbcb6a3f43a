package cli_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
)

func TestAProjectsPluginGoesIntoItsOwnFolderAndLockAndStaysTrusted(t *testing.T) {
	t.Parallel()
	const program = "#!/bin/sh\n"
	vendor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, program)
	}))
	defer vendor.Close()
	source := vendor.URL + "/mooring-plugin-acme"
	for _, command := range [][]string{{"plugin", "sync"}, {"plugin", "install", source}} {
		_, d := newClone(t, "")
		const project = "plugin_dir = \"plugins\"\nplugin \"acme\" {\nsource = %q\nversion = \"1\"\nsha256 = \"%x\"\n}"
		d.configure(fmt.Sprintf(project, source, sha256.Sum256([]byte(program))))
		d.exits(0, "trust", "--yes")
		d.exits(0, command...)
		expect.Equal(t, expect.File(t, filepath.Join(d.dir, "plugins/mooring-plugin-acme")), program)
		expect.Contains(t, expect.File(t, filepath.Join(d.dir, "mooring.lock.json")), "acme")
		expect.Contains(t, d.exits(0, "config", "--json").stdout.String(), `"waiting":[]`)
	}
}
