//go:build e2e

package reference_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/mooring/mooring/internal/testing/expect"
)

// The page's transcript runs at a terminal 79 columns wide, with npx finding the pinned server.
func TestThePageOnDailyUseShowsRealOutput(t *testing.T) {
	block := func(language string) string {
		return regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(expect.File(t, "../../docs/daily-use.md"))[1]
	}
	above := t.TempDir()
	expect.OK(t, os.Symlink(abs("node_modules"), filepath.Join(above, "node_modules")))
	p := project{t, filepath.Join(above, "project")}
	expect.OK(t, os.Mkdir(p.dir, 0o700))
	expect.Written(t, p.path("mooring.hcl"), block("hcl"))
	expect.Written(t, p.path("notes.txt"), "Moor at berth 7.\n")

	unnamed := func(args ...string) *exec.Cmd {
		cmd := p.mooring(args...)
		cmd.Env = append(cmd.Env, "MOORING_CONFIG=", "XDG_CONFIG_HOME="+above, "MOORING_STATE_DIR="+filepath.Join(above, "state"))
		return cmd
	}
	output(t, unnamed("trust", "--yes"), 0)

	for _, step := range strings.Split(block("console"), "$ mooring ")[1:] {
		line, want, _ := strings.Cut(step, "\n")
		cmd := unnamed(strings.Fields(line)...)
		cmd.Env, cmd.Stderr = append(cmd.Env, "NO_COLOR=1"), io.Discard
		screen := expect.Value(pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 79}))(t)
		got, _ := io.ReadAll(screen) // It ends with an error when the terminal hangs up.
		expect.OK(t, errors.Join(cmd.Wait(), screen.Close()))
		expect.Equal(t, strings.ReplaceAll(string(got), "\r\n", "\n"), want)
	}
}
