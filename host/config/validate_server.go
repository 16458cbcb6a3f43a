package config

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/mooring/mooring/host/config/internal/ascii"
	"github.com/mooring/mooring/host/config/internal/ref"
)

func revisions() []string {
	return []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"}
}

// faults checks one entry on its own.
func (s *Server) faults() faults {
	keys := s.keys()
	return slices.Concat(s.nameFaults(), s.kindFaults(keys), s.personalFaults(), keys.faults())
}

func (s *Server) nameFaults() (fs faults) {
	if strings.TrimSpace(s.Name) == "" {
		fs.addFor("name", "a server needs a name")
	}
	if strings.ContainsFunc(s.Name+s.Alias, unicode.IsControl) {
		fs.addFor("name", "a name or alias cannot have control characters")
	}
	return fs
}

// kindFaults checks that the entry is either a child process or an endpoint.
func (s *Server) kindFaults(keys table) (fs faults) {
	local, remote := !s.Command.IsZero(), !s.URL.IsZero()
	transport := s.TransportName()
	switch {
	case local && remote:
		fs.addFor("url", "has both command and url; keep command to start a program, or url to reach one")
	case transport == "stdio" && !local:
		fs.addFor("transport", "the stdio transport needs a command")
	case isHTTP(transport) && !remote:
		fs.addFor("transport", "the %s transport needs a url", transport)
	case s.IsInProcess():
		for _, key := range append(keys.namesInUse(aCommand), keys.namesInUse(aURL)...) {
			fs.addFor(key, "%s has no meaning for a server in the program's own process; remove it", key)
		}
	case !local && !remote && (s.Transport == nil || len(s.Transport.Settings) == 0):
		fs.add("has neither command nor url; add command to start a program, or url to reach one")
	case local:
		for _, key := range keys.namesInUse(aURL) {
			fs.addFor(key, "%s is for a server with a url, and this one has a command; remove it", key)
		}
	default:
		for _, key := range keys.namesInUse(aCommand) {
			fs.addFor(key, "%s is for a server with a command, and this one has none; remove it", key)
		}
	}
	return fs
}

// The checks below are those that the table of keys names.

func (s *Server) protocolFaults() faults {
	isKnown := s.Protocol == "" || slices.Contains(revisions(), s.Protocol)
	return faultIf(!isKnown, "protocol must be auto or one of %s", strings.Join(revisions(), ", "))
}

func (s *Server) transportFaults() faults { return pluginNameFaults(s.Transport) }

func (s *Server) authFaults() faults { return pluginNameFaults(s.Auth) }

func pluginNameFaults(u *Use) faults {
	if u == nil {
		return nil
	}
	return faultIf(!isPluginName(u.Plugin), badPluginName, u.Plugin)
}

func (s *Server) approvalFaults() faults {
	return faultIf(s.Approval < ApproveNever || s.Approval > ApproveAlways, "approval must be never, writes or always")
}

func (s *Server) maxCallFaults() faults {
	callTimeout := s.WithDefaults().CallTimeout
	tooShort := s.MaxCallTimeout > 0 && s.MaxCallTimeout < callTimeout
	return faultIf(tooShort, "max_call_timeout cannot be shorter than call_timeout, which is %v", callTimeout)
}

func (s *Server) tlsFaults() faults {
	keyAlone := s.TLS.CertFile.IsZero() && !s.TLS.KeyFile.IsZero()
	return faultIf(keyAlone, "a client key needs a client certificate beside it")
}

func (s *Server) renameFaults() (fs faults) {
	for _, old := range sortedKeys(s.Tools.Rename) {
		if s.Tools.Rename[old] == "" {
			fs.add("rename gives %.100q an empty name; to hide a tool, exclude it", old)
		}
	}
	return fs
}

func isHTTP(transport string) bool { return transport == "streamablehttp" || transport == "sse" }

// urlFaults checks as much of the URL as is known before its references resolve.
func (s *Server) urlFaults() (fs faults) {
	if s.URL.IsZero() || s.URL.parts[0].Kind != ref.Text {
		return nil
	}
	start, whole := s.URL.parts[0].Text, len(s.URL.parts) == 1
	scheme, _, hasScheme := strings.Cut(strings.ToLower(start), "://")
	if !whole && !hasScheme && ascii.MadeOf(start, ":") {
		return nil // A reference completes the scheme.
	}
	web := isHTTP(s.TransportName())
	switch u, err := url.Parse(start); {
	case web && (scheme == "ws" || scheme == "wss"):
		fs.add("a WebSocket url needs a transport block that names a plugin for it")
	case web && (!hasScheme || scheme != "http" && scheme != "https"):
		fs.add("url must start with https:// or http://")
	case !whole:
	case err != nil || u.Scheme == "":
		fs.add("url is not a valid URL; check its host, port and percent escapes")
	case web && u.Hostname() == "":
		fs.add("url has no host")
	}
	return fs
}

func (s *Server) headerFaults() (fs faults) {
	seen := map[string]bool{}
	for _, name := range sortedKeys(s.Headers) {
		switch folded := strings.ToLower(name); {
		case name == "" || !ascii.MadeOf(name, "!#$%&'*+-.^_`|~"):
			// The name is not quoted: the usual mistake is a whole "Name: value" line.
			fs.add("a header's name cannot be empty, or have spaces, colons or accents")
		case seen[folded]:
			fs.add("header %.100q is set twice, since case does not count", name)
		case slices.ContainsFunc(s.Headers[name].parts, breaksLine):
			fs.add("header %.100q has a line break in its value", name)
		default:
			seen[folded] = true
		}
	}
	return fs
}

func breaksLine(p ref.Part) bool { return strings.ContainsAny(p.Text+p.Default, "\r\n\x00") }

func (s *Server) envFaults() faults { return envFaults(s.Env) }

func (s *Server) passEnvFaults() faults { return passEnvFaults(s.PassEnv) }

func (s *Server) unsetEnvFaults() (fs faults) {
	for _, name := range s.UnsetEnv {
		if name == "" || strings.ContainsAny(name, "=*\x00") {
			fs.add("a variable to unset is a whole name, with no = or * in it")
		}
	}
	return fs
}

func envFaults(env map[string]Value) (fs faults) {
	for name := range env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			fs.add("a name in env cannot be empty, or have = in it")
		}
	}
	return fs
}

func passEnvFaults(globs []string) (fs faults) {
	for _, glob := range globs {
		if _, err := path.Match(glob, ""); err != nil || glob == "" || strings.Contains(glob, "=") {
			fs.add(`variables to pass on are names or globs, such as "AWS_*"`)
		}
	}
	return fs
}
