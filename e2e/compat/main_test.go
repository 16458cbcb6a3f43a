//go:build e2e

// Package compat_test checks this tree against builds of the releases. Run it with make compat.
package compat_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

// A tree is the root of the project's source, with its binaries built in bin.
type tree string

var (
	released = tree(os.Getenv("COMPAT_RELEASE"))
	first    = tree(os.Getenv("COMPAT_FIRST"))
	current  = tree("../..")
)

// eachRelease runs a test for each release, side by side.
func eachRelease(t *testing.T, test func(t *testing.T, release tree)) {
	t.Parallel()
	for name, release := range map[string]tree{"first": first, "latest": released} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, release)
		})
	}
}

func (r tree) path(t testing.TB, below string) string {
	if r == "" {
		t.Fatal("COMPAT_RELEASE or COMPAT_FIRST is not set; run: make compat")
	}
	return expect.Value(filepath.Abs(filepath.Join(string(r), below)))(t)
}

func TestMain(m *testing.M) {
	testserver.Main()
	testscript.Main(m, map[string]func(){
		"testserver": func() { testserver.Run(os.Args[1:]) },
		"browser":    browse,
	})
}

// browse follows a login's redirects.
func browse() {
	resp, err := http.Get(os.Args[1])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	resp.Body.Close()
}

// A user has a home folder with a config in it, and runs either binary there.
type user struct {
	t    *testing.T
	home string
	env  []string
}

func newUser(t *testing.T, config string) *user {
	u := &user{t: t, home: t.TempDir()}
	u.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + u.home, "MOORING_STATE_DIR=" + u.path("state"), "BROWSER=browser", "MOORING_CONFIG=mooring.hcl"}
	u.write("mooring.hcl", config)
	return u
}

func (u *user) path(name string) string { return filepath.Join(u.home, name) }
func (u *user) read(name string) string { return expect.File(u.t, u.path(name)) }
func (u *user) write(name, text string) { expect.Written(u.t, u.path(name), text) }

func (u *user) command(from tree, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.t.Context(), from.path(u.t, "bin/mooring"), args...)
	cmd.Dir = u.home
	cmd.Env = u.env
	return cmd
}

// run runs a tree's mooring, which must exit with code.
func (u *user) run(from tree, code int, args ...string) (stdout, stderr string) {
	u.t.Helper()
	return output(u.t, u.command(from, args...), code)
}

func output(t *testing.T, cmd *exec.Cmd, code int) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	cmd.Stdout = &out
	cmd.Stderr = &errs
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%s: got %v, want exit code %d\n%s%s", cmd, err, code, &out, &errs)
	}
	return out.String(), errs.String()
}

// plugins returns the blocks that put a tree's binaries in the place of bundled plugins.
func (r tree) plugins(t *testing.T, names ...string) string {
	var blocks strings.Builder
	for _, name := range names {
		fmt.Fprintf(&blocks, "plugin %q { path = %q }\n", name, r.path(t, "bin/mooring-plugin-"+name))
	}
	return blocks.String()
}
