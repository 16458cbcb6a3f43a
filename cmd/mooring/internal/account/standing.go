package account

import (
	"slices"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/sdk"
)

// A standing is all that is known of one person at one server.
type standing struct {
	server *config.Server
	offer  offer
	// isAsked means that the person's agent has sent them here, and so needs more than they have given it.
	isAsked bool

	// login is nil unless the server keeps a login for each person.
	login *sdk.LoginStatus
	code  *codeLogin
	// entered has the names of the keys that the person has stored.
	entered []string
	// err is why those three are not all known.
	err error

	// reached is nil unless the server has been asked for its tools. tools are those that the person's agent gets.
	reached *host.ServerReport
	tools   []string
}

func (s *standing) lacksKeys() bool {
	isMissing := func(name string) bool { return !slices.Contains(s.entered, name) }
	return slices.ContainsFunc(s.server.PersonalKeys(), isMissing)
}

// needsPerson reports whether the server has a login that the person must make.
func (s *standing) needsPerson() bool { return s.login != nil && !s.login.Unattended }

func (s *standing) isLinked() bool { return s.needsPerson() && s.login.LoggedIn }

// isReady reports whether the person has given the server all that it needs of them.
func (s *standing) isReady() bool {
	return s.err == nil && !s.lacksKeys() && (s.isLinked() || !s.needsPerson())
}

func (s *standing) hasUnrevoked() bool { return s.login != nil && s.login.Unrevoked }

// holdsAnything reports whether there is something of the person's that Unlink would take back.
func (s *standing) holdsAnything() bool { return s.isLinked() || s.hasUnrevoked() || s.entered != nil }

// isRefused reports whether the server does not accept what the person has given it.
func (s *standing) isRefused() bool {
	return s.reached != nil && s.reached.State == host.StateLoginRequired && (s.isLinked() || s.entered != nil)
}
