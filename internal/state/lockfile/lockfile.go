// Package lockfile reads and writes the file that pins what servers tell a model, the packages that they
// run, and plugin binaries.
package lockfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// These are versions of the format. Version 1 had no Content, and is read as a lock that pins none.
const (
	// version adds Packages. An earlier release refuses such a lock, and so never runs a locked package unlocked.
	version = 3
	// versionWithoutPackages is written while it suffices, so that a team need not upgrade all at once.
	versionWithoutPackages = 2
)

// Platform is the key of this system's checksums.
const Platform = runtime.GOOS + "/" + runtime.GOARCH

// Lock is the content of a lock file.
type Lock struct {
	Version int `json:"version"`
	// Servers maps a server, and then its own name for a tool, to a pin.
	Servers map[string]map[string]Pin `json:"servers"`
	// Content maps a server to the pins of all else that it tells a model.
	Content map[string]Content `json:"content,omitempty"`
	// Plugins maps a plugin, and then a platform, to a SHA-256.
	Plugins map[string]map[string]string `json:"plugins,omitempty"`
	// Releases maps a plugin that has a source to what its checksums were verified against.
	Releases map[string]Release `json:"releases,omitempty"`
	// Packages maps a server that npx or uvx would start to the tree that it runs.
	Packages map[string]*Package `json:"packages,omitempty"`
	// Unlockable maps each other server of npx or uvx to the reason why its package cannot be locked.
	Unlockable map[string]string `json:"unlockable_packages,omitempty"`
	// OnlyPlugins marks a lock that was begun for the plugins or packages in it, and holds nothing else back.
	OnlyPlugins bool `json:"only_plugins,omitempty"`
}

// Content has a hash of a server's instructions, of each prompt by its own name, and of each
// skill and each page of an app by its URI.
type Content struct {
	Instructions string            `json:"instructions,omitempty"`
	Prompts      map[string]string `json:"prompts,omitempty"`
	Skills       map[string]string `json:"skills,omitempty"`
	Pages        map[string]string `json:"pages,omitempty"`
}

// IsZero reports whether it pins nothing.
func (c Content) IsZero() bool {
	return c.Instructions == "" && len(c.Prompts)+len(c.Skills)+len(c.Pages) == 0
}

// PinsServers reports whether what a server offers must be in l. l may be nil.
func (l *Lock) PinsServers() bool { return l != nil && (!l.OnlyPlugins || len(l.Servers) > 0) }

// A Pin fixes the parts of a tool that a model reads or that policy relies on,
// as a hash of each. A part that is absent has none.
type Pin struct {
	Description  string `json:"description,omitempty"`
	InputSchema  string `json:"input_schema,omitempty"`
	OutputSchema string `json:"output_schema,omitempty"`
	Annotations  string `json:"annotations,omitempty"`
}

// Changes names the parts in which p and other differ.
func (p Pin) Changes(other Pin) []string {
	var parts []string
	note := func(differs bool, part string) {
		if differs {
			parts = append(parts, part)
		}
	}
	note(p.Description != other.Description, "description")
	note(p.InputSchema != other.InputSchema, "input schema")
	note(p.OutputSchema != other.OutputSchema, "output schema")
	note(p.Annotations != other.Annotations, "annotations")
	return parts
}

// New returns a lock that pins nothing.
func New() *Lock {
	return &Lock{
		Version: versionWithoutPackages, Servers: map[string]map[string]Pin{}, Content: map[string]Content{},
		Plugins: map[string]map[string]string{}, Releases: map[string]Release{},
	}
}

// Path returns the lock of a config file, or "" for a config without one.
func Path(configPath string) string {
	if configPath == "" {
		return ""
	}
	return strings.TrimSuffix(configPath, filepath.Ext(configPath)) + ".lock.json"
}

// Read returns nil if there is no lock. One that cannot be read is an error,
// since going on without it would unpin everything.
func Read(path string) (*Lock, error) {
	data, err := os.ReadFile(path)
	if path == "" || errors.Is(err, fs.ErrNotExist) {
		if target, err := os.Readlink(path); err == nil {
			const message = "%s: it is a link to %s, which does not exist; " +
				"restore that, or delete the link and run: mooring lock"
			return nil, fmt.Errorf(message, path, target)
		}
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	lock := New()
	lock.Version = 0
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		err = json.Unmarshal(data, lock)
	}
	switch {
	case lock.Version > version:
		const message = "%s: its format is version %d, and this Mooring reads version %d; upgrade Mooring"
		return nil, fmt.Errorf(message, path, lock.Version, version)
	case err == nil && lock.Version < 1:
		err = errors.New("it has no version")
	case err == nil && slices.Contains(slices.Collect(maps.Values(lock.Packages)), nil):
		err = errors.New("one of its packages is null")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: not a lock file: %w; restore it, or delete it and run: mooring lock", path, err)
	}
	lock.Version = lock.neededVersion()
	return lock, nil
}

func (l *Lock) neededVersion() int {
	if len(l.Packages) == 0 {
		return versionWithoutPackages
	}
	return version
}

// Write replaces the file in one step. Its keys are sorted.
func (l *Lock) Write(path string) error {
	written := *l
	written.Version = l.neededVersion()
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false) // Ranges of versions are full of < and >.
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(written); err != nil {
		return err
	}
	return maybe.WriteFile(path, data.Bytes(), 0o644)
}

// Pins returns a server's pins. It is nil only if l pins no server.
func (l *Lock) Pins(server string) map[string]Pin {
	if !l.PinsServers() {
		return nil
	}
	if pins := l.Servers[server]; pins != nil {
		return pins
	}
	return map[string]Pin{}
}

// SetServer replaces the pins of all that a server tells a model.
func (l *Lock) SetServer(server string, tools map[string]Pin, content Content) {
	l.Servers, l.Content = with(l.Servers, server, tools), with(l.Content, server, content)
	if content.IsZero() {
		delete(l.Content, server)
	}
}
