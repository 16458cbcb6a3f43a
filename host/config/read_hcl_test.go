package config_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/mooring/mooring/host/config"
)

func TestHCLReadsEveryKey(t *testing.T) {
	c := load(t, "testdata/samples/everything.hcl")
	want := []config.Server{{
		Name: "filesystem", Alias: "fs", Disabled: true, Optional: true,
		Command:     config.Text("npx"),
		Args:        values(t, "-y", "1.10", "${ROOT:-/srv}/data", "$${LITERAL} $HOME"),
		Env:         valueMap(t, "STATE", "${home()}/.cache", "DEBUG", "true"),
		Cwd:         config.Text("work"),
		EnvFile:     "~/fs.env",
		ScrubbedEnv: true,
		PassEnv:     []string{"AWS_*"},
		UnsetEnv:    []string{"AWS_PROFILE"},
		Sandbox:     &config.Sandbox{PrivateHome: true, Read: []string{"/srv"}, Write: []string{"out"}, Hosts: []string{"*.example.com"}, TCP: []uint16{443}},
		Protocol:    "2025-11-25", ConnectTimeout: 15 * time.Second, CallTimeout: 90 * time.Second,
		MaxMessageBytes: 1 << 20, Lazy: true, IdleTimeout: 5 * time.Minute,
		Tools: config.Tools{
			Include: patterns(t, "read_*"), Exclude: patterns(t, "/^read_media_/"), Approve: patterns(t, "read_secret"),
			Rename: map[string]string{"read_file": "cat"}, Resources: true, Prompts: true, KeepUndescribed: true,
		},
		Approval: config.ApproveWrites,
		Sampling: config.Sampling{
			Enabled: true, Model: "small", AllowedModels: []string{"small"},
			MaxTokensCap: 100, MaxRPM: 2, MaxToolRounds: -1, Timeout: time.Second,
		},
		Elicitation:   config.Elicitation{Disabled: true, Timeout: time.Minute},
		RedactResults: true, Expose: new(false),
	}, {
		Name:    "docs",
		URL:     value(t, "https://${DOCS_HOST}/mcp"),
		Headers: valueMap(t, "X-Key", "${file:secrets/key}"),
		TLS: config.TLS{
			CAFile: config.Text("ca.pem"), CertFile: config.Text("me.pem"), KeyFile: config.Text("me.key"), Insecure: true,
		},
		Auth:      &config.Use{Plugin: "oauth-cimd"},
		Transport: &config.Use{Plugin: "sse"},
		Tools:     config.Tools{Include: patterns(t)},
	}}
	same(t, want, c.Servers[:2])
	same(t, config.Naming{Template: "{server}__{tool}", MaxLength: 48, FoldHyphens: true}, c.Naming)
	same(t, []string{"vars.env", "plugins", "webhook"}, []string{c.VariablesFile, c.PluginDir, c.Approver.Plugin})
	same(t, &config.Audit{Path: "audit.jsonl", Arguments: true}, c.Audit)
	same(t, []config.Client{{Name: "ci", Tokens: []config.Value{value(t, "${CI_TOKEN}")}, Servers: []string{"docs"}, ApprovesOwnCalls: true}}, c.Clients)
	same(t, []config.Plugin{{
		Name: "queue", Path: "bin/queue", SHA256: strings.Repeat("ab", 32),
		Sandbox: &config.Sandbox{Hosts: []string{"queue.example.com:5671"}},
		Env:     valueMap(t, "REGION", "${REGION}"), PassEnv: []string{"QUEUE_*"},
	}, {
		Name: "sigv4", Version: "1.2.0", PublicKey: vendorKey,
		Source: "https://downloads.example.com/sigv4/{version}/sigv4_{os}_{arch}.tar.gz",
	}}, c.Plugins)
	same(t, strings.Fields("CI_TOKEN DOCS_HOST HOOK REGION ROOT TOPIC"), c.Variables())

	settings, err := c.Servers[2].Transport.ResolveSettings(resolver("TOPIC", "jobs"))
	same(t, nil, err)
	same(t, json.RawMessage(`{"empty":[],"id":9007199254740993,"none":null,"retry":{"delays":[-1.50,true]},"topic":"jobs"}`), settings)
}

func TestHCLReportsEveryProblemAtOnce(t *testing.T) {
	c, err := config.Parse("m.hcl", []byte(`server "a" {
  command = "x"
  url     = "https://example.com"
}
server "b" {
  comand = "x"
}
server "good" { command = "x" }
server "c" {
  alias        = "good"
  url          = "example.com/mcp"
  args         = ["x"]
  call_timeout = 30
  tools { exclude = ["/(/"] }
}
`))
	problems, _ := errors.AsType[config.Problems](err)
	same(t, `m.hcl:3: server "a": has both command and url; keep command to start a program, or url to reach one
m.hcl:6: server "b": unknown key "comand" in the entry; did you mean "command"?
m.hcl:9: server "c": duplicate alias "good": server "good" has it too; give one of them another alias
m.hcl:11: server "c": url must start with https:// or http://
m.hcl:12: server "c": args is for a server with a command, and this one has none; remove it
m.hcl:13: server "c": call_timeout: expected a duration above zero with its unit, such as "30s" or "2m"
m.hcl:14: server "c": exclude: bad pattern "/(/": missing closing )`, problems.Error())
	same(t, []string{"a", "b", "c"}, failed(c))
}

func TestHCLFaults(t *testing.T) {
	local := func(line string) string { return "server \"s\" {\ncommand = \"x\"\n" + line + "\n}" }
	remote := func(line string) string { return "server \"s\" {\nurl = \"https://h\"\n" + line + "\n}" }
	for text, want := range map[string]string{
		`server "s" {}`:                                                       ":1: server \"s\": has neither command nor url",
		`server { command = "x" }`:                                            `:1: server is a block with one name`,
		`server "" { command = "x" }`:                                         "a server needs a name",
		`server "s" { command = hunter2 }`:                                    "text needs double quotes",
		`server "s" { url = "https://u:hunter2@h:port/" }`:                    "not a valid URL",
		`server "s" { url = "https:///hunter2" }`:                             "no host",
		`server "s" { url = "wss://h" }`:                                      "needs a transport block",
		"server \"s\" {\ntransport \"queue\" {}\n}":                           "neither command nor url",
		local(`args = "a b"`):                                                 ":3: server \"s\": args: expected a list",
		local(`args = ["${A:-hunter2}"]`):                                     `${env("VAR", "default")}`,
		local(`args = ["${upper("hunter2")}"]`):                               "a reference is ${VAR}",
		local(`args = ["${env(A)}"]`):                                         "plain text in double quotes",
		local(`args = ["\d hunter2"]`):                                        `write a backslash as \\`,
		local(`args = ["hunter2]`):                                            ":3: invalid multi-line string",
		local(`args = [1 + 2]`):                                               "expressions are not supported",
		local(`alias = "${A}"`):                                               "a reference cannot be used here",
		local(`env = { A = 1, A = 2 }`):                                       "A: is set twice in env",
		local(`env = { "A=hunter2" = "" }`):                                   "a name in env",
		local(`pass_env = ["["]`):                                             "names or globs",
		local(`protocol = "2024"`):                                            ":3: server \"s\": protocol must be auto or one of",
		local(`approval = "sometimes"`):                                       "expected one of never, writes, always",
		local(`auth "oauth" {}`):                                              ":3: server \"s\": auth is for a server with a url",
		local(`transport = "sse"`):                                            `write transport "NAME" { }`,
		local(`transport "sse" {}`):                                           "the sse transport needs a url",
		local(`transport "../x" {}`):                                          "is not a plugin's name",
		local(`sandbox { tcp = [70000] }`):                                    "from 1 to 65535",
		local(`sandbox { hosts = ["https://a.example"] }`):                    "leave out the scheme",
		local("sandbox {\nenabled = false\ntcp = true\n}"):                    "would have no effect",
		`plugin "p" {` + "\n" + `sandbox { read = ["${project()}"] }` + "\n}": "has a project",
		local(`sandbox { tcp = 1 }`):                                          "true, or a list of ports",
		local("tools {}\ntools {}"):                                           ":4: server \"s\": tools is set twice",
		local(`tools { inclde = [] }`):                                        `did you mean "include"?`,
		local("") + "\n" + local(""):                                          ":5: server \"s\": duplicate name",
		remote(`sandbox {}`):                                                  "sandbox is for a server with a command",
		remote(`headers = { "Key: hunter2" = "" }`):                           "a header's name",
		remote(`headers = { A = "hunter2\n" }`):                               "line break",
		remote(`headers = { A = "", a = "" }`):                                "set twice",
		remote(`tls { key_file = "k" }`):                                      "needs a client certificate",
		`naming { template = "{tool}" }`:                                      ":1: the naming template needs {alias} or {server}",
		`naming { template = "{name}_{tool}" }`:                               "can use only",
		`naming { max_length = 3 }`:                                           "at least 16",
		`plugin "p" { sha256 = "abc" }`:                                       "64 hexadecimal digits",
		`audit {}`:                                                            ":1: audit: needs the path",
		`client "c" { servers = ["nope"] }`:                                   `there is no server "nope"`,
	} {
		_, err := config.Parse("m.hcl", []byte(text))
		wantError(t, err, want)
	}
}

func TestHCLWarnsOfAnIncludeThatIsARegexpWithoutSlashes(t *testing.T) {
	c := parse(t, "m.hcl", "server \"s\" {\ncommand = \"x\"\ntools { include = [\"^read_\"] }\n}")
	wantError(t, config.Problems(c.Warnings), `m.hcl:3: server "s": include: "^read_" looks like a regexp`)
}
