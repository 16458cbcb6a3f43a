package cache_test

import (
	"testing"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/cache"
	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/testing/expect"
)

func TestANewVersionOfAServerReplacesTheListOfEveryFolder(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	file := func(name string) cache.File { return cache.For(state, "config", name, config.Server{}, "entry") }
	in := func(folder string) cache.Shelf {
		return cache.Shelf{Folder: folder, InFolder: file(folder), Anywhere: file("anywhere")}
	}
	learn := func(folder, version, instructions string) {
		listing := &catalog.Listing{Identity: []byte(`{"version":"` + version + `"}`), Instructions: instructions}
		listing.Tools = append(listing.Tools, catalog.Define([]byte(`{"name":"tool"}`)))
		expect.OK(t, in(folder).Save(listing, new(redact.Redactor)))
	}
	learn("/shop", "1", "first")
	learn("/blog", "1", "second")
	expect.Equal(t, in("/shop").Load().Instructions, "first")
	learn("/blog", "2", "third")
	expect.Equal(t, in("/shop").Load().Instructions, "third")
}
