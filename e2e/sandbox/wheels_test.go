//go:build e2e && linux

package sandbox_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/registry"
)

// publishInstalledPython publishes a package that the Python on PATH has, and all that the package needs.
func publishInstalledPython(t *testing.T, r *registry.Registry, name string) {
	var installed []struct {
		Name, Version, Folder string
		Requires, Files       []string
	}
	listing := exec.Command("python3", "testdata/installed.py", name)
	listing.Stderr = os.Stderr
	expect.OK(t, json.Unmarshal(expect.Value(listing.Output())(t), &installed))
	for _, p := range installed {
		wheel := registry.Wheel{Name: p.Name, Version: p.Version, Requires: p.Requires, Files: map[string]string{}}
		for _, file := range p.Files {
			wheel.Files[file] = expect.File(t, filepath.Join(p.Folder, file))
		}
		expect.Value(r.PublishWheel(wheel))(t)
	}
}

func replaceOnce(t *testing.T, text, old, replacement string) string {
	expect.Contains(t, text, old)
	return strings.Replace(text, old, replacement, 1)
}
