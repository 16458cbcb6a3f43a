package config

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// An allowlist is a managed layer's allow_servers. A nil one allows every server.
type allowlist struct {
	patterns []string
	pos      Pos
}

// check never quotes the address, which may hold a credential.
func (l *allowlist) check(a Address, transport *Use) error {
	if l == nil {
		return nil
	}
	allows := func(pattern string) bool {
		if a.Command != nil {
			return !isURLPattern(pattern) && matchesCommand(pattern, a.Command)
		}
		return isURLPattern(pattern) && matchesURL(pattern, a.URL)
	}
	switch {
	case transport != nil && !IsStandardPlugin(transport.Plugin):
		return fmt.Errorf("it is refused, since allow_servers (%v) cannot tell where its transport goes", l.pos)
	case !slices.ContainsFunc(l.patterns, allows):
		return fmt.Errorf("it is refused, since its URL or command line is not in allow_servers (%v)", l.pos)
	}
	return nil
}

func isURLPattern(pattern string) bool {
	first, _, _ := strings.Cut(pattern, " ")
	return strings.Contains(first, "://")
}

// matchesURL matches the scheme, the host with its port, and the path, each on its own. So no * reaches into the next.
func matchesURL(pattern, address string) bool {
	u, err := url.Parse(address)
	if err != nil || slices.Contains(strings.Split(strings.ReplaceAll(u.Path, `\`, "/"), "/"), "..") {
		return false
	}
	scheme, rest, _ := strings.Cut(pattern, "://")
	site, below, _ := strings.Cut(rest, "/")
	usualPort := map[string]string{"http": ":80", "https": ":443"}[scheme]
	wantedHost, wantedPort, _ := strings.Cut(strings.TrimSuffix(strings.ToLower(site), usualPort), ":")
	host, port := hostOf(u)
	ownPath := path.Clean("/" + u.Path)
	hasPath := matchesWildcards(path.Clean("/"+below), ownPath) || matchesWildcards("/"+below, ownPath+"/")
	return strings.EqualFold(scheme, u.Scheme) && matchesWildcards(wantedHost, host) &&
		matchesWildcards(wantedPort, port) && hasPath
}

// matchesCommand matches word by word. A * at the end of the pattern also takes any further arguments.
func matchesCommand(pattern string, command []string) bool {
	wanted := strings.Fields(pattern)
	takesMore := strings.HasSuffix(pattern, "*")
	if wanted[len(wanted)-1] == "*" {
		wanted = wanted[:len(wanted)-1]
	}
	if len(command) < len(wanted) || len(command) > len(wanted) && !takesMore {
		return false
	}
	for i, word := range wanted {
		// With these, npm takes a package from elsewhere, and a path leaves its folder.
		leadsAway := func(text string) bool { return strings.Count(command[i], text) > strings.Count(word, text) }
		if !matchesWildcards(word, command[i]) || slices.ContainsFunc([]string{"..", ":", "#", " ", "\n"}, leadsAway) {
			return false
		}
		at := strings.LastIndex(command[i], "@")
		if at > 0 && word != command[i] && strings.Contains(command[i][at:], "/") {
			return false
		}
	}
	return true
}

// matchesWildcards compiles nothing, since each server is compared with each pattern.
func matchesWildcards(pattern, text string) bool {
	start, pattern, hasMore := strings.Cut(pattern, "*")
	text, matches := strings.CutPrefix(text, start)
	if !hasMore {
		return matches && text == ""
	}
	for matches {
		var middle string
		if middle, pattern, hasMore = strings.Cut(pattern, "*"); !hasMore {
			return strings.HasSuffix(text, middle)
		}
		_, text, matches = strings.Cut(text, middle)
	}
	return false
}

func (c *Config) allowlistFaults() (fs faults) {
	for _, pattern := range c.AllowServers {
		_, rest, _ := strings.Cut(pattern, "://")
		switch {
		case strings.TrimSpace(pattern) == "" || !utf8.ValidString(pattern):
			fs.add("allow_servers has a pattern that is empty, or is not text")
		case isURLPattern(pattern) && (strings.ContainsAny(rest, "?#@ ") || strings.HasPrefix(rest, "/")):
			fs.add("allow_servers: %.100q may have only a scheme, a host, a port and a path", pattern)
		}
	}
	return fs
}
