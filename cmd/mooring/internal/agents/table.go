package agents

import (
	"path/filepath"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
)

// All returns the table of agents.
func All() ([]Agent, error) {
	p, err := findPlaces()
	if err != nil {
		return nil, err
	}
	return []Agent{
		claudeCode(p), claudeDesktop(p), codex(p), gemini(p), opencode(p), hermes(p), cursor(p),
		vscode(p, "vscode", "VS Code", "code", "Code"),
		vscode(p, "vscode-insiders", "VS Code Insiders", "code-insiders", "Code - Insiders"),
		windsurf(p), zed(p), goose(p),
	}, nil
}

type fields = []edit.Field

var (
	in = filepath.Join

	commandField, argsField, urlField = field("command", "{command}"), field("args", "{args}"), field("url", "{url}")
)

func typed(kind string, rest ...edit.Field) fields {
	return append(fields{field("type", quote(kind))}, rest...)
}

// roomAfter returns what is left of the 64 characters that models' APIs allow in a name, after an agent's prefix.
func roomAfter(prefix string) int { return 64 - len(prefix) }

func claudeCode(p places) Agent {
	managed := onSystem("/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`)
	own := []string{"settings.json", "settings.local.json", "agents/*.md", "commands/*.md", "skills/*/SKILL.md"}
	return Agent{
		Name: "claude-code", Title: "Claude Code", program: "claude", folder: p.claudeFolder(),
		files:        []string{p.claudeFile()},
		projectFiles: []string{".mcp.json"},
		syntax:       edit.JSON{}, key: "mcpServers", projectsKey: "projects",
		dialect: dialect{
			local:  typed("stdio", commandField, argsField),
			remote: typed("http", urlField), sse: typed("sse", urlField),
			searching: fields{field("alwaysLoad", "true")},
			env:       "env", headers: "headers", reference: "${%s}", keepsUnsetReferences: true,
		},
		passes: claudeCodePasses(p.claudeFile()),
		settings: settingsFiles{
			user: map[string][]string{
				p.claudeFolder(): own,
				managed:          {"managed-settings.json", "managed-settings.d/*.json"},
			},
			project: map[string][]string{".claude": own, ".": {".mcp.json"}},
			pins:    []string{`"serverCommand"`, `"serverUrl"`},
		},
		Room: Room{ToolName: roomAfter("mcp__mooring__"), Instructions: 4096},
		asks: true,
	}
}

func claudeDesktop(p places) Agent {
	return Agent{
		Name: "claude-desktop", Title: "Claude Desktop", folder: filepath.Dir(p.claudeDesktopFile()),
		files:       []string{p.claudeDesktopFile()},
		hasNoFolder: true,
		syntax:      edit.JSON{}, key: "mcpServers",
		dialect: dialect{local: fields{commandField, argsField}, env: "env"},
		passes:  passesBasics,
		// Some of its releases end a call after a minute. A later approval would run a call that seems to have failed.
		Room: Room{Approval: 50 * time.Second},
	}
}

func codex(p places) Agent {
	return Agent{
		Name: "codex", Title: "Codex", program: "codex", folder: p.codexFolder(),
		files:        []string{in(p.codexFolder(), "config.toml")},
		projectFiles: []string{".codex/config.toml"},
		syntax:       edit.TOML{}, key: "mcp_servers",
		dialect: dialect{
			local: fields{commandField, argsField}, remote: fields{urlField},
			env: "env", cwd: "cwd", headers: "http_headers", passList: "env_vars",
			callTimeout:  timeoutKey{"tool_timeout_sec", time.Second, 5 * time.Minute},
			startTimeout: timeoutKey{"startup_timeout_sec", time.Second, 30 * time.Second},
		},
		passes: passesBasics,
		settings: settingsFiles{
			user: map[string][]string{
				p.codexFolder(): {"*.config.toml", "hooks.json"},
				"/etc/codex":    {"config.toml", "managed_config.toml", "requirements.toml"},
			},
			project:     map[string][]string{".codex": {"config.toml", "hooks.json"}},
			pins:        []string{".identity]", "identity = {"},
			areOverlays: true,
		},
		Room: Room{ToolName: roomAfter("mcp__mooring__")},
		asks: true,
	}
}

func gemini(p places) Agent {
	system := onSystem("/etc/gemini-cli", "/Library/Application Support/GeminiCli", `C:\ProgramData\gemini-cli`)
	own := []string{"settings.json", "mcp-server-enablement.json", "policies/*.toml", "agents/*.md"}
	return Agent{
		Name: "gemini", Title: "Gemini CLI", program: "gemini", folder: p.geminiFolder(),
		files:        []string{in(p.geminiFolder(), "settings.json")},
		projectFiles: []string{".gemini/settings.json"},
		syntax:       edit.JSON{}, key: "mcpServers",
		dialect: dialect{
			local:  fields{commandField, argsField},
			remote: typed("http", urlField), sse: typed("sse", urlField),
			env: "env", cwd: "cwd", headers: "headers", reference: "${%s}",
			callTimeout: timeoutKey{"timeout", time.Millisecond, 10 * time.Minute},
		},
		passes: geminiPasses,
		settings: settingsFiles{
			user:    map[string][]string{p.geminiFolder(): own, system: own},
			project: map[string][]string{".gemini": own},
		},
		Room: Room{ToolName: roomAfter("mcp_mooring_") - 1},
	}
}

func opencode(p places) Agent {
	folder := in(p.xdg, "opencode")
	own := []string{"opencode.json", "opencode.jsonc", "agent/*.md", "agents/*.md"}
	return Agent{
		Name: "opencode", Title: "opencode", program: "opencode", folder: folder,
		files:        []string{in(folder, "opencode.json"), in(folder, "opencode.jsonc"), in(folder, "config.json")},
		projectFiles: []string{"opencode.json", "opencode.jsonc"},
		syntax:       edit.JSON{}, key: "mcp",
		dialect: dialect{
			local:  typed("local", field("command", "{command_line}")),
			remote: typed("remote", urlField), sse: typed("remote", urlField),
			env: "environment", cwd: "cwd", headers: "headers", reference: "{env:%s}",
			callTimeout: timeoutKey{"timeout", time.Millisecond, time.Minute},
		},
		settings: settingsFiles{
			user:        map[string][]string{folder: own, in(p.home, ".opencode"): own},
			project:     map[string][]string{".opencode": own, ".": {"opencode.json", "opencode.jsonc"}},
			areOverlays: true,
		},
		Room: Room{ToolName: roomAfter("mooring_")},
	}
}

func hermes(p places) Agent {
	return Agent{
		Name: "hermes", Title: "Hermes Agent", program: "hermes", folder: p.hermesFolder(),
		files:  []string{in(p.hermesFolder(), "config.yaml")},
		syntax: edit.YAML{}, key: "mcp_servers",
		dialect: dialect{
			local:  fields{commandField, argsField},
			remote: fields{urlField}, sse: fields{urlField, field("transport", `"sse"`)},
			env: "env", cwd: "cwd", headers: "headers", reference: "${%s}", keepsUnsetReferences: true,
			callTimeout:  timeoutKey{"timeout", time.Second, 5 * time.Minute},
			startTimeout: timeoutKey{"connect_timeout", time.Second, time.Minute},
		},
		passes: hermesPasses,
		Room:   Room{ToolName: roomAfter("mcp__mooring__")},
		asks:   true,
	}
}

func cursor(p places) Agent {
	folder := in(p.home, ".cursor")
	return Agent{
		Name: "cursor", Title: "Cursor", program: "cursor", folder: folder,
		files:        []string{in(folder, "mcp.json")},
		projectFiles: []string{".cursor/mcp.json"},
		syntax:       edit.JSON{}, key: "mcpServers",
		dialect: dialect{
			local: typed("stdio", commandField, argsField), remote: fields{urlField}, sse: fields{urlField},
			env: "env", envFile: "envFile", headers: "headers",
			reference: "${env:%s}", workspace: "${workspaceFolder}",
		},
		passes: passesBasics,
		settings: settingsFiles{
			user:    map[string][]string{folder: {"cli-config.json", "permissions.json", "hooks.json"}},
			project: map[string][]string{".cursor": {"cli.json", "mcp.json", "hooks.json"}},
		},
		// Cursor drops a tool whose name and its entry's come to more than 60 characters.
		Room: Room{ToolName: 60 - len("mooring_")},
		asks: true,
	}
}

func vscode(p places, name, title, program, folder string) Agent {
	user := in(p.settings, folder, "User")
	return Agent{
		Name: name, Title: title, program: program, folder: user,
		files:        vscodeFiles(user),
		projectFiles: []string{".vscode/mcp.json"},
		syntax:       edit.JSON{}, key: "servers",
		dialect: dialect{
			local:  typed("stdio", commandField, argsField),
			remote: typed("http", urlField), sse: typed("sse", urlField),
			env: "env", envFile: "envFile", cwd: "cwd", headers: "headers",
			reference: "${env:%s}", workspace: "${workspaceFolder}",
		},
		settings: settingsFiles{
			user:    map[string][]string{user: {"settings.json", "prompts/*"}},
			project: map[string][]string{".vscode": {"settings.json", "mcp.json"}, ".github": {"agents/*.md"}},
		},
		Room: Room{ToolName: roomAfter("mcp_mooring_")},
		asks: true,
	}
}

func windsurf(p places) Agent {
	remote := fields{field("serverUrl", "{url}")}
	return Agent{
		Name: "windsurf", Title: "Windsurf", program: "windsurf", folder: filepath.Dir(p.windsurfFiles()[0]),
		files:  p.windsurfFiles(),
		syntax: edit.JSON{}, key: "mcpServers",
		dialect: dialect{
			local: fields{commandField, argsField}, remote: remote, sse: remote,
			env: "env", headers: "headers", reference: "${env:%s}",
		},
		passes: passesBasics,
	}
}

func zed(p places) Agent {
	folder := onSystem(in(p.xdg, "zed"), in(p.home, ".config", "zed"), in(p.settings, "Zed"))
	return Agent{
		Name: "zed", Title: "Zed", program: "zed", folder: folder,
		files:  []string{in(folder, "settings.json")},
		syntax: edit.JSON{}, key: "context_servers",
		dialect: dialect{
			local: fields{commandField, argsField}, remote: fields{urlField},
			env: "env", headers: "headers",
			callTimeout: timeoutKey{"timeout", time.Second, time.Minute},
		},
		settings: settingsFiles{project: map[string][]string{".zed": {"settings.json"}}},
	}
}

func goose(p places) Agent {
	folder := onSystem(in(p.xdg, "goose"), in(p.xdg, "goose"), in(p.settings, "Block", "goose", "config"))
	return Agent{
		Name: "goose", Title: "Goose", program: "goose", folder: folder,
		files:  []string{in(folder, "config.yaml")},
		syntax: edit.YAML{}, key: "extensions",
		dialect: dialect{
			local:  typed("stdio", field("cmd", "{command}"), argsField),
			remote: typed("streamable_http", field("uri", "{url}")),
			fresh:  fields{field("name", "{name}"), field("enabled", "true"), field("description", "{name}")},
			env:    "envs", cwd: "cwd", headers: "headers",
			callTimeout: timeoutKey{"timeout", time.Second, 5 * time.Minute},
		},
		settings: settingsFiles{user: map[string][]string{folder: {"permission.yaml"}}},
		Room:     Room{ToolName: roomAfter("mooring__")},
	}
}
