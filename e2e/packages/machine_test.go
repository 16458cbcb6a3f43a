//go:build e2e && linux

// Package packages tests locked packages through the real npm and uv, as an ordinary user.
package packages

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/plugins/bundled"
)

// nobody is the user and the group of Mooring if the tests run as root.
const nobody = 65534

// programs has mooring, uv and uvx, where every user can run them.
var programs string

func TestMain(m *testing.M) {
	bundled.Main()
	var err error
	if programs, err = os.MkdirTemp("", "mooring-packages"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(programs)
	uv := os.Getenv("E2E_UV")
	copying := exec.Command("cp", "../../bin/mooring", filepath.Join(uv, "uv"), filepath.Join(uv, "uvx"), programs)
	if printed, err := copying.CombinedOutput(); errors.Join(err, os.Chmod(programs, 0o755)) != nil {
		log.Panicf("run these tests with make e2e-packages: %s", printed)
	}
	m.Run()
}

// A machine is one person's home folder, which has their config.
type machine struct {
	t    *testing.T
	home string
	// env is added to that of each command, and dir is the folder in which it runs.
	env []string
	dir string
}

func newMachine(t *testing.T) *machine {
	// Not t.TempDir, whose parent is closed to nobody.
	home := expect.Value(os.MkdirTemp("", "home"))(t) //nolint:usetesting // see above
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	m := &machine{t: t, home: home, dir: filepath.Join(home, "work")}
	m.write("work/notes.md", "")
	return m
}

const (
	configFile = ".config/mooring/mooring.hcl"
	lockFile   = ".config/mooring/mooring.lock.json"
)

func (m *machine) write(name, content string) {
	path := filepath.Join(m.home, name)
	expect.OK(m.t, os.MkdirAll(filepath.Dir(path), 0o755))
	expect.Written(m.t, path, content)
	for ; os.Geteuid() == 0 && path != filepath.Dir(m.home); path = filepath.Dir(path) {
		expect.OK(m.t, os.Chown(path, nobody, nobody))
	}
}

func (m *machine) read(name string) string { return expect.File(m.t, filepath.Join(m.home, name)) }

func (m *machine) command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(programs, "mooring"), args...)
	path := os.Getenv("PATH")
	if os.Geteuid() == 0 {
		path = "/usr/local/bin:/usr/bin:/bin"
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	cmd.Dir = m.dir
	cmd.Env = append([]string{"HOME=" + m.home, "PATH=" + programs + ":" + path, "UV_PYTHON_DOWNLOADS=never"}, m.env...)
	return cmd
}

// run requires an exit code, and returns all that the command printed.
func (m *machine) run(code int, line string) string {
	m.t.Helper()
	cmd := m.command(strings.Fields(line)...)
	printed, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != code {
		m.t.Fatalf("mooring %s exited %d, and not %d:\n%s", line, got, code, printed)
	}
	return string(printed)
}

// listen serves over HTTP until the test ends, and returns the URL.
func (m *machine) listen() (url string) {
	var printed expect.Buffer
	serve := m.command("serve", "--listen", "127.0.0.1:0")
	serve.Stderr = &printed
	expect.OK(m.t, serve.Start())
	m.t.Cleanup(func() {
		_ = serve.Process.Signal(syscall.SIGTERM)
		_ = serve.Wait()
	})
	await.Until(m.t, "it listens", func() (listens bool) {
		_, rest, _ := strings.Cut(printed.String(), "MCP at ")
		url, _, listens = strings.Cut(rest, ",")
		return listens
	})
	return url
}

func connect(t *testing.T, transport mcp.Transport) *mcp.ClientSession {
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	session := expect.Value(client.Connect(context.Background(), transport, nil))(t)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// filesWith returns those in Mooring's folders that hold a text.
func (m *machine) filesWith(text string) (paths []string) {
	for _, dir := range []string{".config/mooring", ".local/state/mooring"} {
		dir = filepath.Join(m.home, dir)
		expect.OK(m.t, filepath.WalkDir(dir, func(path string, file fs.DirEntry, err error) error {
			if err != nil || !file.Type().IsRegular() {
				return err
			}
			data, err := os.ReadFile(path)
			if bytes.Contains(data, []byte(text)) {
				paths = append(paths, path)
			}
			return err
		}))
	}
	return paths
}

// entry returns the block of a server named greeter.
func entry(commandLine string, keys ...string) string {
	words := strings.Fields(commandLine)
	var args []string
	for _, arg := range words[1:] {
		args = append(args, fmt.Sprintf("%q", arg))
	}
	const block = "server \"greeter\" {\ncommand = %q\nargs = [%s]\nexpose = true\n%s\n}\n"
	return fmt.Sprintf(block, words[0], strings.Join(args, ", "), strings.Join(keys, "\n"))
}

// field returns one of those that the tool say answers with.
func field(answer, name string) string {
	_, value, _ := strings.Cut(answer, name+"=")
	value, _, _ = strings.Cut(value, " ")
	return strings.TrimSpace(value)
}
