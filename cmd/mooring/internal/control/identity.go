package control

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/state/lockfile"
)

// Identity is what a command and a worker must agree on, beyond the config's path. It is as secret as
// the values that went into it.
type Identity struct {
	Config, Lock []byte
	// References sums up what the config takes from outside the file, but for its servers.
	References []byte
	// Servers has the servers that run in the worker's environment. One with scope "session" runs in its client's.
	Servers map[string]ServerIdentity
}

// A ServerIdentity sums up what one server takes from outside the config.
type ServerIdentity struct {
	// Named has its references, its env file and what pass_env names, and Inherited the other variables that it gets.
	Named, Inherited []byte
}

// A ConfigFile is a config with the bytes that it was parsed from.
type ConfigFile struct {
	Config  *config.Config
	Content []byte
}

// Identity reads the lock and the references as they are now. It has only the servers that matter.
func (f ConfigFile) Identity(matters func(*config.Server) bool) Identity {
	cfg := f.Config
	lock, _ := os.ReadFile(lockfile.Path(cfg.Path)) // The host reports a lock that cannot be read.
	id := Identity{Config: f.Content, Lock: lock, Servers: map[string]ServerIdentity{}}
	outside := newOutside(cfg)
	id.References = outside.ofPlugins()
	for _, s := range cfg.Servers {
		if !s.Disabled && s.Err == nil && s.Scope != config.ScopeSession && matters(&s) {
			id.Servers[s.Name] = ServerIdentity{Named: outside.namedBy(s), Inherited: outside.inheritedBy(s)}
		}
	}
	return id
}

// keyed hides an identity under a key that is new for each connection.
func (id Identity) keyed(key []byte) Identity {
	keyed := Identity{sum(key, id.Config), sum(key, id.Lock), sum(key, id.References), map[string]ServerIdentity{}}
	for name, s := range id.Servers {
		keyed.Servers[name] = ServerIdentity{sum(key, s.Named), sum(key, s.Inherited)}
	}
	return keyed
}

func sum(key, part []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write(part)
	return mac.Sum(nil)
}

// difference says why a command's keyed identity does not match the worker's own, or returns "".
// A person who starts a worker by hand chooses what its children inherit. Otherwise that is compared too,
// so that no client gets the environment of the one that came first.
func (id Identity) difference(command Identity, key []byte, place Place) string {
	matches := func(own, keyed []byte) bool { return hmac.Equal(sum(key, own), keyed) }
	const otherValues = "the config's variables or files have other values here"
	switch {
	case !matches(id.Config, command.Config):
		return "the config has changed since it was loaded; run: mooring reload"
	case !matches(id.Lock, command.Lock):
		return "the lock has changed since it was loaded; run: mooring reload"
	case !matches(id.References, command.References):
		return otherValues
	}
	for _, name := range slices.Sorted(maps.Keys(command.Servers)) {
		switch own, theirs := id.Servers[name], command.Servers[name]; {
		case !matches(own.Named, theirs.Named):
			return otherValues
		case place != ByHand && !matches(own.Inherited, theirs.Inherited):
			return fmt.Sprintf(`the server %q would inherit other variables here; give it scope = "session"`, name)
		}
	}
	return ""
}
