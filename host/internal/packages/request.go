// Package packages locks, installs and starts what an entry would have npx or uvx download.
//
//	Parse          an entry's command → a Request
//	Store.Resolve  a Request → a tree with hashes, for the lock
//	Store.Command  a tree → the command of its installed program
//
// npm and uv do the resolving, the installing and the checking of hashes. For an entry that has a sandbox, they
// only ever run inside it.
package packages

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/sdk"
)

// A Request is what a command asks of npx or uvx.
type Request struct {
	manager lockfile.Manager
	// launcher is the command's word for npx, npm, uvx or uv.
	launcher string
	// wanted has the package with the program first.
	wanted []requirement
	// program is "" if npm is to choose among those of the first package.
	program string
	args    []string
	// choices are the flags that bear on which versions are chosen, and settings are those that say where
	// packages come from, or how they are installed. Only the choices go into the lock.
	choices, settings []flag
}

// A requirement is a package's name, and the text that asks for it, with any range of versions.
type requirement struct{ name, text string }

// An UnlockableError says why a package cannot be locked. The reason quotes no address.
type UnlockableError struct{ Reason string }

func (e *UnlockableError) Error() string { return "its package cannot be locked: " + e.Reason }

func unlockable(format string, args ...any) error {
	return &UnlockableError{fmt.Sprintf(format, args...)}
}

const notFromRegistry = "it comes from git, a URL or a local path, and not from a registry"

// Parse returns nil and no error for a command that is not npx or uvx. Its only error is an [*UnlockableError].
func Parse(c *sdk.Command) (*Request, error) {
	if c == nil {
		return nil, nil
	}
	words := append([]string{c.Path}, c.Args...)
	if programName(c.Path) == "cmd" {
		if words = commandOfCmd(c.Args); len(words) == 0 {
			return nil, nil
		}
	}
	launcher, args := words[0], words[1:]
	begins := func(first ...string) bool { return len(args) >= len(first) && slices.Equal(args[:len(first)], first) }
	switch name := programName(launcher); {
	case name == "npx":
		return parseNPX(launcher, args)
	case name == "uvx":
		return parseUVX(launcher, args)
	case name == "uv" && begins("tool", "run"):
		return parseUVX(launcher, args[2:])
	}
	return nil, nil
}

// programName reads the paths of every system, so that one config gives the same lock on each.
func programName(path string) string {
	name := strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:])
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

// commandOfCmd returns the words after the /c of cmd.exe, unless cmd.exe would do more than start them.
func commandOfCmd(args []string) []string {
	at := slices.IndexFunc(args, func(arg string) bool { return strings.EqualFold(arg, "/c") })
	if at < 0 {
		return nil
	}
	words := args[at+1:]
	if len(words) == 1 && !strings.Contains(words[0], `"`) {
		words = strings.Fields(words[0])
	}
	needsCmd := func(word string) bool {
		return strings.Count(word, "%") > 1 || slices.Contains([]string{"&", "&&", "|", "||", "<", ">", ">>"}, word)
	}
	if slices.ContainsFunc(words, needsCmd) {
		return nil
	}
	return words
}

// Matches reports whether a pin was made for this request. pin may be nil.
func (r *Request) Matches(pin *lockfile.Package) bool {
	return pin != nil && pin.Manager == r.manager && slices.Equal(pin.Request, r.words())
}

func (r *Request) words() []string { return append(r.texts(), spell(r.choices)...) }

func (r *Request) texts() (texts []string) {
	for _, w := range r.wanted {
		texts = append(texts, w.text)
	}
	return texts
}

// ErrStale is why an entry does not start once it asks for another package than its lock has.
var ErrStale = errors.New("it asks for another package than the one in the lock; " +
	"if you accept that, run: mooring lock --packages")
