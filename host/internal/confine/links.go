package confine

import (
	"fmt"
	"slices"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/fspath"
	"github.com/mooring/mooring/sdk"
)

// CheckInProject refuses a grant that a project's own content leads elsewhere.
func CheckInProject(grant, project string) error {
	if target := fspath.Target(grant); !fspath.Within(target, project) {
		return fmt.Errorf("the grant of %s leads to %s, outside the project", grant, target)
	}
	return nil
}

// checkLinkedGrants refuses a grant that any sandboxed process may have widened, by putting a link in its place.
func checkLinkedGrants(cfg *config.Config, paths config.Resolver, s *sdk.Sandbox) error {
	var writable []string
	for _, server := range cfg.Servers {
		if server.Sandbox != nil {
			writable = append(writable, server.Sandbox.Write...)
		}
	}
	for _, plugin := range cfg.Plugins {
		if plugin.Sandbox != nil {
			writable = append(writable, plugin.Sandbox.Write...)
		}
	}
	for _, grant := range slices.Concat(s.Read, s.Write) {
		target, links := fspath.Follow(grant)
		for _, link := range links {
			canReplace := func(path string) bool {
				folder := fspath.Target(paths.Abs(path))
				return fspath.Within(link, folder) && !fspath.Within(target, folder)
			}
			if slices.ContainsFunc(writable, canReplace) {
				const message = "sandbox: the grant of %s leads to %s through the link %s, " +
					"which a sandboxed server can replace; if you mean that place, grant it by its own path"
				return fmt.Errorf(message, grant, target, link)
			}
		}
	}
	return nil
}
