package formats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/config/internal/pattern"
	"github.com/mooring/mooring/host/config/internal/ref"
	"github.com/mooring/mooring/host/config/internal/tree"
)

// warnWhereCodexWouldAsk points out servers with no approval mode. Codex takes that
// as auto, unless it is told never to ask and has no sandbox. Mooring takes it as never.
func warnWhereCodexWouldAsk(r *reader, file *decode.Section) {
	profile := file.Node.Get("profiles").Get(file.Node.TextOf("profile"))
	setting := func(key string) string { return cmp.Or(profile.TextOf(key), file.Node.TextOf(key)) }
	if setting("approval_policy") == "never" && setting("sandbox_mode") == "danger-full-access" {
		return
	}
	hasMode := map[string]bool{}
	for _, f := range file.Node.Get("mcp_servers").Fields {
		hasMode[f.Key] = f.Value.HasAny("default_tools_approval_mode")
	}
	r.file.Advise = func(usable []string) []decode.Problem {
		var unasked []string
		for _, name := range usable {
			if !hasMode[name] {
				unasked = append(unasked, fmt.Sprintf("%.60q", name))
			}
		}
		if unasked == nil {
			return nil
		}
		const message = `Codex would ask for approval of some calls to %.500s, and Mooring never does; ` +
			`set default_tools_approval_mode to "auto" to be asked, or to "approve" not to be`
		return []decode.Problem{decode.NewProblem(file.PosOf("mcp_servers"), "", message, strings.Join(unasked, ", "))}
	}
}

func codexServer(r *reader, e *decode.Section) server {
	s := server{
		disabled: !e.Get("enabled").Bool(true),
		optional: !e.Get("required").Bool(false),

		command: e.Get("command").Value(),
		args:    readArgs(e.Get("args")),
		env:     readValueMap(e.Get("env")),
		cwd:     e.Get("cwd").Value(),
		passEnv: decode.ListOf(e.Get("env_vars").OrList(), codexPassedVariable),

		url:     e.Get("url").Value(),
		headers: codexHeaders(e),

		transport:      readTransport(e.Get("type")),
		connectTimeout: cmp.Or(e.Get("startup_timeout_sec").Seconds(), e.Get("startup_timeout_ms").Milliseconds()),
		callTimeout:    e.Get("tool_timeout_sec").Seconds(),

		tools: tools{
			include:         decode.AllowList(e.Get("enabled_tools").OrList(), exactName),
			exclude:         decode.ListOf(e.Get("disabled_tools").OrList(), exactName),
			keepUndescribed: true,
		},
		approval: codexApproval(e.Get("default_tools_approval_mode"), approveNever),
	}
	s.tools.approve = codexApprovedTools(e.Get("tools"), s.approval)
	if isOmittedEverywhere(e.Get("omit_tools_from")) {
		s.tools.include = []pattern.Pattern{}
	}
	kind := e.Get("auth")
	if kind.IsSet() && kind.Text() != "oauth" {
		kind.Fail(`expected "oauth"; the other kinds use Codex's own login, which Mooring does not have`)
	}
	auth := r.readOAuthSection(e.Get("oauth").Section())
	auth.setScopes(e.Get("scopes"))
	auth.setValue("resource", e.Get("oauth_resource"))
	if s.needsLogin() {
		s.auth = auth
	}
	if at := e.Get("environment_id", "experimental_environment"); at.IsSet() && at.Text() != "local" {
		at.Fail("the server is meant to run elsewhere, and Mooring would run it on this machine")
	}
	e.Ignore("name", "supports_parallel_tool_calls", "startup_readiness", "tool_input_schema_max_bytes")
	tolerateUnknown(e)
	s.dropOtherKind(e)
	return s
}

// isOmittedEverywhere reports whether omit_tools_from leaves Codex no way to show a server's tools to the model.
func isOmittedEverywhere(f decode.Field) bool {
	omitted := decode.ListOf(f.OrList(), decode.Field.Text)
	isLeft := func(way string) bool { return !slices.Contains(omitted, way) }
	return !slices.ContainsFunc([]string{"direct", "deferred", "code_mode"}, isLeft)
}

// codexPassedVariable reads a name, or { name = ..., source = "local" }.
func codexPassedVariable(f decode.Field) string {
	if !f.Is(tree.Map) {
		return f.Text()
	}
	b := f.Section()
	defer b.RejectUnknown()
	b.Get("source").OneOf("local")
	return b.Get("name").Text()
}

func codexHeaders(e *decode.Section) map[string]ref.Value {
	headers := readValueMap(e.Get("http_headers"))
	// A header from a variable replaces a fixed one, in any letter case.
	fixed := map[string]string{}
	for _, name := range sortedKeys(headers) {
		fixed[strings.ToLower(name)] = name
	}
	set := func(name, prefix string, variable decode.Field) {
		if headers == nil {
			headers = map[string]ref.Value{}
		}
		delete(headers, fixed[strings.ToLower(name)])
		headers[name] = readVariable(variable).WithPrefix(ref.Part{Text: prefix})
	}
	for _, f := range e.Get("env_http_headers").Entries() {
		set(f.Key, "", f)
	}
	if f := e.Get("bearer_token_env_var"); f.IsSet() {
		set("Authorization", "Bearer ", f)
	}
	return headers
}

func codexApproval(f decode.Field, otherwise approval) approval {
	if !f.IsSet() {
		return otherwise
	}
	switch f.OneOf("prompt", "writes", "auto", "approve") {
	case "prompt":
		return approveAlways
	case "approve":
		return approveNever
	}
	return approveWrites // auto goes by a tool's hints too
}

// codexApprovedTools returns the tools whose own mode is stricter than their
// server's. A tool cannot be exempted, so a laxer mode draws a warning.
func codexApprovedTools(tools decode.Field, serverMode approval) []pattern.Pattern {
	var approve []pattern.Pattern
	for _, tool := range tools.Entries() {
		b := tool.Section()
		switch mode := codexApproval(b.Get("approval_mode"), serverMode); {
		case mode > serverMode:
			p, err := pattern.Exact(tool.Key)
			if err != nil {
				tool.Fail("%v", err)
			}
			approve = append(approve, p)
		case mode < serverMode:
			tool.Warn("%s keeps the server's stricter approval mode", tool.Name)
		}
		if enabled := b.Get("enabled"); !enabled.Bool(true) {
			enabled.Fail("list %s in disabled_tools instead", tool.Name)
		}
		b.Ignore("output_token_limit") // Codex cuts a result by itself.
		tolerateUnknown(b)
	}
	return approve
}
