package control

import (
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/state/lockfile"
)

// A Stamp says which version of a config a command has: its files, their locks, and what is trusted of
// them. The zero Stamp means that the command has not read the config, and wants it as it is on disk.
type Stamp struct{ Config, Lock digest }

type digest = [sha256.Size]byte

// StampOf reads the locks as they are now.
func StampOf(cfg *config.Config) Stamp {
	files, locks := facts{}, facts{}
	files.note("the project", cfg.ProjectDir)
	for _, layer := range cfg.Layers() {
		files.note(string(layer.Kind), layer.Digest)
		if layer.Kind != config.ProjectLayer { // What a project's lock says is in the digests of its parts.
			lock, _ := os.ReadFile(lockfile.Path(layer.Path)) // The host reports a lock that cannot be read.
			locks.note(string(layer.Kind), string(lock))
		}
	}
	if cfg.Layering != nil {
		for _, part := range cfg.Layering.Project {
			files.note(part.Name, fmt.Sprint(part.Digest, part.Trusted))
		}
	}
	return Stamp{files.digest(), locks.digest()}
}

// Identity is what a command must agree on with a worker: the config, and what that takes from outside its file.
type Identity struct {
	stamp   Stamp
	plugins digest
	// servers has those that run in the worker's environment. One with scope "session" runs in its client's.
	servers map[string]serverIdentity
}

// A serverIdentity sums up what one server takes from outside the config.
type serverIdentity struct {
	// named has its references, its env file and what pass_env names, and inherited the other variables that it gets.
	named, inherited digest
}

// IdentityOf reads the locks and the references as they are now.
func IdentityOf(cfg *config.Config) Identity {
	outside := newOutside(cfg, os.Environ())
	id := Identity{stamp: StampOf(cfg), plugins: outside.ofPlugins(), servers: map[string]serverIdentity{}}
	for _, s := range cfg.Servers {
		if !s.Disabled && s.Err == nil && s.Scope != config.ScopeSession {
			id.servers[s.Name] = serverIdentity{named: outside.namedBy(s), inherited: outside.inheritedBy(s)}
		}
	}
	return id
}

// A Claim is what a command says of itself, to be served by a worker.
type Claim struct {
	Stamp   Stamp
	Environ []string
	// Covers reports whether the command wants a server.
	Covers func(*config.Server) bool
}

// Difference says why the worker at a place cannot serve a command, or returns "". cfg is the identity's config.
// A person who starts a worker by hand chooses what its children inherit. For any other worker that is compared
// too, so that no client gets the environment of the one that came first.
func (id Identity) Difference(cfg *config.Config, command Claim, place Place) string {
	const otherValues = "the config's variables or files have other values here"
	outside := newOutside(cfg, command.Environ)
	switch {
	case id.stamp.Config != command.Stamp.Config:
		return "the config has changed since it was loaded; run: mooring reload"
	case id.stamp.Lock != command.Stamp.Lock:
		return "the lock has changed since it was loaded; run: mooring reload"
	case id.plugins != outside.ofPlugins():
		return otherValues
	}
	for _, s := range cfg.Servers {
		switch own, isWorkers := id.servers[s.Name]; {
		case !isWorkers || !command.Covers(&s):
		case own.named != outside.namedBy(s):
			return otherValues
		case place.HasBuild() && own.inherited != outside.inheritedBy(s):
			return fmt.Sprintf(`the server %q would inherit other variables here; give it scope = "session"`, s.Name)
		}
	}
	return ""
}
