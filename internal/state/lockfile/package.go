package lockfile

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"strings"
)

// A Manager is the program that resolves and installs a package.
type Manager string

// These are the managers of npx and of uvx.
const (
	NPM Manager = "npm"
	UV  Manager = "uv"
)

// A Package is the whole dependency tree of one entry, for every platform. It names no registry.
type Package struct {
	Manager Manager `json:"manager"`
	// Request has what the entry asked for: its packages, and then the flags that bear on their versions.
	Request []string `json:"request"`
	// Modules is npm's tree, by each module's path from the top, such as node_modules/a/node_modules/b.
	Modules map[string]Module `json:"modules,omitempty"`
	// Python is the oldest version of Python that Distributions was resolved for.
	Python string `json:"python,omitempty"`
	// Distributions is uv's tree.
	Distributions []Distribution `json:"distributions,omitempty"`
}

// A Module has those fields of an entry in package-lock.json that an install needs, under npm's names.
type Module struct {
	// Name is set only if it differs from the module's folder.
	Name      string `json:"name,omitempty"`
	Version   string `json:"version,omitempty"`
	Integrity string `json:"integrity,omitempty"`

	Optional         bool `json:"optional,omitempty"`
	Peer             bool `json:"peer,omitempty"`
	InBundle         bool `json:"inBundle,omitempty"`
	HasInstallScript bool `json:"hasInstallScript,omitempty"`
	HasShrinkwrap    bool `json:"hasShrinkwrap,omitempty"`

	Bin map[string]string `json:"bin,omitempty"`
	// Packages write each of these as text, as a list or as an object.
	OS                 json.RawMessage `json:"os,omitempty"`
	CPU                json.RawMessage `json:"cpu,omitempty"`
	Libc               json.RawMessage `json:"libc,omitempty"`
	Engines            json.RawMessage `json:"engines,omitempty"`
	BundleDependencies json.RawMessage `json:"bundleDependencies,omitempty"`

	Dependencies         map[string]string   `json:"dependencies,omitempty"`
	OptionalDependencies map[string]string   `json:"optionalDependencies,omitempty"`
	AcceptDependencies   map[string]string   `json:"acceptDependencies,omitempty"`
	PeerDependencies     map[string]string   `json:"peerDependencies,omitempty"`
	PeerDependenciesMeta map[string]PeerMeta `json:"peerDependenciesMeta,omitempty"`
}

// PeerMeta says whether a module can do without one of its peers.
type PeerMeta struct {
	Optional bool `json:"optional,omitempty"`
}

// NameAt returns the name in the registry of the module at a path.
func (m Module) NameAt(path string) string {
	folders := strings.Split(path, "node_modules/")
	return cmp.Or(m.Name, folders[len(folders)-1])
}

// A Distribution is one version of a Python package.
type Distribution struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Marker says on which platforms and Pythons it is needed. It is empty for all.
	Marker string `json:"marker,omitempty"`
	// Hashes has one for each file of that version.
	Hashes []string `json:"hashes"`
}

// Package returns that of a server, or nil. l may be nil.
func (l *Lock) Package(server string) *Package {
	if l == nil {
		return nil
	}
	return l.Packages[server]
}

// SetPackage records a server's package, or else why that cannot be locked. With neither, it forgets the server's
// package. It leaves the maps of a lock that l was copied from as they are.
func (l *Lock) SetPackage(server string, pin *Package, whyUnlockable string) {
	l.Packages, l.Unlockable = maps.Clone(l.Packages), maps.Clone(l.Unlockable)
	delete(l.Packages, server)
	delete(l.Unlockable, server)
	if pin != nil {
		l.Packages = with(l.Packages, server, pin)
	} else if whyUnlockable != "" {
		l.Unlockable = with(l.Unlockable, server, whyUnlockable)
	}
}

// Digest changes with anything in p. It is "" for nil.
func (p *Package) Digest() string {
	if p == nil {
		return ""
	}
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(p) // Each raw field was read as JSON.
	return hex.EncodeToString(sum.Sum(nil))
}
