package config_test

import (
	"encoding/json"
	"path/filepath"
	"testing"
	"time"

	"github.com/mooring/mooring/host/config"
)

func TestJSON(t *testing.T) {
	c := load(t, "testdata/samples/claude.json")
	same(t, nil, c.Warnings)
	settings, err := c.Servers[1].Auth.ResolveSettings(resolver())
	same(t, nil, err)
	same(t, json.RawMessage(`{"client_id":"me","redirect_uri":"http://localhost:8765/callback","scopes":["issues"]}`), settings)
	c.Servers[1].Auth.Settings = nil
	same(t, []config.Server{{
		Name: "café/files v1.2", Optional: true,
		Command: config.Text("node"),
		Args:    values(t, "${ROOT:-.}/server.js", "8080"),
		Env:     valueMap(t, "DEBUG", "true", "VERSION", "1.10"),
		Cwd:     config.Text("tools"), ScrubbedEnv: true, CallTimeout: time.Minute,
		Tools: config.Tools{Include: patterns(t, "read", `/^odd\*name$/`), Exclude: patterns(t, "read"), KeepUndescribed: true},
	}, {
		Name: "tracker", Optional: true,
		URL:       config.Text("https://tracker.example.com/mcp"),
		Auth:      &config.Use{Plugin: "oauth-cimd"},
		Transport: &config.Use{Plugin: "streamablehttp"}, CallTimeout: 1500 * time.Millisecond,
		Tools: config.Tools{KeepUndescribed: true},
	}, {
		Name: "search", Optional: true, Disabled: true,
		URL:     config.Text("https://search.example.com/mcp"),
		Headers: valueMap(t, "authorization", "Bearer ${SEARCH_TOKEN}"),
		Tools:   config.Tools{Include: patterns(t), KeepUndescribed: true},
	}}, c.Servers)
}

func TestVSCodeWorkspace(t *testing.T) {
	workspace := filepath.Join(t.TempDir(), "project")
	c := parse(t, filepath.Join(workspace, ".vscode", "mcp.json"), read(t, "testdata/samples/vscode.json"))
	local, remote := c.Servers[0], c.Servers[1]
	same(t, workspace, c.Dir)
	same(t, value(t, "${home()}"+string(filepath.Separator)+"server"), local.Command)
	same(t, values(t, workspace, "project"), local.Args)
	same(t, valueMap(t, "API_KEY", "${MOORING_INPUT_API_KEY}"), local.Env)
	same(t, workspace+"/.env", local.EnvFile)
	same(t, nil, remote.Transport)
	same(t, "oauth-cimd", remote.Auth.Plugin)
}

func TestJSONShapesAgree(t *testing.T) {
	const entries = `{"s": {"command": "x", "args": ["y"]}}`
	want := parse(t, "a.json", `{"mcpServers": `+entries+`}`).Servers
	for _, text := range []string{
		entries,
		`{"servers": ` + entries + `}`,
		`{"mcp": {"servers": ` + entries + `}} // settings.json`,
		`{"$schema": "x", "s": {"command": "x", "args": "y", "env": null, "headers": {}, "tools": ["*"]}}`,
	} {
		same(t, want, parse(t, "a.json", text).Servers)
	}
}

func TestJSONWarnings(t *testing.T) {
	c := parse(t, "a.json", `{"s": {"url": "https://h",
		"timout": 5,
		"env": {"A": "b"},
		"headers": {"B": null}}}`)
	same(t, nil, failed(c))
	same(t, `a.json:2: server "s": unknown key "timout" in the entry is ignored; did you mean "timeout"?
a.json:3: server "s": env is ignored, since it has no meaning over streamablehttp
a.json:4: server "s": B in headers has no value, and is left unset`, config.Problems(c.Warnings).Error())
}

func TestJSONEntriesFailAlone(t *testing.T) {
	for entry, want := range map[string]string{
		`null`: "neither command nor url",
		`{"command": "x"}, "bad": {"command": "y"}`:                      "defined twice",
		`{"command": "x", "args": "--token hunter2"}`:                    "one argument or several",
		`{"command": "x", "type": "sse"}`:                                "needs a url",
		`{"command": "x", "allowedTools": []}`:                           "looks like a filter",
		`{"command": "x", "env": {"A": {"b": 1}}}`:                       "A: expected text",
		`{"command": "${command:pick}"}`:                                 "names a variable",
		`{"command": "${A:-${B}}"}`:                                      "another reference",
		`{"url": "https://h", "authProviderType": "google_credentials"}`: "authProviderType: expected",
		`{"url": "https://h", "type": "grpc"}`:                           "expected one of",
		`{"url": "https://h", "httpUrl": "https://h"}`:                   "set twice",
		`{"url": "https://h", "headersHelper": "hunter2"}`:               "looks like authentication",
		`{"url": "https://h", "oauth": {"tokenParamName": "x"}}`:         "cannot honour",
		`{"url": "https://h", "token:hunter2": "whatever"}`:              "looks like authentication",
	} {
		c := parse(t, "a.json", "{\"mcpServers\": {\"good\": {\"command\": \"x\"},\n\"bad\": "+entry+"}}")
		same(t, []string{"bad"}, failed(c))
		wantError(t, c.Servers[1].Err, `a.json:2: server "bad": `)
		wantError(t, c.Servers[1].Err, want)
	}
}

func TestClineEntriesAgree(t *testing.T) {
	const login = `"oauth": {"tokens": {"access_token": "hunter2"}, "clientInformation": {}, "lastAuthenticatedAt": 1}`
	want := parse(t, "a.json", `{"mcpServers": {"s": {"type": "sse", "url": "https://h", "headers": {"A": "b"}, "disabled": true}}}`).Servers
	for _, entry := range []string{
		`{"type": "sse", "transportType": "sse", "url": "https://h", "headers": {"A": "b"}, "disabled": true}`,
		`{"transportType": "sse", "url": "https://h", "headers": {"A": "b"}, "disabled": true, "remoteConfigured": true}`,
		`{"transport": {"type": "sse", "url": "https://h", "headers": {"A": "b"}}, "disabled": true, "metadata": {}, ` + login + `}`,
	} {
		c := parse(t, "a.json", `{"mcpServers": {"s": `+entry+`}}`)
		same(t, nil, c.Warnings)
		same(t, want, c.Servers)
	}
}

func TestVSCodeExpandsHomeAndExtendsPath(t *testing.T) {
	s := parse(t, "a.json", `{"servers": {"s": {"command": "x", "args": ["~", "~/a/${B}", "~a"], "env": {"PATH": "/opt"}, "sandboxEnabled": false}}}`).Servers[0]
	same(t, nil, s.Err)
	same(t, values(t, "${home()}", "${home()}/a/${B}", "~a"), s.Args)
	same(t, valueMap(t, "PATH", "${PATH}"+string(filepath.ListSeparator)+"/opt"), s.Env)
	c := parse(t, "a.json", `{"servers": {"s": {"command": "x", "sandboxEnabled": true}}}`)
	wantError(t, c.Servers[0].Err, "looks like a restriction")
}

func TestJSONWarnsWhereItsOwnerWouldDiffer(t *testing.T) {
	for file, want := range map[string]string{
		`{"projects": {"/p": {"mcpServers": {"s": {"command": "x"}}}}}`:                           `mcpServers of the project "/p" is ignored`,
		`{"mcpServers": {}, "projects": {"/p": {"mcpServers": {}, "disabledMcpServers": ["s"]}}}`: `disabledMcpServers of the project "/p" is ignored`,
	} {
		c, _ := config.Parse("a.json", []byte(file))
		same(t, 1, len(c.Warnings))
		wantError(t, config.Problems(c.Warnings), want)
	}
}

func TestATimeoutsUnitGoesByTheFilesPlace(t *testing.T) {
	for _, test := range []struct {
		path, timeout string
		want          time.Duration
	}{
		{".roo/mcp.json", "3600", time.Hour},
		{".roo/mcp.json", "60", time.Minute},
		{".roo/mcp.json", "3600000", time.Hour}, // More than Roo takes.
		{".kilocode/mcp.json", "1800", 30 * time.Minute},
		{"rooveterinaryinc.roo-cline/settings/mcp_settings.json", "3600", time.Hour},
		{"settings/cline_mcp_settings.json", "7200", 2 * time.Hour},
		{".mcp.json", "3600", 3600 * time.Millisecond},
		{"kanga.roo/mcp.json", "3600", 3600 * time.Millisecond},
		{".gemini/settings.json", "3600", 3600 * time.Millisecond},
	} {
		c := parse(t, test.path, `{"mcpServers": {"s": {"command": "x", "timeout": `+test.timeout+`}}}`)
		same(t, test.want, c.Servers[0].CallTimeout)
		same(t, nil, c.Warnings)
	}
}

func TestATimeoutBesideRoosKeysCountsSeconds(t *testing.T) {
	for path, want := range map[string]time.Duration{
		"copy.json":               30 * time.Minute,
		".kiro/settings/mcp.json": 1800 * time.Millisecond,
	} {
		c := parse(t, path, `{"mcpServers": {"s": {"command": "x", "timeout": 1800, "autoApprove": []}}}`)
		same(t, want, c.Servers[0].CallTimeout)
		same(t, nil, c.Warnings)
	}
}

func TestANullInEnvRemovesAnInheritedVariable(t *testing.T) {
	for _, key := range []string{"mcpServers", "servers"} {
		c := parse(t, "a.json", `{"`+key+`": {"s": {"command": "x", "env": {"AWS_PROFILE": null}}}}`)
		same(t, []string{"AWS_PROFILE"}, c.Servers[0].UnsetEnv)
	}
}

func TestAListOfToolsThatOnlyDescribesThem(t *testing.T) {
	entry := func(tools string) *config.Config {
		return parse(t, "a.json", `{"mcpServers": {"s": {"command": "x", "tools": `+tools+`}}}`)
	}
	c := entry(`[{"name": "echo", "description": "Repeats.", "inputSchema": {"type": "object"}}, {"toolName": "add"}]`)
	same(t, nil, failed(c))
	same(t, nil, c.Servers[0].Tools.Include)
	wantError(t, config.Problems(c.Warnings), "tools only describes tools")

	for _, filter := range []string{`["echo"]`, `[]`, `[{"name": "echo", "enabled": "no"}]`, `[{"name": "echo", "hidden": true}]`} {
		wantError(t, entry(filter).Servers[0].Err, "looks like a filter")
	}
}

func TestAmazonQOffersOnlyTheToolsThatItLists(t *testing.T) {
	for tools, want := range map[string][]config.Pattern{
		`["@s/echo"]`:                 patterns(t, "echo"),
		`["@s/echo", "@s/get_*"]`:     patterns(t, "echo", "get_*"),
		`["@s/echo", "@s"]`:           nil,
		`["@s/*"]`:                    nil,
		`["*"]`:                       nil,
		`["@s2", "@s2/echo"]`:         patterns(t),
		`["fs_read"]`:                 patterns(t),
		`[], "allowedTools": []`:      patterns(t),
		`[{"name": "in a manifest"}]`: nil,
	} {
		c := parse(t, "a.json", `{"mcpServers": {"s": {"command": "x"}}, "tools": `+tools+`}`)
		same(t, want, c.Servers[0].Tools.Include)
	}
	c := parse(t, "a.json", `{"mcpServers": {"s": {"command": "x", "includeTools": ["a", "b"]}}, "tools": ["@s/b", "@s/c"]}`)
	same(t, patterns(t, "b"), c.Servers[0].Tools.Include)
}
