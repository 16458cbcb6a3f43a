package formats

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/config/internal/paths"
	"github.com/mooring/mooring/host/config/internal/pattern"
	"github.com/mooring/mooring/host/config/internal/ref"
	"github.com/mooring/mooring/host/config/internal/tree"
)

// A server is an entry during its translation. Later parts of a file can still revise
// its fields, as a list of denied tools does, so they become keys only at the end.
type server struct {
	name string
	// source is the entry in the original file.
	source    *decode.Section
	errors    []decode.Problem
	duplicate *decode.Problem

	disabled, optional bool

	command, cwd      ref.Value
	args              []ref.Value
	env               map[string]ref.Value
	envFile           string
	scrubbedEnv       bool
	passEnv, unsetEnv []string

	url     ref.Value
	headers map[string]ref.Value
	// inlined has the variables, by name, whose text may have been filled into url and headers.
	inlined map[string]string
	tls     tlsFiles
	auth    *oauth

	transport                   *transport
	connectTimeout, callTimeout time.Duration
	tools                       tools
	approval                    approval

	// rest has the keys that only one format sets, and that nothing revises.
	rest block
}

type tlsFiles struct {
	caFile, certFile, keyFile ref.Value
	insecure                  bool
}

// A transport is one that the entry asks for by name.
type transport struct {
	plugin string
	at     decode.Pos
}

type tools struct {
	// include keeps every tool if it is nil, and none if it is empty.
	include, exclude, approve []pattern.Pattern
	keepUndescribed           bool
	// rest has the keys that only one format sets, and that nothing revises.
	rest block
}

// An approval says which calls need a person's consent. A greater one is stricter.
type approval int

const (
	approveNever approval = iota
	approveWrites
	approveAlways
)

func (a approval) String() string { return [...]string{"never", "writes", "always"}[a] }

// entry returns the server in Mooring's keys.
func (s *server) entry() Entry {
	keys := s.rest
	keys.boolean("enabled", !s.disabled)
	keys.boolean("required", !s.optional)
	s.addChildKeys(&keys)
	s.addEndpointKeys(&keys)
	if s.transport != nil {
		keys.use("transport", s.transport.plugin, s.transport.at, block{})
	}
	keys.duration("connect_timeout", s.connectTimeout)
	keys.duration("call_timeout", s.callTimeout)
	keys.nest("tools", s.tools.keys())
	keys.text("approval", s.approval.String())
	return Entry{
		Name:      s.name,
		Keys:      keys.node(s.source.At.InFile()),
		PosOf:     s.source.PosOf,
		Errors:    s.errors,
		Duplicate: s.duplicate,
	}
}

func (s *server) addChildKeys(keys *block) {
	keys.value("command", s.command)
	keys.set("args", listNode(s.args, valueNode))
	keys.value("cwd", s.cwd)
	keys.set("env", mapNode(s.env, valueNode))
	keys.text("env_file", s.envFile)
	if s.scrubbedEnv {
		keys.text("inherit_env", "scrubbed")
	}
	keys.set("pass_env", listNode(s.passEnv, textNode))
	keys.set("unset_env", listNode(s.unsetEnv, textNode))
}

func (s *server) addEndpointKeys(keys *block) {
	withInlined := func(v ref.Value) *tree.Node { return &tree.Node{Kind: tree.Template, Parts: v, Inlined: s.inlined} }
	keys.set("url", withInlined(s.url))
	keys.set("headers", mapNode(s.headers, withInlined))
	keys.nest("tls", s.tls.keys())
	if s.auth != nil {
		keys.use("auth", "oauth", s.auth.at, s.auth.keys())
	}
}

func (t tlsFiles) keys() (keys block) {
	keys.value("ca_file", t.caFile)
	keys.value("cert_file", t.certFile)
	keys.value("key_file", t.keyFile)
	if t.insecure {
		keys.boolean("insecure", true)
	}
	return keys
}

func (t tools) keys() block {
	keys := t.rest
	keys.set("include", listNode(t.include, patternNode))
	keys.set("exclude", listNode(t.exclude, patternNode))
	keys.set("approve", listNode(t.approve, patternNode))
	keys.boolean("require_description", !t.keepUndescribed)
	return keys
}

// transportName returns the plugin that the server is first tried with.
func (s *server) transportName() string {
	switch {
	case s.transport != nil:
		return s.transport.plugin
	case !s.command.IsZero():
		return "stdio"
	}
	return "streamablehttp"
}

// findCommandFromCwd starts the relative path of a command at the entry's cwd, as the system does for the file's owner.
func (s *server) findCommandFromCwd() {
	path, isLiteral := s.command.Literal()
	isRelative := isLiteral && path != "" && !filepath.IsAbs(path) && !paths.StartsAtHome(path)
	if !s.cwd.IsZero() && isRelative && !paths.IsBareName(s.command) {
		s.command = ref.Plain(string(filepath.Separator) + path).WithPrefix(s.cwd...)
	}
}

// needsLogin reports whether s is remote and brings no Authorization header.
func (s *server) needsLogin() bool {
	for name := range s.headers {
		if strings.EqualFold(name, "Authorization") {
			return false
		}
	}
	return !s.url.IsZero()
}

// dropOtherKind removes what a server of this kind cannot use, as the formats' owners do, and warns of it.
func (s *server) dropOtherKind(e *decode.Section) {
	warnIf := func(dropped bool, key string) {
		if dropped {
			e.Report.Warn(e.PosOf(key), "%s is ignored, since it has no meaning over %s", key, s.transportName())
		}
	}
	switch local, remote := !s.command.IsZero(), !s.url.IsZero(); {
	case local && !remote:
		warnIf(s.auth != nil, "auth")
		warnIf(len(s.headers) > 0, "headers")
		warnIf(len(s.tls.keys().fields) > 0, "tls")
		s.auth, s.headers, s.tls = nil, nil, tlsFiles{}
	case remote && !local:
		warnIf(len(s.args) > 0, "args")
		warnIf(!s.cwd.IsZero(), "cwd")
		warnIf(len(s.env) > 0, "env")
		warnIf(s.envFile != "", "env_file")
		warnIf(len(s.passEnv) > 0, "pass_env")
		warnIf(len(s.unsetEnv) > 0, "unset_env")
		s.args, s.cwd, s.env, s.passEnv, s.unsetEnv = nil, nil, nil, nil, nil
		s.envFile, s.scrubbedEnv = "", false
	}
}
