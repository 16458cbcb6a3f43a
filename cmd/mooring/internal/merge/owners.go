package merge

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mooring/mooring/internal/text/lazyregexp"
)

// An owner is what is known of how the program that owns a file treats its servers.
type owner struct {
	// givesWholeEnvironment means that it starts its servers with all of its own variables.
	givesWholeEnvironment bool
	// startLimit is how long it waits for a server whose entry sets no limit.
	startLimit time.Duration
	// samples means that it lets servers ask its model, with no limits of the kind that Mooring has.
	samples bool
}

// longestStartLimit is Gemini CLI's. It also stands for a limit that is not known.
const longestStartLimit = 10 * time.Minute

// ownerOf knows an owner by the source's agent, or else by the usual names of the owner's files.
func ownerOf(src Source) owner {
	path := src.Config.Path
	is := func(agent string, places ...string) bool {
		return strings.HasPrefix(src.Agent, agent) || slices.ContainsFunc(places, func(place string) bool {
			return strings.HasSuffix(filepath.ToSlash(path), "/"+place)
		})
	}
	switch {
	case is("claude-code", ".claude.json", ".claude/.config.json", ".mcp.json"):
		return claudeCode(cmp.Or(src.Folder, filepath.Dir(path)))
	case is("codex", "config.toml"):
		return owner{startLimit: 30 * time.Second}
	case is("hermes", ".hermes/config.yaml"):
		return owner{startLimit: time.Minute}
	case is("opencode", "opencode.json", "opencode.jsonc", "opencode/config.json"):
		return owner{givesWholeEnvironment: true, startLimit: 30 * time.Second}
	case is("vscode", ".vscode/mcp.json", "User/mcp.json"),
		is("goose", "goose/config.yaml", "goose/config/config.yaml"):
		return owner{givesWholeEnvironment: true, startLimit: longestStartLimit, samples: true}
	case is("zed", ".zed/settings.json", "zed/settings.json", "Zed/settings.json"):
		return owner{givesWholeEnvironment: true, startLimit: longestStartLimit}
	}
	return owner{startLimit: longestStartLimit}
}

var claudeStartLimit = lazyregexp.New(`"MCP_TIMEOUT"\s*:\s*"?(\d+)`)

// claudeCode reads the environment, the user's settings and those of a project. If any of them mentions a switch with
// which Claude Code keeps variables from its servers, the switch counts as on, which errs towards passing less.
func claudeCode(project string) owner {
	home, _ := os.UserHomeDir()
	settings := readAll(
		filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "settings.json"),
		filepath.Join(project, ".claude", "settings.json"),
		filepath.Join(project, ".claude", "settings.local.json"),
	)
	switches := []string{"CLAUDE_CODE_MCP_ALLOWLIST_ENV", "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"}
	withholds := slices.ContainsFunc(switches, func(name string) bool {
		return isSet(name) || bytes.Contains(settings, []byte(name))
	})
	o := owner{givesWholeEnvironment: !withholds, startLimit: 30 * time.Second}
	milliseconds := []string{os.Getenv("MCP_TIMEOUT")}
	for _, match := range claudeStartLimit().FindAllSubmatch(settings, -1) {
		milliseconds = append(milliseconds, string(match[1]))
	}
	for _, text := range milliseconds {
		limit, _ := time.ParseDuration(text + "ms") // Claude Code also ignores what is not a number.
		o.startLimit = max(o.startLimit, limit)
	}
	return o
}

var (
	opencodeAgents = lazyregexp.New(`"(agents?|mode)"\s*:\s*\{`)
	opencodeRules  = lazyregexp.New(`"(agents?|mode|tools|permissions?)"\s*:`)
)

// mayLiftFilters reports whether a tool that the source hides may be in use all the same. In opencode, a top-level rule
// gives way to an agent in that file or in a folder beside it, and to a rule in the files that are merged with it.
func mayLiftFilters(src Source) bool {
	if src.Agent != "opencode" {
		return false
	} else if len(src.Config.Warnings) > 0 { // The reader warns of a rule that it cannot follow exactly.
		return true
	}
	path := src.Config.Path
	dir := filepath.Dir(path)
	for _, name := range []string{"agent", "agents", "mode", "modes"} {
		if defined, _ := os.ReadDir(filepath.Join(dir, name)); len(defined) > 0 {
			return true
		}
	}
	for _, name := range []string{"config.json", "opencode.json", "opencode.jsonc"} {
		if name != filepath.Base(path) && opencodeRules().Match(readAll(filepath.Join(dir, name))) {
			return true
		}
	}
	return opencodeAgents().Match(readAll(path))
}

// readAll returns the content of those files that can be read. Their owner could not read the others either.
func readAll(paths ...string) (all []byte) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			content, _ := os.ReadFile(path)
			all = append(all, content...)
		}
	}
	return all
}
