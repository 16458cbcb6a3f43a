//go:build e2e

package agents_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
)

// serverKey is a credential in the entries that the user already has.
const serverKey = "the-key-of-the-servers"

// A machine has a fresh home, and a project in which the agent is started.
type machine struct {
	t             *testing.T
	root          string
	home, project string
	env           []string
	// words are what furnish fills in.
	words map[string]string
	// terminals counts those that have been opened.
	terminals int
}

func abs(path string) string {
	full, _ := filepath.Abs(path)
	return full
}

// native returns a program that an install script would have linked. The %s in path is the processor.
func native(t *testing.T, path string) string {
	processor := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	return expect.Value(exec.LookPath(abs("node_modules/" + fmt.Sprintf(path, processor))))(t)
}

func newMachine(t *testing.T) *machine {
	root := expect.Value(filepath.EvalSymlinks(t.TempDir()))(t)
	m := &machine{t: t, root: root, home: root + "/home", project: root + "/project"}
	for _, dir := range []string{m.home, m.project, root + "/tmp"} {
		expect.OK(t, os.Mkdir(dir, 0o700))
	}
	m.env = []string{"HOME=" + m.home, "TMPDIR=" + root + "/tmp", "PATH=" + abs("../../bin") + ":" + os.Getenv("PATH"),
		"LANG=C.UTF-8", "SHELL=/bin/sh", "DO_NOT_TRACK=1"}
	m.env = append(m.env, "MOORING_WORKER_IDLE=1s")
	m.words = map[string]string{
		"@SERVER@": expect.Value(os.Executable())(t), "@JOURNAL@": root + "/journal", "@KEY@": serverKey,
		"@ROOT@": root, "@PROJECT@": m.project,
	}
	t.Cleanup(func() {
		left := m.processes()
		for pid := range left {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		await.Gone(t, left)
	})
	return m
}

// processes returns the command line of each process that has this home. Orphans go to process 1 of the tests' namespace.
func (m *machine) processes() map[int]string {
	all := await.Descendants(1)
	maps.DeleteFunc(all, func(pid int, _ string) bool {
		env, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
		return !slices.Contains(strings.Split(string(env), "\x00"), "HOME="+m.home)
	})
	return all
}

// furnish copies a folder's files into another folder, and fills in the machine's words.
func (m *machine) furnish(from, to string) {
	expect.OK(m.t, fs.WalkDir(os.DirFS(from), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.IsDir() {
			return os.MkdirAll(filepath.Join(to, path), 0o700)
		}
		text := m.fill(expect.File(m.t, filepath.Join(from, path)))
		return os.WriteFile(filepath.Join(to, path), []byte(text), 0o600)
	}))
}

func (m *machine) fill(text string) string {
	for word, value := range m.words {
		text = strings.ReplaceAll(text, word, value)
	}
	return text
}

// run returns what a program prints. It must succeed.
func (m *machine) run(dir, program string, args ...string) string {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(m.t.Context()), 3*time.Minute)
	defer cancel()
	cmd, complaints := exec.CommandContext(ctx, program, args...), new(expect.Buffer)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = dir, m.env, complaints, 5*time.Second
	printed, err := cmd.Output()
	if err != nil {
		m.t.Fatalf("%s: %v\n%s%s", cmd, err, printed, complaints)
	}
	return string(printed)
}

// mooring runs in the home, so that only the agent can have named the project.
func (m *machine) mooring(args ...string) string {
	m.t.Helper()
	return m.mooringIn(m.home, args...)
}

func (m *machine) mooringIn(folder string, args ...string) string {
	m.t.Helper()
	return m.run(folder, abs("../../bin/mooring"), args...)
}

// journal returns a line for each call that reached a server.
func (m *machine) journal() []string {
	return strings.Split(strings.TrimSpace(expect.File(m.t, m.root+"/journal")), "\n")
}

type auditLine struct{ Client, Project, Tool, Decision, Outcome string }

// audit returns the audit log's lines about calls.
func (m *machine) audit() (lines []auditLine) {
	for text := range strings.Lines(expect.File(m.t, m.root+"/audit.jsonl")) {
		var line auditLine
		expect.OK(m.t, json.Unmarshal([]byte(text), &line))
		if line.Tool != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
