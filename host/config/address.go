package config

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"
)

// An Address is how a server is reached: a URL, or the words of a command line.
type Address struct {
	URL     string
	Command []string
}

// addressOf returns an entry's address as it is written, and reports whether it has no references.
func addressOf(s Server) (_ Address, isLiteral bool) {
	values := []Value{s.URL}
	if !s.Command.IsZero() {
		values = append([]Value{s.Command}, s.Args...)
	}
	isLiteral = true
	words := each(values, func(v Value) string {
		text, isText := v.Literal()
		if isLiteral = isLiteral && isText; !isText {
			return v.String()
		}
		return text
	})
	if s.Command.IsZero() {
		return Address{URL: words[0]}, isLiteral
	}
	return Address{Command: words}, isLiteral
}

// CheckAddress refuses a server that a layer above its own does not allow at an address. It is for an
// entry whose references have been filled in, since the config can check only what is written.
func (c *Config) CheckAddress(s Server, resolved Address) error {
	written, isLiteral := addressOf(s)
	for _, layer := range c.Layers() {
		if isLiteral || layer.Path == cmp.Or(s.Layer, c.Path) {
			break
		} else if err := layer.allowed.check(resolved, s.Transport); err != nil {
			return err
		}
		for _, first := range layer.guarded.at(resolved) {
			if first.entry.Name != s.Name && !slices.Contains(identitiesIn(written), first.identity) {
				return first.refusal()
			}
		}
	}
	return nil
}

// An identity tells one server from another, whatever its entry is called and however that is spelt.
// It is a URL's host and path, or the program, package or image that a command runs.
type identity struct{ site, program string }

// launchers start the program that a later word names, and runWords are their own subcommands.
var (
	launchers = strings.Fields(`npx npm pnpx pnpm yarn bunx bun node deno uvx uv pipx python python3 py go java dotnet
		docker podman env sh bash zsh cmd`)
	runWords = strings.Fields(`run exec dlx x tool container /c`)
	// bareFlags take no value. The word after any other flag of a launcher is taken to be its value.
	bareFlags = strings.Fields(`-y --yes -q --quiet --silent -i -t -it --rm --init --interactive -m -c -jar -u -A -p
		--package --from`)
)

func identityOf(a Address) identity {
	if a.Command == nil {
		return identity{site: siteOf(a.URL)}
	}
	words := wordsOf(a.Command)
	if i := slices.IndexFunc(words, isWebAddress); i >= 0 && slices.ContainsFunc(words, isBridge) {
		return identity{site: siteOf(words[i])}
	}
	for i := 0; i < len(words); i++ {
		word := words[i]
		switch isFlag := strings.HasPrefix(word, "-"); {
		case isFlag && !slices.Contains(bareFlags, word) && !strings.Contains(word, "="):
			i++
		case isFlag, strings.Contains(word, "="), slices.Contains(runWords, word):
		case slices.Contains(launchers, programName(word)):
		case i == 0:
			return identity{program: programName(word)}
		default:
			return identity{program: withoutVersion(word)}
		}
	}
	return identity{}
}

func isWebAddress(word string) bool { return strings.HasPrefix(word, "http") && siteOf(word) != "" }

// isBridge reports whether a word names a program that only carries MCP to the URL among its arguments.
func isBridge(word string) bool {
	return slices.Contains([]string{"mcp-remote", "mcp-proxy", "supergateway"}, programName(withoutVersion(word)))
}

// identitiesIn returns each server that an address may lead to, once. A program counts wherever it stands in a
// command line, and a site also as an argument, as it is for a bridge such as mcp-remote.
func identitiesIn(a Address) (all []identity) {
	seen := map[identity]bool{{}: true}
	for _, word := range append(wordsOf(a.Command), a.URL) {
		if _, value, hasValue := strings.Cut(word, "="); hasValue && strings.HasPrefix(word, "-") {
			word = value
		}
		named := []identity{{program: withoutVersion(word)}, {program: programName(word)}, {site: siteOf(word)}}
		for _, id := range named {
			if !seen[id] && word != "" {
				all, seen[id] = append(all, id), true
			}
		}
	}
	return all
}

// wordsOf also splits the line that a shell is given.
func wordsOf(command []string) (words []string) {
	for i, word := range command {
		if i > 0 && strings.ContainsAny(word, " \t") && slices.Contains([]string{"-c", "-lc", "/c"}, command[i-1]) {
			unquoted := func(w string) string { return strings.Trim(w, `"';`) }
			words = append(words, each(strings.Fields(word), unquoted)...)
		} else {
			words = append(words, word)
		}
	}
	return words
}

func programName(word string) string {
	name := path.Base(strings.ReplaceAll(word, `\`, "/"))
	return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".exe"), ".cmd")
}

// withoutVersion takes off what follows the name of a package or an image.
func withoutVersion(word string) string {
	if end := strings.IndexAny(word[min(2, len(word)):], "@:=<>["); end >= 0 {
		word = word[:end+2]
	}
	return path.Clean(strings.ToLower(word))
}

// siteOf leaves out the scheme, the query and the transport's own endpoint. It returns "" for what is no URL.
func siteOf(address string) string {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Host == "" {
		return ""
	}
	below := strings.ToLower(path.Clean("/" + u.Path))
	below = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(below, "/mcp"), "/sse"), "/")
	host, port := hostOf(u)
	if slices.Contains([]string{"localhost", "::1", "0.0.0.0"}, host) || strings.HasPrefix(host, "127.") {
		host = "localhost"
	}
	return host + ":" + port + below
}

// hostOf returns no port if the URL has its scheme's usual one.
func hostOf(u *url.URL) (host, port string) {
	if port = u.Port(); port == map[string]string{"http": "80", "https": "443"}[strings.ToLower(u.Scheme)] {
		port = ""
	}
	return strings.TrimSuffix(strings.ToLower(u.Hostname()), "."), port
}
