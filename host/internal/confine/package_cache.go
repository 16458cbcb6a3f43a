package confine

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/mooring/mooring/internal/fspath"
	"github.com/mooring/mooring/sdk"
)

// packageCaches returns the folders from which npx and uvx run the code of servers that have no sandbox.
func (u user) packageCaches() []installation {
	caches := []installation{
		{"npm_config_cache", filepath.Join(u.Home, ".npm")},
		{"UV_CACHE_DIR", filepath.Join(u.Cache, "uv")},
		{"UV_TOOL_DIR", filepath.Join(u.Data, "uv", "tools")},
	}
	for i, cache := range caches {
		if path := os.Getenv(cache.variable); filepath.IsAbs(path) {
			caches[i].path = path
		}
	}
	return caches
}

// sharesPackageCache reports whether the grants would let a server change one.
func (u user) sharesPackageCache(writable []string) bool {
	return slices.ContainsFunc(u.packageCaches(), func(cache installation) bool {
		folder := fspath.Target(cache.path)
		return exists(folder) && slices.ContainsFunc(writable, func(grant string) bool {
			grant = fspath.Target(grant)
			return fspath.Within(grant, folder) || fspath.Within(folder, grant)
		})
	})
}

// separatePackageCache leaves the user's caches readable, and gives the server its own in home.
func (u user) separatePackageCache(s *sdk.Sandbox, env environment, home string) {
	for _, cache := range u.packageCaches() {
		var kept []string
		for _, grant := range s.Write {
			if fspath.Within(fspath.Target(grant), fspath.Target(cache.path)) {
				s.Read = append(s.Read, grant)
			} else {
				kept = append(kept, grant)
			}
		}
		if s.Write = kept; exists(cache.path) {
			s.Guarded = append(s.Guarded, cache.path)
		}
		env.set(cache.variable, filepath.Join(home, "."+cache.variable))
	}
}
