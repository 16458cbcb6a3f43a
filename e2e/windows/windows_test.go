//go:build e2e && linux

// Package windows_test runs the Windows build under Wine, in the prefix that run.sh makes.
package windows_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

const (
	tools      = `C:\My Tools`
	configPath = `C:\My Project\mcp.json`
)

func TestMain(m *testing.M) {
	if _, err := os.Stat(onLinux(tools + `\mooring.exe`)); err != nil {
		fmt.Fprintln(os.Stderr, "Run these tests with: make e2e-windows")
		os.Exit(2)
	}
	os.Exit(m.Run())
}

func onLinux(path string) string {
	return filepath.Join(os.Getenv("WINEPREFIX"), "drive_c", strings.ReplaceAll(path[len("C:"):], `\`, "/"))
}

func wine(args ...string) *exec.Cmd {
	cmd := exec.Command("wine", args...)
	cmd.Dir = onLinux(`C:\`)
	cmd.Env = append(os.Environ(), "HOME="+filepath.Dir(os.Getenv("WINEPREFIX")))
	return cmd
}

func mooring(args ...string) *exec.Cmd {
	return wine(slices.Concat([]string{tools + `\mooring.exe`, "-c", configPath}, args)...)
}

func run(t *testing.T, status int, args ...string) string {
	t.Helper()
	cmd := mooring(args...)
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("mooring %s: %v, want status %d\n%s", args, cmd.ProcessState, status, output)
	}
	return string(output)
}

type entry struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Cwd     string            `json:"cwd,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
}

// configure writes a config as Notepad does, and a launcher like npx.cmd.
func configure(t *testing.T, s entry) {
	expect.OK(t, os.MkdirAll(onLinux(`C:\My Project\work`), 0o700))
	expect.Written(t, onLinux(tools+`\launch.cmd`), "@ECHO OFF\r\nSETLOCAL\r\nSET \"PROGRAM=%~dp0\\server.exe\"\r\n\"%PROGRAM%\" %*\r\n")
	text := expect.Value(json.MarshalIndent(map[string]map[string]entry{"mcpServers": {"s": s}}, "", "  "))(t)
	expect.Written(t, onLinux(configPath), "\uFEFF"+strings.ReplaceAll(string(text), "\n", "\r\n"))
}

// start is what the server says of how it was started.
type start struct {
	Args      []string
	Dir, Data string
}

func inspect(t *testing.T) (s start) {
	t.Helper()
	output := run(t, 0, "call", "s_inspect")
	if err := json.Unmarshal([]byte(output), &s); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return s
}

// running counts the prefix's processes that are Mooring's doing.
func running(t *testing.T) map[string]int {
	// Not a pipe, which the services that wmic starts would hold open.
	list := expect.Value(os.Create(filepath.Join(t.TempDir(), "processes")))(t)
	defer list.Close()
	wmic := wine("wmic", "process", "get", "name")
	wmic.Stdout = list
	expect.OK(t, wmic.Run())
	names := strings.ReplaceAll(expect.File(t, list.Name()), "\x00", "") // It is ASCII, as UTF-16.
	expect.Contains(t, names, "wmic.exe")
	counts := map[string]int{}
	for name := range strings.FieldsSeq(names) {
		if slices.Contains([]string{"mooring.exe", "cmd.exe", "server.exe"}, name) {
			counts[name]++
		}
	}
	return counts
}

func awaitNoProcess(t *testing.T) {
	await.Until(t, "no process is left", func() bool { return len(running(t)) == 0 })
}

func TestArgumentsPassThroughALauncherAsWritten(t *testing.T) {
	args := []string{
		"-y", "x&echo", "https://h/?a=1&b=2", "", "two words", `C:\a b\`, `a|b<c>(d)^e!OS!`, "a,b;c=d", "é搜索",
		`{"a":"b&echo c","d":["|", "\\"]}`, `"&echo&"`, `\"a b\"`,
	}
	configure(t, entry{Command: tools + `\launch.cmd`, Args: args})
	expect.Equal(t, inspect(t).Args, args)
	awaitNoProcess(t)
}

func TestAnArgumentThatALauncherWouldChangeIsRefused(t *testing.T) {
	const url = "https://h/a%20b?c=%2F&d=%PATH%"
	for arg, want := range map[string]string{url: "a %", "a\nb": "a line break", `"&echo`: `an unpaired "`} {
		configure(t, entry{Command: tools + `\launch.cmd`, Args: []string{"-y", arg}})
		expect.Contains(t, run(t, 3, "call", "s_inspect"), "launch.cmd: argument 2 has "+want)
	}
	args := []string{url, "a\nb", `"&echo`}
	configure(t, entry{Command: tools + `\server.exe`, Args: args})
	expect.Equal(t, inspect(t).Args, args)
}

func TestAConfigWithWindowsPaths(t *testing.T) {
	env := map[string]string{"Path": `C:\nowhere;` + tools, "DATA": `C:\Users\Ada\new table`}
	for _, command := range []string{"launch", `C:/My Tools/launch.cmd`} {
		configure(t, entry{Command: command, Args: []string{`\\nas\share`}, Cwd: `C:\My Project\work`, Env: env})
		expect.Equal(t, inspect(t), start{[]string{`\\nas\share`}, `C:\My Project\work`, env["DATA"]})
	}
}

func TestAServerOverHTTP(t *testing.T) {
	s := testserver.Start(t, testserver.HTTP)
	configure(t, entry{URL: s.URL})
	expect.Contains(t, run(t, 0, "call", "s_echo", "--args", `{"text":"é 搜索"}`), "é 搜索")
	s.Expect("call echo", 1)
}

func TestServingOverStdioAndBeingKilled(t *testing.T) {
	awaitNoProcess(t)
	configure(t, entry{Command: tools + `\launch.cmd`, Args: []string{"served"}})
	cmd := mooring("serve", "--stdio", "--expose", "s")
	cmd.Stderr = t.Output() // Wine 8 has no Unix sockets, so no worker can start and the command serves alone.
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	session := expect.Value(client.Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil))(t)
	defer session.Close()
	result := expect.Value(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "s_inspect"}))(t)
	expect.Contains(t, fmt.Sprint(result.StructuredContent), "args:[served]")
	expect.Equal(t, running(t), map[string]int{"mooring.exe": 2, "cmd.exe": 1, "server.exe": 2})

	expect.OK(t, cmd.Process.Kill())
	awaitNoProcess(t)
}
