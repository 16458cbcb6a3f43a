package fleet

import (
	"fmt"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/cache"
	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/input"
)

// cacheOf returns nil unless a server's tools are kept between runs. A person's never are. Nor are
// those of a server in this process, since its entry does not say when they change.
func (f *Fleet) cacheOf(s *Status) cache.Cache {
	listedEarly := f.opts.StartWait > 0 && (s.Config.Optional || s.Scoped())
	if s.Config.Scope == config.ScopeUser || s.Config.IsInProcess() || !s.Config.Lazy && !listedEarly {
		return nil
	}
	dir, err := f.opts.Dialer.StateDir()
	if err != nil {
		return nil
	}
	file := func(variant string) cache.File {
		return cache.For(dir, s.entry.generation.Config.Path, s.Config.Name+variant, *s.Config, s.entry.connection)
	}
	key := s.Key()
	switch {
	case s.session() != nil:
		return sessionCache(s, file)
	case s.Scoped():
		return file(fmt.Sprintf("\n%t %s", key.remote, key.Project))
	}
	return file("")
}

// sessionCache serves every session that offers the same capabilities and has the same values for the entry's
// references.
func sessionCache(s *Status, file func(variant string) cache.File) cache.Cache {
	variables := s.session().digestOf(s.Config, nil)
	offering := func(capabilities []byte, folder string) cache.File {
		return file(fmt.Sprintf("\nsession %s %s %s", variables, capabilities, folder))
	}
	return cache.Shelf{
		Folder:   s.Key().Project,
		InFolder: offering(s.Capabilities(), s.Key().Project),
		Anywhere: offering(s.Capabilities(), ""),
		Least:    offering(input.OfClient(s.entry.capabilities, nil), ""),
		Most:     offering(s.entry.capabilities, ""),
	}
}

// cachedListing returns the tools that a server had last time, or nil if it must start to be listed.
func (f *Fleet) cachedListing(s *Status) *catalog.Listing {
	if kept := f.cacheOf(s); kept != nil && !f.opts.Eager {
		return kept.Load()
	}
	return nil
}

// ListCache returns where a server's other lists are kept between runs, or nil unless it is lazy.
func (f *Fleet) ListCache(s *Status) cache.Cache {
	if !s.Config.Lazy {
		return nil
	}
	return f.cacheOf(s)
}
