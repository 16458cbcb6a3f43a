package layers_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mooring/mooring/internal/state/layers"
	"github.com/mooring/mooring/internal/testing/expect"
)

func TestAManagedFileCountsOnlyIfNobodyButRootCanWriteIt(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, layers.FileName)
	expect.Written(t, path, "")
	if os.Geteuid() != 0 {
		expect.Error(t, layers.CheckManaged(path), nil, "only root")
		return
	}
	expect.OK(t, layers.CheckManaged(path))
	for _, place := range []string{path, dir} {
		expect.OK(t, os.Chmod(place, 0o775))
		expect.Error(t, layers.CheckManaged(path), nil, "only root may be able to write "+place)
		expect.OK(t, os.Chmod(place, 0o755))
	}
	expect.OK(t, os.Chown(path, 12345, -1))
	expect.Error(t, layers.CheckManaged(path), nil, "only root")
}
