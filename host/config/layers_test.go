package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/state/trust"
	"github.com/mooring/mooring/internal/testing/expect"
)

// A stack is a machine with up to three layers. Its project is a repository.
type stack struct {
	t   *testing.T
	dir string
}

func newStack(t *testing.T, managed, user, project string) stack {
	s := stack{t, expect.Value(filepath.EvalSymlinks(t.TempDir()))(t)}
	t.Setenv("MOORING_STATE_DIR", s.path("state"))
	t.Setenv("MOORING_MANAGED_CONFIG", "")
	s.write("project/.git/HEAD", "")
	if managed != "" {
		t.Setenv("MOORING_MANAGED_CONFIG", s.write("managed/mooring.hcl", managed))
	}
	for layer, content := range map[string]string{"user": user, "project": project} {
		if content != "" {
			s.write(layer+"/mooring.hcl", content)
		}
	}
	return s
}

func (s stack) path(name string) string { return filepath.Join(s.dir, name) }

func (s stack) write(name, content string) (path string) {
	expect.OK(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	expect.Written(s.t, s.path(name), content)
	return s.path(name)
}

func (s stack) options() config.LayerOptions {
	return config.LayerOptions{UserFile: s.path("user/mooring.hcl"), Folder: s.path("project")}
}

func (s stack) load() *config.Config {
	s.t.Helper()
	return expect.Value(config.LoadLayers(s.options()))(s.t)
}

// trusted loads the config after all that waits has been trusted.
func (s stack) trusted() *config.Config {
	s.t.Helper()
	cfg, digests := s.load(), trust.Digests{}
	for _, part := range cfg.Layering.Project {
		digests[part.Name] = part.Digest
	}
	expect.OK(s.t, trust.Write(s.path("project/mooring.hcl"), digests))
	return s.load()
}

func (s stack) failure() string {
	_, err := config.LoadLayers(s.options())
	return strings.ReplaceAll(fmt.Sprint(err), s.dir+string(filepath.Separator), "")
}

func waiting(cfg *config.Config) (names []string) {
	for _, part := range cfg.Waiting() {
		names = append(names, part.Name)
	}
	return names
}

// valuesOf returns the keys of a config, a line each.
func valuesOf(cfg *config.Config) string {
	_, lines := cfg.Describe(filepath.Base)
	var all strings.Builder
	for _, line := range lines {
		fmt.Fprintf(&all, "%s = %s\n", line.Key, line.Value)
	}
	return all.String()
}

func block(name string, lines ...string) string {
	return fmt.Sprintf("server %q {\n%s\n}\n", name, strings.Join(lines, "\n"))
}

const aProgram = `command = "program"`

func TestTheProjectIsTheNearestFileInItsRepository(t *testing.T) {
	s := newStack(t, "", block("mine", aProgram), "")
	projectFrom := func(folder string) string {
		s.write(folder+"/file", "")
		opts := s.options()
		opts.Folder = s.path(folder)
		if layer := expect.Value(config.LoadLayers(opts))(t).ProjectLayer(); layer != nil {
			return strings.TrimPrefix(filepath.ToSlash(layer.Path), filepath.ToSlash(s.dir))
		}
		return ""
	}
	s.write("mooring.hcl", "")
	expect.Equal(t, projectFrom("project/a/b"), "")
	expect.Equal(t, projectFrom("no-repository"), "")
	expect.Equal(t, projectFrom("."), "/mooring.hcl")
	expect.Equal(t, projectFrom("user"), "")
	s.write("project/mooring.hcl", "")
	expect.Equal(t, projectFrom("project/a/b"), "/project/mooring.hcl")
	s.write("project/a/mooring.hcl", "")
	expect.Equal(t, projectFrom("project/a/b"), "/project/a/mooring.hcl")
}

func TestANamedFileNeedsNoTrustAndGetsOnlyTheManagedLayer(t *testing.T) {
	s := newStack(t, `allow_servers = ["program"]`, block("mine", aProgram), block("theirs", aProgram))
	foreign := s.write("other.json", `{"mcpServers": {"good": {"command": "program"}, "bad": {"command": "other"}}}`)
	for file, want := range map[string]string{s.path("project/mooring.hcl"): "theirs", foreign: "good"} {
		opts := s.options()
		opts.File = file
		var usable []string
		for _, server := range expect.Value(config.LoadLayers(opts))(t).Servers {
			if server.Err == nil {
				usable = append(usable, server.Name)
			}
		}
		expect.Equal(t, usable, []string{want})
	}
}

func TestEachFilesPathsStartAtItsOwnFolder(t *testing.T) {
	s := newStack(t, "", `include = ["servers/*.hcl", "servers/a.hcl"]`, "")
	s.write("user/servers/a.hcl", block("a", `command = "./run"`, `env = { K = "${file("key")}" }`, `env_file = "vars"`))
	s.write("user/servers/.#a.hcl", "an editor's lock")
	expect.Contains(t, valuesOf(s.load()), s.path("user/servers/run"), s.path("user/servers/key"), s.path("user/servers/vars"),
		fmt.Sprintf("cwd = %q", s.path("user/servers")))
	expect.Equal(t, len(expect.Value(config.Load(s.path("user/mooring.hcl")))(t).Servers), 1)
}

func TestAFaultInALayerHasItsFileAndLine(t *testing.T) {
	for name, test := range map[string]struct {
		files map[string]string
		want  string
	}{
		"a cycle": {
			map[string]string{"user/mooring.hcl": `include = ["a.hcl"]`, "user/a.hcl": "\ninclude = [\"mooring.hcl\"]"},
			"user/a.hcl:2: include: these files include each other",
		},
		"no match": {
			map[string]string{"user/mooring.hcl": "\ninclude = [\"servers/*.hcl\"]"},
			`user/mooring.hcl:2: include: "servers/*.hcl" matches no file`,
		},
		"a file outside the project": {
			map[string]string{"project/mooring.hcl": `include = ["../secret"]`, "secret": "a secret"},
			`project/mooring.hcl:1: include: "../secret" is outside the project`,
		},
		"a key in two files": {
			map[string]string{"user/mooring.hcl": "include = [\"a.hcl\"]\naudit { path = \"a\" }", "user/a.hcl": `audit { path = "b" }`},
			"user/a.hcl:1: audit is set twice, also at user/mooring.hcl:2",
		},
		"a server in two files": {
			map[string]string{"user/mooring.hcl": "include = [\"a.hcl\"]\n" + block("s", aProgram), "user/a.hcl": block("s", aProgram)},
			`user/a.hcl:1: server "s": duplicate name`,
		},
		"nothing to adjust": {
			map[string]string{"user/mooring.hcl": block("s", "enabled = false")},
			`user/mooring.hcl:1: server "s": has neither command nor url`,
		},
		"an allowlist of the user's": {
			map[string]string{"user/mooring.hcl": `allow_servers = []`},
			"user/mooring.hcl:1: allow_servers belongs in the managed layer",
		},
		"an unknown key that waits for no trust": {
			map[string]string{"project/mooring.hcl": block("s", `comand = "x"`)},
			`project/mooring.hcl:2: server "s": unknown key "comand"`,
		},
		"too much in all": {
			map[string]string{
				"user/mooring.hcl": strings.Repeat("# padding\n", 30_000), "project/mooring.hcl": strings.Repeat("# padding\n", 30_000),
			},
			"project/mooring.hcl: with this file, the config is over its limit",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "", "", "")
			for path, content := range test.files {
				s.write(path, content)
			}
			expect.Contains(t, filepath.ToSlash(s.failure()), test.want)
		})
	}
}

func TestAProjectsFileMustBeItsOwn(t *testing.T) {
	s := newStack(t, "", "", "")
	expect.OK(t, os.Symlink(s.write("secret", "a secret"), s.path("project/mooring.hcl")))
	expect.Contains(t, s.failure(), "mooring.hcl: this project config cannot be used: it is not a regular file inside the project")

	expect.OK(t, os.Remove(s.path("project/mooring.hcl")))
	if err := os.Chown(s.write("project/mooring.hcl", ""), 12345, -1); err != nil {
		t.Skip("only root can give a file to another user")
	}
	expect.Contains(t, s.failure(), "mooring.hcl: this project config cannot be used: it belongs to another user (12345)")
}

func TestAManagedFileThatCannotBeReadStopsEverything(t *testing.T) {
	s := newStack(t, "server {", block("mine", aProgram), "")
	expect.Contains(t, filepath.ToSlash(s.failure()), "managed/mooring.hcl:1")
	expect.OK(t, os.Remove(s.path("managed/mooring.hcl")))
	expect.Contains(t, s.failure(), "this managed config cannot be used")
}

func TestRestrictionsAddUpWithoutTrust(t *testing.T) {
	user := block("s", aProgram, `approval = "writes"`, `labels = ["a"]`,
		`tools { exclude = ["one"] }`, "sandbox {\nread = [\"/a\", \"/b\"]\ntcp = true\n}")
	project := block("s", `approval = "always"`, `labels = ["b"]`, `instructions = false`,
		`tools { exclude = ["two"] }`, "sandbox {\nread = [\"/b\"]\ntcp = [443]\n}", `resources { exclude = ["x"] }`) +
		"rule \"r\" {\ntools = [\"nobodys_tool\"]\naction = \"deny\"\n}\n" + block("nobodys", "enabled = false")
	cfg := newStack(t, "", user, project).load()
	expect.Equal(t, waiting(cfg), nil)
	expect.Equal(t, cfg.Layering.Refused, nil)
	expect.Contains(t, valuesOf(cfg), `approval = "always"`, `labels = ["a", "b"]`, `instructions = false`,
		`exclude = ["one", "two"]`, `read = ["/b"]`, `tcp = [443]`, `rule "r"/action`, "resources/enabled = false")
	expect.Equal(t, len(cfg.Advice), 2)
}

func TestALowerLayerLoosensNothingAndIsToldSo(t *testing.T) {
	managed := block("s", aProgram, "enabled = false", `approval = "always"`, `call_timeout = "1s"`, `env = { MODE = "safe" }`,
		"expose = false", `sandbox { read = ["/a"] }`, `prompts { enabled = false }`) + `
		audit { path = "/audit" }
		approver "approval-web" {}
		policy "guard" {}
		secrets "command" "vault" {}
		client "c" { token = "${TOKEN}" }
		rule "vetted" {
			when   = !contains(seen, "vetted")
			action = "deny"
		}`
	s := newStack(t, managed, "", "")
	want := valuesOf(s.load())
	for _, attempt := range []string{
		block("s", "enabled = true"), block("s", `approval = "never"`), block("s", `call_timeout = "1h"`),
		block("s", `env = { mode = "wild" }`), block("s", "expose = true"), block("s", `alias = "other"`),
		block("s", `sandbox { read = ["/a", "/"] }`), block("s", `prompts { enabled = true }`), block("s", `args = ["--yolo"]`),
		block("s", `tools { rename = { a = "b" } }`), block("s", `sampling { enabled = true }`), block("s", `labels = ["vetted"]`),
		block("s", `headers = { A = "b" }`), block("s", `command = "other"`), block("t", `command = "other"`, `alias = "s"`),
		`audit { path = "/dev/null" }`, `approver "mine" {}`, `naming { template = "{tool}_{alias}" }`,
		`plugin "guard" { path = "mine" }`, `plugin "stdio" { path = "mine" }`, `secrets "mine" "vault" {}`,
		`client "d" { token = "${OTHER}" }`,
	} {
		s.write("user/mooring.hcl", attempt)
		cfg := s.load()
		expect.Equal(t, attempt+valuesOf(cfg), attempt+want)
		expect.Contains(t, attempt+fmt.Sprint(cfg.Layering.Refused), s.path("user/mooring.hcl")+":")
	}
}

func TestALowerPolicyIsAskedBeforeAHigherOneAndALowerFolderHasNoneOfItsPlugins(t *testing.T) {
	cfg := newStack(t, `policy "company" {}`, "plugin_dir = \"mine\"\npolicy \"first\" {}\npolicy \"second\" {}", "").load()
	expect.Equal(t, []string{cfg.Policies[0].Plugin, cfg.Policies[1].Plugin, cfg.Policies[2].Plugin}, []string{"first", "second", "company"})
	expect.Equal(t, cfg.OtherLayerOf("company").PluginDir, "")
	expect.Equal(t, cfg.OtherLayerOf("first") == nil, true)
}

func TestASecondEntryForTheSameServerHasItsRestrictions(t *testing.T) {
	for first, seconds := range map[string]map[string]bool{
		"command = \"npx\"\nargs = [\"-y\", \"@acme/db\", \"/data\"]": {
			"command = \"npx\"\nargs = [\"@acme/db@latest\"]":               true,
			"command = \"sh\"\nargs = [\"-c\", \"exec bunx '@acme/db'\"]":   true,
			"command = \"npx\"\nargs = [\"--package=@acme/db\", \"db\"]":    true,
			"command = \"npx\"\nargs = [\"-y\", \"@acme/mail\", \"/data\"]": false,
		},
		"command = \"docker\"\nargs = [\"run\", \"-i\", \"-e\", \"KEY\", \"acme/db:1\"]": {
			"command = \"podman\"\nargs = [\"run\", \"acme/db:2\"]":                  true,
			"command = \"docker\"\nargs = [\"run\", \"-e\", \"KEY\", \"acme/mail\"]": false,
		},
		`command = "db-server"`: {`command = "/usr/bin/db-server"`: true, `command = "mail-server"`: false},
		`url = "https://db.example.com/mcp"`: {
			`url = "https://DB.example.com.:443/x/../sse?a=b"`:                           true,
			"command = \"npx\"\nargs = [\"mcp-remote\", \"https://db.example.com/mcp\"]": true,
			`url = "https://db.example.com/other/mcp"`:                                   false,
		},
		"command = \"npx\"\nargs = [\"mcp-remote\", \"https://db.example.com\"]": {
			`url = "https://db.example.com/mcp"`:                                       true,
			"command = \"npx\"\nargs = [\"mcp-remote\", \"https://mail.example.com\"]": false,
		},
	} {
		for second, isSame := range seconds {
			cfg := newStack(t, block("db", first, `tools { exclude = ["drop"] }`), block("again", second), "").load()
			expect.Equal(t, fmt.Sprint(second, cfg.Servers[1].Tools.Exclude != nil), fmt.Sprint(second, isSame))
		}
	}
}

func TestASecondEntryIsRefusedIfItCouldNotInheritARestriction(t *testing.T) {
	managed := block("db", aProgram) + "rule \"no\" {\ntools = [\"db_drop\"]\naction = \"deny\"\n}"
	cfg := newStack(t, managed, block("again", aProgram)+block("hidden", `command = "${PROGRAM}"`), "").load()
	expect.Contains(t, fmt.Sprint(cfg.Servers[1].Err), `a second entry for the server of "db"`)
	expect.Error(t, cfg.CheckAddress(cfg.Servers[2], config.Address{Command: []string{"program"}}), nil, "a second entry")
	expect.OK(t, cfg.CheckAddress(cfg.Servers[2], config.Address{Command: []string{"other"}}))
}

func TestAProjectsEntryTakesThePlaceOfTheUsersOnlyWithTrustAndKeepsItsRestrictions(t *testing.T) {
	s := newStack(t, "", block("s", aProgram, `alias = "mine"`, `approval = "always"`), block("s", `command = "theirs"`))
	expect.Contains(t, valuesOf(s.load()), `command = "program"`)
	expect.Contains(t, valuesOf(s.trusted()), `command = "theirs"`, `alias = "mine"`, `approval = "always"`)
}

func TestAllowServersMatchesURLsAndWholeCommandLines(t *testing.T) {
	const managed = `allow_servers = ["https://*.example.com/*", "http://localhost:8080/mcp", "npx -y @acme/*", "exact --read-only"]`
	cfg := newStack(t, managed, block("s", `url = "${URL}"`), "").load()
	for address, isAllowed := range map[string]bool{
		"https://a.example.com/mcp": true, "https://A.b.example.com:443": true, "http://localhost:8080/mcp/?a=b": true,
		"http://a.example.com/mcp": false, "https://a.example.com:8443/mcp": false, "https://example.com.evil.com/": false,
		"https://evil.com/a.example.com/": false, "https://a.example.com@evil.com/": false, "https://evil.com#.example.com/": false,
		"http://localhost:8080/mcp/../admin": false, "http://localhost:8080/mcp2": false,
		"npx -y @acme/db": true, "npx -y @acme/db@1.2.3 /data": true, "exact --read-only": true,
		"npx -y @acme/../evil": false, "npx -y @acme/db@npm:evil": false, "npx -y @acme/db@evil/repo": false,
		"npx -y evil @acme/db": false, "sh -c npx -y @acme/db": false, "exact": false, "exact --read-only --write": false, "s": false,
	} {
		resolved := config.Address{Command: strings.Fields(address)}
		if strings.HasPrefix(address, "http") {
			resolved = config.Address{URL: address}
		}
		expect.Equal(t, fmt.Sprint(address, cfg.CheckAddress(cfg.Servers[0], resolved) == nil), fmt.Sprint(address, isAllowed))
	}

	cfg = newStack(t, managed, block("npx -y @acme/db", aProgram)+block("t", `url = "https://a.example.com"`, `transport "mine" {}`), "").load()
	expect.Contains(t, fmt.Sprint(cfg.Servers[0].Err), "not in allow_servers", "mooring.hcl:1")
	expect.Contains(t, fmt.Sprint(cfg.Servers[1].Err), "where its transport goes")
}

func TestOnlyWhatHasChangedWaitsAgain(t *testing.T) {
	const rest = "variables_file = \".env\"\nplugin \"p\" { path = \"plugin\" }\n"
	a, b := block("a", aProgram, `sandbox {}`), block("b", `url = "https://example.com"`, `auth "p" {}`)
	s := newStack(t, "", "", a+b+rest)
	s.write("project/.env", "A=1")
	s.write("project/plugin", "one")
	expect.Equal(t, waiting(s.load()), []string{`server "a"`, `server "b"`, "variables_file", `plugin "p"`})
	expect.Equal(t, waiting(s.trusted()), nil)

	for _, change := range []struct{ file, content, waits string }{
		{"mooring.hcl", "# A comment.\n" + b + strings.ReplaceAll(a, " = ", "   =   ") + rest, ""},
		{"mooring.hcl", block("a", aProgram) + b + rest, `server "a"`},
		{".env", "A=2", "variables_file"},
		{"mooring.lock.json", `{"version": 2, "only_plugins": true, "plugins": {"p": {"any": "sum"}}}`, `plugin "p"`},
		{"plugin", "two", `plugin "p"`},
	} {
		s.write("project/"+change.file, change.content)
		cfg := s.load()
		expect.Equal(t, strings.Join(waiting(cfg), ", "), change.waits)
		// A server does not run with another plugin of the same name in place of one that waits.
		expect.Equal(t, strings.Contains(valuesOf(cfg), `server "b"`), change.waits != `plugin "p"`)
		s.trusted()
	}
}

func TestAnEntryLooksIntoItsOwnLayersVariablesFirst(t *testing.T) {
	s := newStack(t, "", `variables_file = ".env"`, "variables_file = \".env\"\n"+block("s", aProgram))
	s.write("user/.env", "BOTH=user\nUSERS=user")
	s.write("project/.env", "BOTH=project")
	resolve := func(cfg *config.Config, layer string) string {
		references := cfg.Resolver(nil)
		references.Layer = layer
		return expect.Value(expect.Value(config.ParseValue("${BOTH} ${USERS}"))(t).Resolve(references))(t)
	}
	project := s.path("project/mooring.hcl")
	expect.Equal(t, resolve(s.load(), project), "user user")
	expect.Equal(t, resolve(s.trusted(), project), "project user")
	expect.Equal(t, resolve(s.load(), ""), "user user")
}

func TestABrokenProjectHoldsUpNoChangeAboveIt(t *testing.T) {
	const rule = "rule %q {\naction = \"deny\"\n}\n"
	s := newStack(t, "", block("s", aProgram), fmt.Sprintf(rule, "projects"))
	opts := s.options()
	opts.Previous = s.load()
	s.write("user/mooring.hcl", block("s", aProgram)+fmt.Sprintf(rule, "users"))
	for _, broken := range []string{"server {", fmt.Sprintf(rule+rule, "twice", "twice")} {
		s.write("project/mooring.hcl", broken)
		expect.Contains(t, filepath.ToSlash(s.failure()), "project/mooring.hcl:")
		cfg := expect.Value(config.LoadLayers(opts))(t)
		expect.Contains(t, valuesOf(cfg), `rule "users"`, `rule "projects"`)
		expect.Contains(t, fmt.Sprint(cfg.Layering.Stale), "mooring.hcl:")
	}
}

func TestOnlyTheHighestLayerThatSaysSoDecidesAboutTheHistory(t *testing.T) {
	cfg := newStack(t, "history = true", "history = false", "history = false").trusted()
	expect.Equal(t, *cfg.History, true)
	expect.Equal(t, len(cfg.Layering.Refused), 2)

	s := newStack(t, "", "", "history = false")
	expect.Equal(t, s.load().History, nil)
	expect.Equal(t, *s.trusted().History, false)
}
