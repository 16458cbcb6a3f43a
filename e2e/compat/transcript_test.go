//go:build e2e

package compat_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/testserver"
)

type stepKey struct{}

// runTranscripts has the commands that the release's transcripts use, and also issuer, await-worker and shows.
// It gives observe the output of each "exits", under the transcript's name and a count.
func runTranscripts(t *testing.T, from tree, dir string, observe func(ts *testscript.TestScript, step, stdout string)) {
	bin := from.path(t, "bin")
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("RELEASED_BIN", released.path(t, "bin"))
			env.Setenv("MOORING_WORKER_IDLE", "0s")
			env.Values[stepKey{}] = new(int)
			if _, err := os.Stat(filepath.Join(env.WorkDir, "mooring.hcl")); err == nil { // The changelog has this step.
				env.Setenv("MOORING_CONFIG", "mooring.hcl")
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := exitCode(ts, args[1:]...)
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("the exit code is %d, want %s", code, args[0])
				}
				step := ts.Value(stepKey{}).(*int)
				*step++
				observe(ts, fmt.Sprint(ts.Name(), " ", *step), ts.ReadFile("stdout"))
			},
			"server": func(ts *testscript.TestScript, _ bool, args []string) {
				listener := httptest.NewServer(proxy(testserver.Start(t, testserver.Kind(args[1]), args[2:]...)))
				ts.Defer(listener.Close)
				ts.Setenv(args[0], listener.Listener.Addr().String())
			},
			"shows": shows,
			"issuer": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], startIssuer(t).url)
			},
			"expand": func(ts *testscript.TestScript, _ bool, args []string) {
				text := regexp.MustCompile(`\{\{\w+\}\}`).ReplaceAllStringFunc(ts.ReadFile(args[0]), func(name string) string {
					return ts.Getenv(strings.Trim(name, "{}"))
				})
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
			},
			"await-worker": func(ts *testscript.TestScript, _ bool, _ []string) {
				await.Until(scriptTB{t, ts}, "the worker's server is ready", func() bool {
					return exitCode(ts, "status", "--json") == 0 && strings.Contains(ts.ReadFile("stdout"), `"ready"`)
				})
			},
		},
	})
}

// shows fails unless the last command's JSON has each of some fields, such as servers[].name.
func shows(ts *testscript.TestScript, _ bool, paths []string) {
	var printed any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &printed))
	for _, path := range paths {
		isIt := func(field string) bool { return strings.HasPrefix(field, "$."+path+" (") }
		if !slices.ContainsFunc(fields("$", printed), isIt) {
			ts.Fatalf("the output lacks %s", path)
		}
	}
}

// scriptTB lets a wait fail its transcript, and not the parent test.
type scriptTB struct {
	testing.TB
	script *testscript.TestScript
}

func (s scriptTB) Fatalf(format string, args ...any) { s.script.Fatalf(format, args...) }

func exitCode(ts *testscript.TestScript, args ...string) int {
	err := ts.Exec("mooring", args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	ts.Check(err)
	return 0
}

// proxy serves a server below /under/ too, and refuses requests below /echoing/ by quoting them.
func proxy(server http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/echoing/") {
			http.Error(w, fmt.Sprint(r.URL, " ", r.Header.Get("X-Custom"), " ", r.Header.Get("Authorization")), http.StatusUnauthorized)
			return
		}
		if strings.HasPrefix(r.URL.Path, "/under/") {
			r.URL.Path = "/" + path.Base(r.URL.Path)
		}
		server.ServeHTTP(w, r)
	}
}
