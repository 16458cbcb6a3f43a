package cli_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/testing/expect"
)

type agentStatus struct {
	Name, Path, Config string
	Found, Installed   bool
	Servers, Problems  []string
}

func (d *desk) agents() []agentStatus {
	var listed struct{ Agents []agentStatus }
	expect.OK(d.t, json.Unmarshal([]byte(d.exits(0, "agent", "list", "--json").stdout.String()), &listed))
	return listed.Agents
}

func (d *desk) statusOf(name string) agentStatus {
	all := d.agents()
	return all[slices.IndexFunc(all, func(s agentStatus) bool { return s.Name == name })]
}

// newHome has no config, and only the test's own programs on its PATH.
func newHome(t *testing.T) *desk {
	d := newDesk(t, "").with("MOORING_CONFIG=").with("PATH=" + filepath.Dir(expect.Value(exec.LookPath("mooring"))(t)))
	expect.OK(t, os.Remove(filepath.Join(d.dir, "mooring.hcl")))
	return d
}

func (d *desk) write(path, content string) string {
	path = filepath.Join(d.dir, path)
	expect.OK(d.t, os.MkdirAll(filepath.Dir(path), 0o700))
	expect.Written(d.t, path, content)
	return path
}

// entriesIn returns those of an agent's file, by name.
func entriesIn(t *testing.T, path string) map[string]config.Server {
	entries := map[string]config.Server{}
	for _, s := range expect.Value(config.Load(path))(t).Servers {
		expect.OK(t, s.Err)
		entries[s.Name] = s
	}
	return entries
}

// startAsAgent runs an entry in a folder, as an agent would.
func (d *desk) startAsAgent(entry config.Server, folder string) *mcp.ClientSession {
	cmd := exec.Command(entry.Command.String())
	for _, arg := range entry.Args {
		cmd.Args = append(cmd.Args, arg.String())
	}
	cmd.Dir, cmd.Env = folder, d.env
	return connect(d.t, &mcp.CommandTransport{Command: cmd}, "2025-11-25", &mcp.ClientOptions{Capabilities: new(mcp.ClientCapabilities)})
}

// Each sample has the server "own" with a literal credential, and the word MINE where its owner may change it.
func TestEachAgentsFileFromImportToUninstall(t *testing.T) {
	t.Parallel()
	const credential = "the-literal-credential"
	samples := expect.Value(txtar.ParseFile("testdata/agents/samples.txt"))(t).Files
	expect.Equal(t, len(samples), len(newHome(t).agents()))
	for _, sample := range samples {
		name, relative, _ := strings.Cut(sample.Name, " ")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, original := newHome(t), string(sample.Data)
			path := d.write(relative, original)
			d.exits(0, "import", "--secrets", "file")
			d.write(".config/mooring/mooring.hcl", expect.File(t, d.dir+"/.config/mooring/mooring.hcl")+`rule "ask" {`+"\n"+`when = can(args.ask)`+"\n"+`action = "ask"`+"\n}\n")

			diff := d.exits(0, "agent", "install", name, "--dry-run").stdout.String()
			expect.Contains(t, diff, "+++ "+path, "REDACTED", "--stdio")
			expect.Lacks(t, diff, credential)
			expect.Equal(t, expect.File(t, path), original)

			d.exits(0, "agent", "install", name)
			installed := expect.File(t, path)
			expect.Lacks(t, installed, credential)
			expect.Contains(t, d.exits(0, "agent", "install", name).stderr.String(), "already")
			expect.Contains(t, d.exits(0, "import", "--secrets", "file").stdout.String(), "it starts Mooring")
			expect.Equal(t, expect.File(t, path), installed)
			status := d.statusOf(name)
			expect.Equal(t, status.Config, d.dir+"/.config/mooring/mooring.hcl")
			expect.Equal(t, status.Servers, []string{"own"})

			project := filepath.Dir(d.write("project/mooring.hcl", `server "own" { command = "not-trusted" }`))
			session := d.with("BROWSER=no-such-browser").startAsAgent(entriesIn(t, path)["own"], project)
			expect.Contains(t, callText(t, session, "inspect", "{}"), credential, project)
			expect.Contains(t, callText(t, session, "echo", `{"ask":1}`), "denied", "approval page")

			d.exits(0, "agent", "install", name, "--replace", "--no-check")
			expect.Contains(t, d.exits(0, "agent", "install", name, "--replace").stderr.String(), "already")
			expect.Lacks(t, expect.File(t, path), "--server", credential)
			expect.Contains(t, listed(t, d.startAsAgent(entriesIn(t, path)["mooring"], project)), "own_inspect")
			d.exits(0, "agent", "uninstall", name)
			expect.Equal(t, expect.File(t, path), original)
			expect.Contains(t, d.exits(0, "agent", "uninstall", name).stderr.String(), "is not in")

			connection := func() string {
				own := entriesIn(t, path)["own"]
				return fmt.Sprint(own.Command, own.Args, own.Env)
			}
			before := connection()
			for _, form := range []string{"--replace=false", "--replace"} {
				for _, losesRecord := range []bool{false, true} {
					expect.Written(t, path, original)
					d.exits(0, "agent", "install", name, form, "--no-check")
					expect.Written(t, path, strings.Replace(expect.File(t, path), "MINE", "CHANGED", 1))
					if losesRecord {
						expect.OK(t, os.RemoveAll(d.dir+"/.local/state/mooring/agents"))
					}
					d.exits(0, "agent", "uninstall", name)
					expect.Contains(t, expect.File(t, path), "CHANGED")
					expect.Lacks(t, expect.File(t, path), "--stdio")
					expect.Equal(t, connection(), before)
				}
			}
		})
	}
}

func TestAnInstallWhereThereWasNoFileLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	d := newHome(t)
	d.exits(0, "add", "s", "--no-check", "--", "testserver")
	tree := func() (paths []string) {
		expect.OK(t, filepath.WalkDir(d.dir, func(path string, _ fs.DirEntry, err error) error {
			if !strings.Contains(path, ".local") {
				paths = append(paths, path)
			}
			return err
		}))
		return paths
	}
	before := tree()
	for _, agent := range d.agents() {
		expect.Contains(t, d.exits(0, "agent", "install", agent.Name).stderr.String(), "was not found")
		expect.Equal(t, entriesIn(t, agent.Path)["s"].Args[0].String(), "serve")
		d.exits(0, "agent", "uninstall", agent.Name)
	}
	expect.Equal(t, tree(), before)
}

func TestCommandsSideBySideLoseNoEdit(t *testing.T) {
	t.Parallel()
	d := newHome(t)
	var adding []*process
	for i := range 8 {
		adding = append(adding, d.command("add", fmt.Sprint("s", i), "--no-check", "--", "testserver", fmt.Sprint(i)).start())
	}
	for _, p := range adding {
		p.exits(0)
	}
	expect.Equal(t, len(entriesIn(t, d.dir+"/.config/mooring/mooring.hcl")), 8)
}
