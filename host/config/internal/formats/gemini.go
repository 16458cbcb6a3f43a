package formats

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/config/internal/pattern"
	"github.com/mooring/mooring/host/config/internal/ref"
	"github.com/mooring/mooring/host/config/internal/tree"
	"github.com/mooring/mooring/internal/text/lazyregexp"
)

// isGemini knows a copy of Gemini's settings by the keys that no other program has.
func isGemini(root, servers *tree.Node) bool {
	ownPaths := strings.Fields(`selectedAuthType contextFileName security/auth context/fileName tools/core`)
	return servers != nil && (strings.Contains(root.TextOf("$schema"), "gemini-cli") ||
		slices.ContainsFunc(ownPaths, func(path string) bool { return nodeAt(root, path) != nil }) ||
		slices.ContainsFunc(servers.Children(), hasKey("authProviderType")))
}

// geminiReferences adds $NAME. Gemini leaves an unset $NAME as it is written, except in env and headers.
func geminiReferences(_ *reader, e *decode.Section, role valueRole) ref.Syntax {
	return e.Syntax.WithBareNames(role != roleEnv && role != roleHeaders)
}

// applyGeminiSettings applies what Gemini's file hides outside the entries.
func applyGeminiSettings(r *reader, file *decode.Section) {
	servers, mcp := r.servers, file.Get("mcp")
	// Its first releases had these keys at the top level.
	disableExcluded(servers, file.Get("allowMCPServers"), file.Get("excludeMCPServers"))
	excludeEverywhere(servers, file.Get("excludeTools"))
	if mcp.Is(tree.Map) {
		b := mcp.Section()
		disableExcluded(servers, b.Get("allowed"), b.Get("excluded"))
	}
	applyGeminiEnablement(r, file)
	if tools := file.Get("tools"); tools.Is(tree.Map) {
		b := tools.Section()
		excludeEverywhere(servers, b.Get("exclude"))
		warnOfNoEffect(b, "core", "confirmationRequired")
	}
}

// applyGeminiEnablement applies the file in which gemini mcp disable records its servers, under their names in lower
// case. Gemini starts no server while that file cannot be read.
func applyGeminiEnablement(r *reader, file *decode.Section) {
	path := filepath.Join(filepath.Dir(r.path), "mcp-server-enablement.json")
	if !isAt(r.path, ".gemini/settings.json") || !r.file.UserLevel || !isRegularFile(path) {
		return
	}
	var states map[string]struct{ Enabled *bool }
	content, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(content, &states) != nil {
		file.Fail("%s cannot be read, so it is not known which servers are switched off; mend or remove it", path)
		return
	}
	for i, s := range r.servers {
		enabled := states[strings.ToLower(strings.TrimSpace(s.name))].Enabled
		r.servers[i].disabled = s.disabled || enabled != nil && !*enabled
	}
}

// disableExcluded applies two lists of servers. An empty allow allows all.
func disableExcluded(servers []server, allow, exclude decode.Field) {
	set := func(f decode.Field) map[string]bool {
		names := map[string]bool{}
		for _, name := range decode.ListOf(f, decode.Field.Text) {
			names[name] = true
		}
		return names
	}
	allowed, excluded := set(allow), set(exclude)
	for i, s := range servers {
		servers[i].disabled = s.disabled || excluded[s.name] || len(allowed) > 0 && !allowed[s.name]
	}
}

// excludeEverywhere applies tools.exclude, which names a tool of any server, or
// of one as mcp_SERVER_TOOL. A * can stand for TOOL, or for SERVER_TOOL.
func excludeEverywhere(servers []server, exclude decode.Field) {
	names := decode.ListOf(exclude, decode.Field.Text)
	if len(names) == 0 {
		return
	}
	if len(names)*len(servers) > maxRulePairs {
		exclude.Fail("its names times the file's servers come to more than the limit of %d", maxRulePairs)
		return
	}
	every, _ := pattern.Parse("*")
	replaced := regexp.MustCompile(`[^\w.:-]`)
	for i, s := range servers {
		prefix := "mcp_" + strings.TrimPrefix(replaced.ReplaceAllString(s.name, "_")+"_", "mcp_")
		tools := &servers[i].tools
		for _, name := range names {
			switch tool := strings.TrimPrefix(name, prefix); {
			case tool == "*", name == "mcp_*", name == "mcp_"+s.name+"_*":
				tools.exclude = append(tools.exclude, every)
			case tool != "" && !replaced.MatchString(tool):
				named, _ := pattern.Parse(tool) // A plain name always parses.
				tools.exclude = append(tools.exclude, named)
			}
		}
	}
}

// includedName reads a name that may be followed by arguments, which
// Gemini does not look at.
func includedName(f decode.Field) pattern.Pattern {
	return f.Pattern(func(text string) (pattern.Pattern, error) {
		name, _, _ := strings.Cut(text, "(")
		return pattern.Exact(name)
	})
}

var bareVariable = lazyregexp.New(`\$[A-Z_][A-Z0-9_]*\b`)

// warnOfBareVariables points out a $NAME in a file that is not known to be Gemini's.
// The warning quotes none of it, since it could be a password.
func warnOfBareVariables(e *decode.Section, s *server) {
	const advice = "holds $NAME, which is plain text here; write ${NAME} for a variable"
	holdsOne := func(v ref.Value) bool {
		text, _ := v.Literal()
		return bareVariable().MatchString(text)
	}
	warnOfEach := func(key string, values map[string]ref.Value) {
		for _, name := range sortedKeys(values) {
			if holdsOne(values[name]) {
				e.Report.Warn(e.PosOf(key), "%.60q in %s %s", name, key, advice)
			}
		}
	}
	warnOfEach("env", s.env)
	warnOfEach("headers", s.headers)
	// An argument with a space in it may be a script, whose shell expands it.
	isSuspect := func(arg ref.Value) bool { return holdsOne(arg) && !strings.Contains(arg.String(), " ") }
	if slices.ContainsFunc(s.args, isSuspect) {
		e.Report.Warn(e.PosOf("args"), "args %s", advice)
	}
}
