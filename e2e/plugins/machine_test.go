//go:build unix && !race

// Package plugins_test meets plugins as operators and vendors do: through a
// mooring binary built from this tree, in a home folder of its own. The race
// detector cannot see into that binary, so its runs leave this package out.
package plugins_test

import (
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testplugin"
	"github.com/mooring/mooring/internal/testing/testserver"
)

var (
	checkout, _ = filepath.Abs("../..")
	// bin holds what the tests build.
	bin string
)

func TestMain(m *testing.M) {
	testplugin.Main()
	testserver.Main()
	var err error
	if bin, err = os.MkdirTemp("", "mooring-bin"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(bin)
	m.Run()
}

// builder returns a function that builds a folder of the checkout once, and returns the binary's path.
func builder(dir, name string) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		path := filepath.Join(bin, name)
		if output, err := exec.Command("go", "-C", filepath.Join(checkout, dir), "build", "-o", path).CombinedOutput(); err != nil {
			return "", fmt.Errorf("building %s: %w\n%s", dir, err, output)
		}
		return path, nil
	})
}

var buildMooring = builder("cmd/mooring", "mooring")

// A machine is a user's account, with mooring on its PATH.
type machine struct {
	t *testing.T
	// dir is the working folder, and folder the default plugin folder.
	home, dir, folder string
	env               []string
}

// readSource voids go test's cached results when the command changes, which it does for any folder that a test has read.
var readSource = sync.OnceFunc(func() {
	for _, dir := range []string{"cmd", "gateway", "host", "internal", "plugins", "sdk"} {
		_ = filepath.WalkDir(filepath.Join(checkout, dir), func(string, fs.DirEntry, error) error { return nil })
	}
})

func newMachine(t *testing.T) *machine {
	readSource()
	expect.Value(buildMooring())(t)
	home := expect.Value(filepath.EvalSymlinks(t.TempDir()))(t)
	m := &machine{t: t, home: home, dir: filepath.Join(home, "work"), folder: filepath.Join(home, ".local/share/mooring/plugins")}
	m.env = []string{"HOME=" + home, "PATH=" + bin + ":" + os.Getenv("PATH")}
	expect.OK(t, os.Mkdir(m.dir, 0o700))
	return m
}

// drop puts parts of the test plugin in the plugin folder.
func (m *machine) drop(parts ...string) {
	expect.OK(m.t, os.MkdirAll(m.folder, 0o700))
	for _, part := range parts {
		testplugin.Link(m.t, m.folder, part)
	}
}

func (m *machine) write(name string, lines ...string) {
	path := filepath.Join(m.dir, name)
	expect.OK(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	expect.Written(m.t, path, strings.Join(lines, "\n")+"\n")
}

// shell runs a command line, and returns its exit code and all that it printed.
func (m *machine) shell(line string) (code int, output string) {
	cmd := exec.CommandContext(m.t.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Env = m.dir, m.env
	if _, err := os.Stat(filepath.Join(m.dir, "mooring.hcl")); err == nil { // The manual has its reader name the file.
		cmd.Env = append(slices.Clip(m.env), "MOORING_CONFIG=mooring.hcl")
	}
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		m.t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), string(printed)
}

// run requires this exit code, and these words in the output.
func (m *machine) run(line string, code int, words ...string) string {
	m.t.Helper()
	got, output := m.shell(line)
	if got != code {
		m.t.Fatalf("%s\nexited with %d, want %d:\n%s", line, got, code, output)
	}
	expect.Contains(m.t, output, words...)
	return output
}
