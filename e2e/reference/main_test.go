//go:build e2e

// Package reference_test runs the built binaries against the protocol's reference servers and clients.
package reference_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/plugins/bundled"
)

func TestMain(m *testing.M) {
	bundled.Main()
	testserver.Main()
	os.Exit(m.Run())
}

// A project is a folder with a config and a file to read.
type project struct {
	t   *testing.T
	dir string
}

func abs(path string) string {
	full, _ := filepath.Abs(path)
	return full
}

func reference(name string) string { return abs("node_modules/.bin/mcp-server-" + name) }

// newProject names the three reference servers over stdio, and whatever more has.
func newProject(t *testing.T, more string) project {
	p := project{t, t.TempDir()}
	expect.Written(t, p.path("note.txt"), "a real file")
	expect.Written(t, p.path("mooring.hcl"), fmt.Sprintf(`
server "fs" {
  command = %q
  args    = [%q]
}
server "memory" {
  command = %q
  env     = { MEMORY_FILE_PATH = %q }
}
server "everything" {
  command = %q
  sampling { enabled = true }
}
`, reference("filesystem"), p.dir, reference("memory"), p.path("memory.jsonl"), reference("everything"))+more)
	return p
}

func (p project) path(name string) string { return filepath.Join(p.dir, name) }

func (p project) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "MOORING_STATE_DIR="+p.path("state"), "MOORING_SERVE_TOKEN=the-serve-token")
	cmd.Env = append(cmd.Env, "MOORING_CONFIG=mooring.hcl")
	return cmd
}

func (p project) mooring(args ...string) *exec.Cmd {
	return p.command(abs("../../bin/mooring"), args...)
}

// output returns what a command printed, which must exit with code.
func output(t *testing.T, cmd *exec.Cmd, code int) string {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%v: %v, want exit code %d\n%s%s", cmd.Args, err, code, &stdout, &stderr)
	}
	return stdout.String()
}

// daemon runs cmd until the test ends, and returns the first group of pattern once it prints a match.
func daemon(t *testing.T, cmd *exec.Cmd, pattern string) string {
	t.Helper()
	printed := new(expect.Buffer)
	cmd.Stdout, cmd.Stderr = printed, printed
	expect.OK(t, cmd.Start())
	t.Cleanup(func() {
		below := await.Descendants(cmd.Process.Pid)
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		await.Gone(t, below)
	})
	wanted := regexp.MustCompile(pattern)
	await.Until(t, fmt.Sprint(cmd.Args, " is ready"), func() bool { return wanted.MatchString(printed.String()) })
	return wanted.FindStringSubmatch(printed.String())[1]
}

func build(t *testing.T, pkg string) string {
	binary := filepath.Join(t.TempDir(), filepath.Base(pkg))
	output(t, exec.Command("go", "build", "-o", binary, pkg), 0)
	return binary
}
