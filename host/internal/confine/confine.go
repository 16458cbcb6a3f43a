// Package confine decides what a sandbox holds besides the grants of its block: a home, and the paths that
// no grant may open. Package sandbox of the SDK enforces the result.
package confine

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/fspath"
	"github.com/mooring/mooring/sdk"
)

// A Site is the installation of Mooring that sandboxes must leave alone.
type Site struct {
	Config *config.Config
	// StateDir fails if there is no state folder.
	StateDir func() (string, error)
	// PluginDir is empty if there is none.
	PluginDir string
}

// Grants returns the sandbox that a block asks for, or nil. abs makes each of its paths absolute.
func Grants(block *config.Sandbox, abs func(string) string) *sdk.Sandbox {
	if !block.Confines() {
		return nil
	}
	s := &sdk.Sandbox{TCP: block.TCP, AnyTCP: block.AllowsAnyPort(), Hosts: block.Hosts}
	for i, path := range slices.Concat(block.Read, block.Write) {
		grant, isProject := abs(path), config.InProject(path)
		switch {
		case isProject && currentUser().isNoProject(grant):
		case i < len(block.Read), isProject && currentUser().isSharedByPrograms(grant):
			s.Read = append(s.Read, grant)
		default:
			s.Write = append(s.Write, grant)
		}
	}
	return s
}

// NeedsConfiner reports whether a sandbox is more than paths and ports, which is all that some transports enforce.
func NeedsConfiner(s *sdk.Sandbox) bool {
	return s.Hosts != nil || s.Home != "" || s.Isolated ||
		holdsAny(slices.Concat(s.Read, s.Write), s.Hidden) || holdsAny(s.Write, s.Guarded)
}

// holdsAny reports whether some path, or a link on the way to it, lies below one of the grants.
func holdsAny(grants, paths []string) bool {
	var places []string
	for _, path := range paths {
		target, links := fspath.Follow(path)
		places = append(append(places, links...), target)
	}
	return slices.ContainsFunc(grants, func(grant string) bool {
		return fspath.Below(places, fspath.Target(grant)) != nil
	})
}

// protect checks a sandbox's grants, and adds the paths that they must not open.
func (site Site) protect(s *sdk.Sandbox, project string) error {
	paths := config.Resolver{Dir: site.Config.Dir, Project: project}
	var trusted []string
	for _, own := range site.ownPaths(paths) {
		if err := own.check(s); err != nil {
			return err
		}
		switch own.protection {
		case hidden:
			s.Hidden = append(s.Hidden, own.path)
		case guarded:
			s.Guarded = append(s.Guarded, own.path)
		case underTrust:
			trusted = append(trusted, own.path)
		}
	}
	user := currentUser()
	s.Hidden = append(s.Hidden, user.withLinksIn(user.Credentials())...)
	s.Guarded = append(s.Guarded, user.whatRunsOutside(s.Write)...)
	s.ReadOnly = slices.Concat(trusted, whatProjectsRun(append([]string{project}, s.Write...)))
	s.Isolated = holdsAny(s.Write, trusted)
	return checkLinkedGrants(site.Config, paths, s)
}

// makeHome returns the lasting folder of one server or plugin of a config file, and of one person.
func (site Site) makeHome(file, name, subject string) (string, error) {
	stateDir, err := site.StateDir()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", file, name, subject))
	home := filepath.Join(stateDir, "homes", hex.EncodeToString(sum[:16]))
	return home, os.MkdirAll(home, 0o700)
}
