package config

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/mooring/mooring/internal/hostrule"
)

// Sandbox confines a child process, or a plugin, to the given paths, hosts and TCP ports.
type Sandbox struct {
	// Disabled lifts the sandbox that scope = "user" has by default. No other field is then set.
	Disabled bool
	// PrivateHome gives the process a lasting HOME of its own, and its own temporary folder.
	PrivateHome bool
	// A path in Read or Write may start with ${project()}.
	Read, Write []string
	// Hosts limits all traffic, unless it is nil. TCP then limits the ports further, if it has any.
	Hosts  []string
	TCP    []uint16
	AnyTCP bool
}

// Confines reports whether s is a block, and is enabled. s may be nil.
func (s *Sandbox) Confines() bool { return s != nil && !s.Disabled }

// AllowsAnyPort reports whether the block has no limit on TCP ports besides that of its hosts.
func (s *Sandbox) AllowsAnyPort() bool { return s.AnyTCP || s.Hosts != nil && len(s.TCP) == 0 }

func (s *Sandbox) faults() (fs faults) {
	if s == nil {
		return nil
	}
	if s.Disabled && !reflect.DeepEqual(s, &Sandbox{Disabled: true}) {
		fs.add("sandbox: with enabled = false its other keys would have no effect; remove them, or remove enabled")
	}
	if _, err := hostrule.ParseList(s.Hosts); err != nil {
		fs.add("sandbox.hosts: %v", err)
	}
	return fs
}

func (s *Server) sandboxFaults() faults { return s.Sandbox.faults() }

func (p *Plugin) sandboxFaults() faults {
	fs := p.Sandbox.faults()
	if p.Sandbox != nil && slices.ContainsFunc(slices.Concat(p.Sandbox.Read, p.Sandbox.Write), InProject) {
		fs.add("sandbox: %v", errNoProject)
	}
	return fs
}

// stricterSandbox joins a lower layer's block to the entry's. An entry with scope = "user" has a
// sandbox without any block. A lower layer can name no path in that one, since a named path may open a hidden one.
func (s *Server) stricterSandbox(own, theirs *Sandbox) (_ *Sandbox, isLooser bool) {
	if theirs.Confines() && !s.Scope.HasProject() { // It may come from another entry for the same program.
		without := *theirs
		without.Read = slices.DeleteFunc(slices.Clone(theirs.Read), InProject)
		without.Write = slices.DeleteFunc(slices.Clone(theirs.Write), InProject)
		theirs = &without
	}
	switch {
	case !theirs.Confines():
		return own, theirs != nil && (own == nil || own.Confines())
	case own == nil && s.Scope == ScopeUser:
		own = &Sandbox{AnyTCP: true}
	case !own.Confines():
		return theirs, false
	}
	return commonGrants(own, theirs)
}

// commonGrants goes by paths as they are written, since a path below a grant may be a link out of it.
func commonGrants(own, theirs *Sandbox) (_ *Sandbox, isLooser bool) {
	both := &Sandbox{
		PrivateHome: own.PrivateHome || theirs.PrivateHome,
		Read:        common(slices.Concat(own.Read, own.Write), theirs.Read),
		Write:       common(own.Write, theirs.Write),
		Hosts:       commonHosts(own.Hosts, theirs.Hosts),
	}
	switch {
	case own.AllowsAnyPort() && theirs.AllowsAnyPort():
		both.AnyTCP = both.Hosts == nil
	case own.AllowsAnyPort():
		both.TCP = theirs.TCP
	case theirs.AllowsAnyPort():
		both.TCP = own.TCP
	default:
		both.TCP = common(own.TCP, theirs.TCP)
	}
	hasNoPort := len(both.TCP) == 0 && (!own.AllowsAnyPort() || !theirs.AllowsAnyPort())
	if hasNoPort && both.Hosts != nil {
		both.Hosts = []string{}
	}
	lacksPaths := len(both.Read)+len(both.Write) < len(theirs.Read)+len(theirs.Write)
	lacksPorts := len(both.TCP) < len(theirs.TCP) || theirs.AnyTCP && !own.AllowsAnyPort()
	return both, lacksPaths || lacksPorts || len(both.Hosts) < len(theirs.Hosts)
}

// commonHosts keeps those of their hosts that own allows.
func commonHosts(own, theirs []string) []string {
	if own == nil {
		return theirs
	} else if theirs == nil {
		return own
	}
	allowed, ownErr := hostrule.ParseList(own)
	return slices.DeleteFunc(slices.Clone(theirs), func(text string) bool {
		rule, err := hostrule.Parse(text)
		return cmp.Or(ownErr, err) != nil || !allowed.Covers(rule)
	})
}
