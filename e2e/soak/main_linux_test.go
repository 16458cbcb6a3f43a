// Package soak_test calls through Mooring while its servers, plugins and config are disturbed, and beside bad neighbours.
package soak_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/plugins/bundled"
)

const (
	mebibyte = 1 << 20
	// secret is as short as one can be, so that the most fit in a message.
	secret = "a-secret"
)

// binDir holds the command, which is built as it ships. The tests that weigh it are left out under the race detector.
var binDir string

var build = sync.OnceValues(func() ([]byte, error) {
	cmd := exec.Command("go", "build", "-o", binDir, "../../cmd/mooring")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	return cmd.CombinedOutput()
})

func TestMain(m *testing.M) {
	bundled.Main()
	testserver.Main()
	neighbourMain()
	var err error
	if binDir, err = os.MkdirTemp("", "soak"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		_ = os.RemoveAll(binDir)
		os.Exit(code)
	}))
}

// A mooring is a process of the command, which may have 1,024 files open.
type mooring struct {
	*exec.Cmd
	t      *testing.T
	stderr *expect.Buffer
}

func newFolder(t *testing.T, hcl string) string {
	dir := t.TempDir()
	expect.Written(t, filepath.Join(dir, "mooring.hcl"), hcl)
	return dir
}

func newMooring(t *testing.T, dir string, args ...string) *mooring {
	if output, err := build(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	args = append([]string{"-c", `ulimit -n 1024 && exec "$@"`, "sh", filepath.Join(binDir, "mooring")}, args...)
	m := &mooring{exec.Command("sh", args...), t, new(expect.Buffer)}
	m.Dir, m.Stderr = dir, m.stderr
	m.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "MOORING_SERVE_TOKEN=the-serve-token", "SECRET=" + secret, "MOORING_CONFIG=mooring.hcl"}
	return m
}

func (m *mooring) start() {
	expect.OK(m.t, m.Start())
	m.t.Cleanup(func() {
		below := await.Descendants(m.Process.Pid)
		_ = m.Process.Kill()
		_ = m.Wait()
		await.Gone(m.t, below)
	})
}

// listen starts it, and returns its URL without a path.
func (m *mooring) listen() string {
	m.start()
	printed := regexp.MustCompile(`MCP at (\S+)/mcp,`)
	await.Until(m.t, "it listens", func() bool { return printed.MatchString(m.stderr.String()) })
	return printed.FindStringSubmatch(m.stderr.String())[1]
}

// sum adds up a measure of the host and its plugins.
func (m *mooring) sum(measure func(pid int) int) int {
	below := await.Descendants(m.Process.Pid)
	maps.DeleteFunc(below, func(_ int, line string) bool { return !strings.HasPrefix(line, "mooring-plugin-") })
	total := measure(m.Process.Pid)
	for pid := range below {
		total += measure(pid)
	}
	return total
}

// memory reads one of the sizes in a process's status, in bytes.
func memory(field string) func(pid int) int {
	return func(pid int) int {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, value, _ := strings.Cut(string(status), field+":")
		value, _, _ = strings.Cut(value, "kB")
		kibibytes, _ := strconv.Atoi(strings.TrimSpace(value))
		return kibibytes << 10
	}
}

func descriptors(pid int) int {
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	return len(open)
}

// fetch returns the body of the response, or else the error.
func fetch(client *http.Client, req *http.Request) string {
	req.Header.Set("Authorization", "Bearer the-serve-token")
	resp, err := client.Do(req)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	_, _ = io.Copy(io.Discard, resp.Body)
	return string(body)
}
