package config_test

import (
	"strings"
	"testing"

	"github.com/mooring/mooring/host/config"
)

func TestGeminiListsOfServers(t *testing.T) {
	c := parse(t, "settings.json", `{"mcp": {"allowed": ["a", "b"], "excluded": ["b"]},
		"mcpServers": {"a": {"httpUrl": "https://h", "oauth": {"enabled": false}}, "b": {"command": "x"}, "c": {"command": "x"}}}`)
	same(t, []bool{false, true, true}, []bool{c.Servers[0].Disabled, c.Servers[1].Disabled, c.Servers[2].Disabled})
	same(t, &config.Use{Plugin: "streamablehttp"}, c.Servers[0].Transport)
	same(t, nil, c.Servers[0].Auth)
}

func TestGeminisEarlierKeysMeanTheSame(t *testing.T) {
	const servers = `"mcpServers": {"a": {"command": "x"}, "b": {"command": "x"}, "c": {"command": "x"}}}`
	same(t, parse(t, "settings.json", `{"mcp": {"allowed": ["a", "b"], "excluded": ["b"]}, "tools": {"exclude": ["t"]}, `+servers).Servers,
		parse(t, "settings.json", `{"allowMCPServers": ["a", "b"], "excludeMCPServers": ["b"], "excludeTools": ["t"], `+servers).Servers)
}

func TestGeminiHidesToolsFromOutsideTheEntry(t *testing.T) {
	for exclude, want := range map[string][]string{
		`"write_file"`:           {"own", "write_file"},
		`"mcp_my_files_move"`:    {"own", "move"},
		`"mcp_my_files_*"`:       {"own", "*"},
		`"mcp_*"`:                {"own", "*"},
		`"*"`:                    {"own", "*"},
		`"mcp_other_*", "sh(x)"`: {"own"},
	} {
		c := parse(t, "settings.json", `{"tools": {"exclude": [`+exclude+`], "sandbox": true},
			"mcpServers": {"my files": {"command": "x", "excludeTools": ["own"]}}}`)
		same(t, patterns(t, want...), c.Servers[0].Tools.Exclude)
		same(t, nil, c.Warnings)
	}
}

func TestGeminiExclusionsAreBounded(t *testing.T) {
	_, err := config.Parse("settings.json", []byte(`{"tools": {"exclude": [`+strings.Repeat(`"x",`, 50_001)+`]},
		"mcpServers": {"a": {"command": "x"}, "b": {"command": "x"}}}`))
	wantError(t, err, "limit of 100000")
}

func TestGeminiEntries(t *testing.T) {
	c := parse(t, "settings.json", `{"tools": {"core": ["read_file"]}, "mcpServers": {
		"a": {"command": "x", "includeTools": ["search(query)"], "env": {"KEY": "$MY_KEY", "PW": "$ecret", "OK": "${OK}"}},
		"b": {"url": "https://h", "authProviderType": "dynamic_discovery", "headers": {"Authorization": "Bearer $TOKEN"}}}}`)
	same(t, nil, failed(c))
	same(t, patterns(t, "search"), c.Servers[0].Tools.Include)
	same(t, []string{"MY_KEY"}, c.Servers[0].Env["KEY"].Variables())
	same(t, []string{"TOKEN"}, c.Servers[1].Headers["Authorization"].Variables())
	same(t, `settings.json:1: core has no effect in Mooring`, config.Problems(c.Warnings).Error())
}

func TestABareNameIsTextInAFileThatIsNotGeminis(t *testing.T) {
	c := parse(t, "settings.json", `{"mcpServers": {
		"a": {"command": "x", "env": {"KEY": "$MY_KEY", "PW": "$ecret", "OK": "${OK}"}},
		"b": {"url": "https://h", "headers": {"Authorization": "Bearer $TOKEN"}}}}`)
	same(t, config.Text("$MY_KEY"), c.Servers[0].Env["KEY"])
	same(t, `settings.json:2: server "a": "KEY" in env holds $NAME, which is plain text here; write ${NAME} for a variable
settings.json:3: server "b": "Authorization" in headers holds $NAME, which is plain text here; write ${NAME} for a variable`,
		config.Problems(c.Warnings).Error())
}

// The values are those that Gemini CLI 0.72 gives a server.
func TestGeminiExpandsBareNames(t *testing.T) {
	s := parse(t, ".gemini/settings.json", `{"mcpServers": {"s": {"command": "x",
		"args": ["$DIR/data", "$UNSET/x", "${UNSET:-d}"],
		"env": {"A": "pre-$V", "B": "a$UNSET-b", "C": "pa\\$word"}}}}`).Servers[0]
	var got []string
	for _, v := range append(s.Args, s.Env["A"], s.Env["B"], s.Env["C"]) {
		text, err := v.Resolve(resolver("DIR", "/d", "V", "v"))
		same(t, nil, err)
		got = append(got, text)
	}
	same(t, []string{"/d/data", "$UNSET/x", "d", "pre-v", "a-b", "pa$word"}, got)
}

func TestGeminisOAuthEndpointsAreKept(t *testing.T) {
	gemini := parse(t, "/project/.gemini/settings.json", `{"mcpServers": {"a": {"httpUrl": "https://h", "oauth": {"enabled": true,
		"clientId": "me", "authorizationUrl": "https://id.example.com/auth", "tokenUrl": "https://id.example.com/token"}}}}`)
	same(t, nil, failed(gemini))
	settings, err := gemini.Servers[0].Auth.ResolveSettings(gemini.Resolver(nil))
	same(t, nil, err)
	const want = `{"authorization_endpoint":"https://id.example.com/auth","client_id":"me","token_endpoint":"https://id.example.com/token"}`
	same(t, want, string(settings))
}
