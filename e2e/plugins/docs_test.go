//go:build unix && !race

package plugins_test

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/internal/testing/expect"
)

// fenced matches a block of a page, with the file's name if the line before it gives one.
var fenced = regexp.MustCompile("(?s)(?:`([\\w./-]+)`:\n\n)?```(\\w*)\n(.*?)```")

// section returns what a page of the manual has below a heading, up to the next heading.
func section(t *testing.T, page, heading string) string {
	_, text, found := strings.Cut(expect.File(t, filepath.Join(checkout, "docs", page)), "\n## "+heading+"\n")
	if !found {
		t.Fatalf("%s has no section %q", page, heading)
	}
	text, _, _ = strings.Cut(text, "\n## ")
	return text
}

// followText does what a page says, in order: it saves each file and runs each command.
// The page's server is at url, and its reader's home is /home/ada.
func (m *machine) followText(text, url string, standIns map[string]string) {
	text = strings.NewReplacer("https://mcp.example.com/mcp", url, "/home/ada", m.home).Replace(text)
	for _, block := range fenced.FindAllStringSubmatch(text, -1) {
		switch name, language, content := block[1], block[2], block[3]; {
		case language == "console":
			for _, step := range strings.Split("\n"+content, "\n$ ")[1:] {
				line, shown, _ := strings.Cut(step, "\n")
				m.replay(cmp.Or(standIns[line], line), shown)
			}
		case name != "":
			m.write(name, strings.TrimSuffix(content, "\n"))
		default:
			m.t.Errorf("the page has a block that is neither a file nor a session:\n%s", content)
		}
	}
}

// replay runs a command, which must print what is shown, with … for any text. It
// must fail if it is shown with an error, and only then.
func (m *machine) replay(line, shown string) {
	code, output := m.shell(line)
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	pattern := strings.ReplaceAll(regexp.QuoteMeta(oneLine(shown)), "…", ".*")
	if (code != 0) != strings.HasPrefix(shown, "mooring: ") || !regexp.MustCompile(pattern).MatchString(oneLine(output)) {
		m.t.Fatalf("$ %s\nexited with %d and printed:\n%s\nThe page shows:\n%s", line, code, output, shown)
	}
}

// withGo lets the machine build from what this one has downloaded, and from nothing else.
func (m *machine) withGo() {
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "CGO_ENABLED"} {
		m.env = append(m.env, name+"="+strings.TrimSpace(string(expect.Value(exec.Command("go", "env", name).Output())(m.t))))
	}
	m.env = append(m.env, "GOPROXY=off", "GOSUMDB=off", "MOORING_SOURCE="+checkout)
	m.run("go telemetry off", 0)
}

// go mod tidy reads modules that no build downloads, so here the checkout's own
// requirements take its place. The tests of the examples run the real one.
func TestThePagesCanBeFollowed(t *testing.T) {
	followThePages(t, map[string]string{"go mod tidy": `cp "$MOORING_SOURCE/go.sum" . &&
		sed -n '/^require/,$p' "$MOORING_SOURCE/go.mod" >> go.mod &&
		go mod edit -require github.com/mooring/mooring@v0.0.0`})
}

func followThePages(t *testing.T, standIns map[string]string) {
	const key = "0123456789abcdef"
	url := guarded(t, overHTTP(), withHeader("X-Api-Key", key))

	vendor := newMachine(t)
	vendor.withGo()
	const guide = "writing-plugins.md"
	vendor.followText(section(t, guide, "Write an auth plugin")+section(t, guide, "Write a policy"), url, standIns)
	if lines := strings.Count(expect.File(t, filepath.Join(vendor.dir, "main.go")), "\n"); lines > 40 {
		t.Errorf("the first plugin has %d lines, want at most 40", lines)
	}
	expect.Equal(t, vendor.run("gofmt -l . && go vet ./...", 0), "")
	expect.Lacks(t, vendor.run("go list -deps .", 0, "mooring/sdk/serve"), "mooring/host", "go.opentelemetry.io", "prometheus", "pgx")
	vendor.run("ACME_KEY=wrong mooring info", 0, "401")

	operator := newMachine(t)
	operator.env = append(operator.env, "ACME_KEY="+key)
	operator.run(fmt.Sprintf("cp %q .", filepath.Join(vendor.dir, "mooring-plugin-apikey")), 0)
	operator.followText(section(t, "plugins.md", "Add one")+section(t, "plugins.md", "Pin a checksum"), url, nil)
}

func TestTheGuideGivesTheCookie(t *testing.T) {
	guide := expect.File(t, filepath.Join(checkout, "docs/writing-plugins.md"))
	expect.Contains(t, guide, wire.Handshake.MagicCookieKey+"="+wire.Handshake.MagicCookieValue)
}
