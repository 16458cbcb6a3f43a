// Package fspath says where a path leads, and what it lies in.
package fspath

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Follow returns where path leads, which need not exist, and the place of each link on the way.
func Follow(path string) (target string, links []string) {
	const maxLinks, separator = 255, string(filepath.Separator)
	var walk func(string) string
	walk = func(path string) string {
		// Nothing is cleaned first, since ".." after a link starts from the link's target.
		dir, name := filepath.Split(strings.TrimRight(path, separator))
		if name == "" {
			return filepath.Clean(path)
		}
		dir = walk(dir)
		place := filepath.Join(dir, name)
		next, err := os.Readlink(place)
		if err != nil || len(links) == maxLinks {
			return place
		}
		links = append(links, place)
		if !filepath.IsAbs(next) {
			next = dir + separator + next
		}
		return walk(next)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	target = walk(path)
	return target, links
}

// Target returns where path leads, which need not exist.
func Target(path string) string {
	target, _ := Follow(path)
	return target
}

// Within reports whether path is folder, or lies below it. It follows no link.
func Within(path, folder string) bool {
	rel, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rel)
}

// WithinAny is Within for any of several folders.
func WithinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Within(path, folder) })
}

// Below returns those of paths that lie below folder, and are not folder itself.
func Below(paths []string, folder string) (below []string) {
	for _, path := range paths {
		if path != folder && Within(path, folder) {
			below = append(below, path)
		}
	}
	return below
}
