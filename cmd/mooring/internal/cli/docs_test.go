package cli_test

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/mooring/mooring/internal/testing/expect"
)

// root is the checkout.
const root = "../../../../"

// pages returns the text of each page of the manual, by its path.
func pages(t *testing.T) map[string]string {
	all := map[string]string{}
	for _, pattern := range []string{root + "*.md", root + "docs/*.md", root + "examples/*/*.md", root + "bench/*.md"} {
		for _, path := range expect.Value(filepath.Glob(pattern))(t) {
			all[path] = expect.File(t, path)
		}
	}
	return all
}

func matches(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

// succeeds runs the command, and returns what it printed.
func succeeds(t *testing.T, args ...string) string {
	t.Helper()
	printed, err := exec.Command("mooring", args...).CombinedOutput()
	if err != nil {
		t.Errorf("mooring %q: %v\n%s", args, err, printed)
	}
	return string(printed)
}

func validates(t *testing.T, hcl string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mooring.hcl")
	expect.Written(t, path, hcl)
	succeeds(t, "validate", "-c", path)
}

// parses fails for an unknown command or flag, or a flag's invalid value.
func parses(t *testing.T, args []string) {
	t.Helper()
	if end := slices.IndexFunc(args, func(word string) bool { return strings.ContainsAny(word[:min(1, len(word))], ">|#&") }); end >= 0 {
		args = args[:end]
	}
	if dash := slices.Index(args, "--"); dash >= 0 { // What follows is a server's, and --help would be too.
		args = args[:dash]
	}
	usage := succeeds(t, append(args, "--help")...)
	if len(args) > 1 && (args[0] == "plugin" || args[0] == "agent") {
		expect.Contains(t, usage, "mooring "+args[0]+" "+args[1])
	}
}

func TestEveryConfigAndCommandInTheDocsIsValid(t *testing.T) {
	t.Parallel()
	configs, commands := 0, map[string]bool{}
	for _, page := range pages(t) {
		for _, hcl := range matches("(?s)```hcl\n(.*?)```", page) {
			configs++
			validates(t, hcl)
		}
		lines := matches("`(?:\\w+=\\S+ )?mooring ([^`]+)`", page)
		for _, block := range matches("(?s)```(?:sh|console)\n(.*?)```", page) {
			lines = append(lines, matches(`(?m)^(?:\$ )?(?:\w+=\S+ )*mooring (.+)$`, block)...)
		}
		for _, line := range lines {
			commands[strings.ReplaceAll(line, "\n", " ")] = true
		}
	}
	for line := range commands {
		parses(t, expect.Value(shellquote.Split(line))(t))
	}
	expect.Equal(t, configs > 10 && len(commands) > 10, true)
}

// usages returns the help of a command and of all below it, by their words.
func usages(t *testing.T, command ...string) map[string]string {
	usage := succeeds(t, append(slices.Clone(command), "--help")...)
	all := map[string]string{strings.Join(command, " "): usage}
	for _, name := range matches(`(?m)^  ([a-z]+)  +[A-Z]`, usage) {
		if name != "help" && name != "completion" {
			maps.Copy(all, usages(t, append(slices.Clone(command), name)...))
		}
	}
	return all
}

func TestTheDocsHaveEveryCommandAndOnlyRealFlags(t *testing.T) {
	t.Parallel()
	manual, flags := strings.Join(slices.Collect(maps.Values(pages(t))), ""), map[string]bool{}
	for command, usage := range usages(t) {
		if !strings.Contains(manual, "mooring "+command) {
			t.Errorf("no page shows mooring %s", command)
		}
		for _, flag := range matches(`(?m)^  (?:-\w,|   ) (--[a-z0-9-]+)`, usage) {
			flags[flag] = true
		}
	}
	mentioned := matches("`(--[a-z0-9-]+)", manual)
	for _, flag := range mentioned {
		if !flags[flag] {
			t.Errorf("a page has %s, which no command takes", flag)
		}
	}
	expect.Equal(t, len(mentioned) > 20, true)
}

func TestEachHelpTextIsShownByItsCommandAndFitsATerminal(t *testing.T) {
	t.Parallel()
	paths := expect.Value(filepath.Glob("help/*.txt"))(t)
	for _, path := range paths {
		command := strings.Split(strings.TrimSuffix(filepath.Base(path), ".txt"), "-")[1:]
		text := expect.File(t, path)
		expect.Contains(t, succeeds(t, append(command, "--help")...), text)
		expect.Equal(t, strings.Join(matches(`(?m)^(.{81,})$`, text), "\n"), "")
	}
	expect.Equal(t, len(paths) > 20, true)
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	t.Parallel()
	for path, page := range pages(t) {
		for _, link := range matches(`\]\(([^):]+)\)`, regexp.MustCompile("(?s)```.*?```").ReplaceAllString(page, "")) {
			file, anchor, _ := strings.Cut(link, "#")
			target := filepath.Join(filepath.Dir(path), cmp.Or(file, filepath.Base(path)))
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if anchor != "" && !slices.ContainsFunc(matches(`(?m)^#+ (.*)$`, expect.File(t, target)), func(heading string) bool {
				return regexp.MustCompile(`[^\w-]`).ReplaceAllString(strings.ReplaceAll(strings.ToLower(heading), " ", "-"), "") == anchor
			}) {
				t.Errorf("%s: %s has no such heading", path, link)
			}
		}
	}
}
