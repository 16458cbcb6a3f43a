package formats

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/config/internal/ref"
	"github.com/mooring/mooring/host/config/internal/tree"
)

// This file holds what is particular to the mcpServers form, which many programs share.

func commonReferences(r *reader) ref.Syntax {
	defaults := map[string]string{"CLAUDE_PLUGIN_ROOT": claudePluginRoot(r.path)}
	if isAt(r.path, "gemini-extension.json") {
		defaults["extensionPath"] = filepath.Dir(r.path)
	}
	workspace := r.file.Dir
	if r.file.UserLevel {
		workspace = ""
	}
	syntax := ref.JSON(workspace).WithDefaults(defaults)
	if isWindsurf := isAt(r.path, "mcp_config.json"); isWindsurf {
		return syntax.WithFiles()
	}
	return syntax
}

func commonSettings(r *reader, file *decode.Section) {
	addClaudeProject(r, file)
	applyGeminiSettings(r, file)
	applyAmazonQTools(r, file)
}

func adjustCommon(r *reader, e *decode.Section, s *server) {
	if e.Node.Get("httpUrl") != nil && s.transport == nil {
		s.transport = &transport{plugin: "streamablehttp", at: e.PosOf("httpUrl")}
	}
	e.Get("authProviderType").OneOf("dynamic_discovery") // Gemini's others use Google's credentials.
	completeAmazonQRedirect(e, s.auth)
	ignoreToolsThatFilterNothing(e)
	countSecondsAsRooDoes(r.path, e, s)
	if r.format.valueReferences == nil {
		warnOfBareVariables(e, s)
	}
}

// ignoreToolsThatFilterNothing takes Copilot's ["*"], and a list that only describes the tools.
func ignoreToolsThatFilterNothing(e *decode.Section) {
	tools := e.Node.Get("tools")
	switch {
	case tools == nil || len(tools.Items) == 0:
	case len(tools.Items) == 1 && tools.Items[0].Text == "*":
		e.Ignore("tools")
	case !slices.ContainsFunc(tools.Items, mayRestrict):
		e.Ignore("tools")
		const message = "tools only describes tools, and is ignored; to filter them, use includeTools"
		e.Report.Warn(e.PosOf("tools"), message)
	}
}

// mayRestrict reports whether an item of a list of tools could be more than a description.
func mayRestrict(tool *tree.Node) bool {
	return tool.Kind != tree.Map || slices.ContainsFunc(tool.Fields, func(f tree.Field) bool {
		return f.Value.Kind == tree.Bool || f.Key == "enabled" || guardKind(strings.TrimPrefix(f.Key, "tool")) != ""
	})
}

// countSecondsAsRooDoes is for an entry of Roo's or Cline's in a file whose place does not tell its owner. In such
// an entry, a timeout of 1000 to 3600 counts seconds.
// Kiro and Amazon Q have some of the same keys, and count milliseconds.
func countSecondsAsRooDoes(path string, e *decode.Section, s *server) {
	seconds, _ := time.ParseDuration(e.Node.TextOf("timeout") + "s")
	hasTheirKeys := e.Node.HasAny("alwaysAllow", "autoApprove", "disabled", "disabledTools", "watchPaths")
	path = filepath.ToSlash(path)
	countsMilliseconds := strings.Contains(path, "/.kiro/") || strings.Contains(path, "amazonq/")
	if hasTheirKeys && !countsMilliseconds && s.callTimeout < seconds && seconds <= time.Hour {
		s.callTimeout = seconds
	}
}
