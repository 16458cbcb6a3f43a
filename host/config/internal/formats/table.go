package formats

import (
	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/config/internal/ref"
)

type words = []string

// table lists every format. The rows are tried in order: first by place, and then by shape.
func table() []format {
	json, jsonOrYAML := words{".json"}, words{".json", ".yaml"}
	common, vscode := commonEntry(), vscodeEntry()
	callsIn := func(unit timeUnit) []timeoutKey { return []timeoutKey{{path: "timeout", unit: unit, calls: true}} }
	claudeRedirects := map[string]string{"callbackPort": "http://localhost:%d/callback"}
	const opencodeRedirect = "http://127.0.0.1:%d/mcp/oauth/callback"

	return []format{{
		// Fisk AI
		extensions: jsonOrYAML, shape: isFisk,
		read: readFisk,
	}, {
		// Hermes Agent
		extensions: jsonOrYAML, shape: hasServers,
		servers: words{"mcp_servers"},
		entry:   entryForm{references: hermesReferences},
		server:  hermesServer, settings: hermesSettings,
	}, {
		// Codex
		extensions: words{".toml"}, shape: hasServers,
		servers: words{"mcp_servers"},
		server:  codexServer, settings: warnWhereCodexWouldAsk,
	}, {
		// Continue
		extensions: jsonOrYAML, shape: hasListOfServers, folder: ".continue",
		variablesFiles: words{".continue/.env", ".env"},
		servers:        words{"mcpServers"}, listed: true, definedElsewhere: hasKey("uses"),
		entry: entryForm{
			references: func(*reader) ref.Syntax { return ref.Continue() },
			command:    words{"command"}, args: words{"args"}, env: words{"env"}, cwd: words{"cwd"}, minimalEnv: true,
			url: words{"url"}, headers: words{"headers"}, bearerToken: words{"apiKey"},
			verifyTLS: words{"verifySsl"}, caFile: words{"caBundlePath"},
			certFile: words{"cert"}, keyFile: words{"key"},
			nested:  words{"requestOptions", "clientCertificate"},
			ignored: words{"name", "serverName", "faviconUrl", "timeout"},
			refused: map[string]string{"passphrase": "a key with a password is not supported; give a decrypted key"},
		},
		timeouts: []timeoutKey{{path: "connectionTimeout", unit: inMilliseconds, calls: true, connecting: true}},
		noEffect: words{"requestOptions"},
	}, {
		// Roo, and Kilo's extension, which derives from it
		extensions: json, places: words{".roo/mcp.json", ".kilocode/mcp.json", "settings/mcp_settings.json"},
		servers: words{"mcpServers"},
		entry:   common, timeouts: callsIn(inSecondsToAnHour), settings: commonSettings,
	}, {
		// Cline
		extensions: json, places: words{"cline_mcp_settings.json"},
		servers: words{"mcpServers"},
		entry:   common, timeouts: callsIn(inSeconds), settings: commonSettings,
	}, {
		// Gemini CLI, and Qwen Code, which derives from it
		extensions: json,
		places: words{
			".gemini/settings.json", "gemini-cli/settings.json", "GeminiCli/settings.json", "gemini-extension.json",
			".qwen/settings.json",
		},
		shape:   isGemini,
		servers: words{"mcpServers"}, valueReferences: geminiReferences,
		entry: common, timeouts: callsIn(inEitherUnit), settings: commonSettings,
	}, {
		// Kiro, with powers
		extensions: json, shape: hasPath("powers/mcpServers"),
		servers: words{"mcpServers", "powers/mcpServers"}, allDefinedIn: "mcpServers",
		definedElsewhere: hasOnly("disabled", "autoApprove", "disabledTools", "env", "headers"),
		entry:            common, timeouts: callsIn(inEitherUnit), settings: commonSettings,
	}, {
		// Claude, Cursor, Amazon Q and the rest
		extensions: jsonOrYAML, shape: hasServersOrProjects,
		servers: words{"mcpServers"}, redirects: claudeRedirects,
		entry: common, timeouts: callsIn(inEitherUnit), settings: commonSettings,
	}, {
		// VS Code's mcp.json
		extensions: json, shape: hasServersAndNoEntry,
		servers: words{"servers"},
		entry:   vscode, timeouts: callsIn(inEitherUnit),
	}, {
		// opencode, and Kilo's command, which derives from it
		extensions: json,
		places:     words{"opencode.json", "opencode.jsonc", "opencode/config.json", "kilo.json", "kilo.jsonc"},
		shape:      isOpencode, folder: ".opencode",
		servers: words{"mcp", "mcp/servers"}, notServers: words{"servers", "timeout"},
		definedElsewhere: hasOnly("enabled"),
		entry: entryForm{
			references: opencodeReferences,
			command:    words{"command"}, args: words{"args"}, env: words{"environment", "env"}, cwd: words{"cwd"},
			url: words{"url"}, headers: words{"headers"},
			oauth: words{"oauth"}, clientRedirect: "http://127.0.0.1:19876/mcp/oauth/callback",
			nested: words{"timeout"}, ignored: words{"codemode"},
		},
		timeouts: []timeoutKey{
			{path: "timeout", unit: inMilliseconds, calls: true, connecting: true},
			{path: "execution", unit: inMilliseconds, calls: true},
			{path: "startup", unit: inMilliseconds, connecting: true},
			{path: "catalog", unit: inMilliseconds, connecting: true},
		},
		defaultTimeouts: []timeoutKey{
			{path: "experimental/mcp_timeout", unit: inMilliseconds, calls: true},
			{path: "mcp/timeout/execution", unit: inMilliseconds, calls: true},
			{path: "mcp/timeout/startup", unit: inMilliseconds, connecting: true},
			{path: "mcp/timeout/catalog", unit: inMilliseconds, connecting: true},
		},
		redirects: map[string]string{"callbackPort": opencodeRedirect, "callback_port": opencodeRedirect},
		noEffect:  words{"permissions", "agent/build/tools", "agent/build/permission"},
		settings:  applyOpencodePermissions,
	}, {
		// OpenClaw
		extensions: json, places: words{"openclaw.json"},
		servers: words{"mcp/servers"},
		entry: entryForm{
			references: commonReferences,
			command:    words{"command"}, args: words{"args"}, env: words{"env"}, cwd: words{"cwd", "workingDirectory"},
			url: words{"url"}, headers: words{"headers"}, oauth: words{"oauth"},
			verifyTLS: words{"sslVerify", "ssl_verify"},
			certFile:  words{"clientCert", "client_cert"}, keyFile: words{"clientKey", "client_key"},
			include: words{"include"}, exclude: words{"exclude"}, globs: true,
			nested: words{"toolFilter"}, ignored: words{"supportsParallelToolCalls", "codex"},
			adjust: func(_ *reader, e *decode.Section, _ *server) { e.Get("auth").OneOf("oauth") },
		},
		timeouts: []timeoutKey{
			{path: "requestTimeoutMs", unit: inMilliseconds, calls: true},
			{path: "timeout", unit: inEitherUnit, calls: true},
			{path: "connectionTimeoutMs", unit: inMilliseconds, connecting: true},
			{path: "connectTimeout", unit: inSeconds, connecting: true},
		},
		noEffect: words{"tools/allow"}, settings: applyOpenClawDenied,
	}, {
		// VS Code's settings, and its workspace file
		extensions: json, shape: hasServers,
		servers: words{"mcp/servers", "mcp.servers", "settings/mcp/servers"},
		entry:   vscode, timeouts: callsIn(inEitherUnit),
	}, {
		// devcontainer.json
		extensions: json, shape: hasServers, folder: ".devcontainer",
		servers:         words{"customizations/vscode/mcp/servers", "customizations/vscode/settings/mcp/servers"},
		valueReferences: devContainerReferences,
		entry:           vscode, timeouts: callsIn(inEitherUnit),
	}, {
		// Amp
		extensions: json, shape: hasServers, folder: ".amp",
		servers: words{"amp.mcpServers"},
		entry:   common, timeouts: callsIn(inEitherUnit),
		noEffect: words{"amp.permissions", "amp.mcpPermissions"}, settings: applyAmpDisabled,
	}, {
		// Crush
		extensions: json, places: words{"crush.json", ".crush.json"}, shape: hasEntriesWith("command", "url"),
		servers: words{"mcp"}, definedElsewhere: hasOnly("oauth_token"),
		entry: entryForm{
			references: func(*reader) ref.Syntax { return ref.Shell() },
			command:    words{"command"}, args: words{"args"}, env: words{"env"},
			url: words{"url"}, headers: words{"headers"},
			oauth: words{"oauth"}, clientID: words{"oauth_client_id"}, clientSecret: words{"oauth_client_secret"},
			redirectPort: words{"oauth_callback_port"},
			include:      words{"enabled_tools"}, exclude: words{"disabled_tools"}, emptyIncludesAll: true,
			ignored: words{"oauth_token"},
		},
		timeouts:  []timeoutKey{{path: "timeout", unit: inSeconds, connecting: true}},
		redirects: map[string]string{"oauth_callback_port": "http://localhost:%d/callback"},
	}, {
		// Zed
		extensions: json, places: words{".zed/settings.json", "zed/settings.json", "Zed/settings.json"},
		shape: hasEntriesWith("command", "url", "settings"), folder: ".zed",
		servers: words{"context_servers"}, definedElsewhere: hasOnly("enabled", "source", "remote", "settings"),
		entry: entryForm{
			command: words{"command", "path"}, args: words{"args"}, env: words{"env"},
			url: words{"url"}, headers: words{"headers"}, oauth: words{"oauth"},
			nested: words{"command"}, ignored: words{"source", "settings", "remote"},
		},
		timeouts:        callsIn(inSeconds),
		defaultTimeouts: []timeoutKey{{path: "context_server_timeout", unit: inSeconds, calls: true}},
		noEffect:        words{"agent/profiles", "agent/tool_permissions"},
	}, {
		// Goose's config, and its recipes
		extensions: jsonOrYAML, shape: hasEntriesWith("type", "cmd", "uri"),
		servers: words{"extensions"}, listed: true,
		definedElsewhere: hasType("builtin", "platform", "frontend", "inline_python"),
		valueReferences:  gooseReferences,
		entry: entryForm{
			command: words{"cmd"}, args: words{"args"}, env: words{"envs", "env"}, cwd: words{"cwd"},
			url: words{"uri"}, headers: words{"headers"}, clientID: words{"client_id"}, scopes: words{"scopes"},
			include: words{"available_tools"}, emptyIncludesAll: true,
			ignored: words{"name", "display_name", "description", "bundled"},
			refused: map[string]string{"socket": "Mooring cannot reach a server through a Unix socket"},
			adjust:  adjustGoose,
		},
		timeouts: callsIn(inSeconds),
	}, {
		// A bare map of entries. YAML has none: an agent's other settings have commands and URLs too.
		extensions: json, shape: isBareMap,
		servers: words{wholeFile}, redirects: claudeRedirects,
		entry: common, timeouts: callsIn(inEitherUnit),
	}}
}

// commonEntry is an entry of mcpServers, in the spellings of every program that shares that form.
func commonEntry() entryForm {
	return entryForm{
		references: commonReferences,
		command:    words{"command"}, args: words{"args"}, env: words{"env"}, cwd: words{"cwd"},
		envFile: words{"envFile"},
		url:     words{"url", "httpUrl", "serverUrl"}, headers: words{"headers"},
		oauth: words{"oauth", "auth"}, scopes: words{"oauthScopes"},
		include: words{"includeTools"}, exclude: words{"excludeTools", "disabledTools"},
		nested: words{"transport"},
		ignored: words{
			"autoApprove", "alwaysAllow", "trust", "description", "name", "icon", "version", "gallery", "dev",
			"watchPaths", "metadata", "remoteConfigured", "alwaysLoad",
		},
		adjust: adjustCommon,
	}
}

func vscodeEntry() entryForm {
	form := commonEntry()
	form.adjust = adjustVSCode
	return form
}
