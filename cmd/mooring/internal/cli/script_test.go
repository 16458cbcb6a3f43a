package cli_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mooring/mooring/cmd/mooring/internal/cli"
	rpc "github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/plugins/bundled"
	"github.com/mooring/mooring/sdk/serve"
)

func TestMain(m *testing.M) {
	bundled.Main()
	testserver.Main()
	if filepath.Base(os.Args[0]) == "mooring-plugin-door" {
		serve.Main(serve.Plugin{Name: "door", Auth: new(door)})
	}
	testscript.Main(m, map[string]func(){
		"mooring":             func() { os.Exit(cli.Main(os.Args[1:], bundled.Plugins())) },
		"mooring-measured":    runMeasured,
		"mooring-plugin-door": nil,
		"testserver":          func() { testserver.Run(os.Args[1:]) },
	})
}

// runMeasured is the command, which then ends its standard error with the number of bytes that it has allocated.
func runMeasured() {
	code := cli.Main(os.Args[1:], bundled.Plugins())
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	fmt.Fprint(os.Stderr, "\n", stats.TotalAlloc)
	os.Exit(code)
}

// TestScripts runs the transcripts in testdata. Besides testscript's own commands they have:
//
//	exits CODE ARGS...    runs mooring, which must exit so
//	server VAR KIND FLAGS starts an HTTP test server, whose address goes into $VAR
//	expand FILE           fills in each {{VAR}}
//
// The condition [sandbox] holds where a whole sandbox can be enforced.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("GORACE", os.Getenv("GORACE"))
			env.Setenv("MOORING_WORKER_IDLE", "0s")
			if _, err := os.Stat(filepath.Join(env.WorkDir, "mooring.hcl")); err == nil { // It then needs no trust.
				env.Setenv("MOORING_CONFIG", "mooring.hcl")
			}
			return nil
		},
		Condition: func(name string) (bool, error) { return name == "sandbox" && testserver.WhyNoSandbox() == nil, nil },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				if err := ts.Exec("mooring", args[1:]...); err != nil {
					exit, ok := errors.AsType[*exec.ExitError](err)
					if !ok {
						ts.Check(err)
					}
					code = exit.ExitCode()
				}
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("the exit code is %d, want %s", code, args[0])
				}
			},
			"server": func(ts *testscript.TestScript, _ bool, args []string) {
				s := testserver.Start(t, testserver.Kind(args[1]), args[2:]...)
				s.Intercept(func(w http.ResponseWriter, req *http.Request, _ rpc.Message) bool {
					if strings.HasPrefix(req.URL.Path, "/echoing/") { // As some gateways do with a request that they refuse.
						http.Error(w, fmt.Sprint(req.URL, " ", req.Header.Get("X-Custom"), " ", req.Header.Get("Authorization")), http.StatusUnauthorized)
						return true
					}
					if _, below, ok := strings.Cut(req.URL.Path, "/under/"); ok {
						req.URL.Path = "/" + path.Base(below)
					}
					return false
				})
				ts.Setenv(args[0], expect.Value(url.Parse(s.URL))(t).Host)
			},
			"expand": func(ts *testscript.TestScript, _ bool, args []string) {
				text := regexp.MustCompile(`\{\{\w+\}\}`).ReplaceAllStringFunc(ts.ReadFile(args[0]), func(name string) string { return ts.Getenv(strings.Trim(name, "{}")) })
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
			},
		},
	})
}
