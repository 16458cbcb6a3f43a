package account

import (
	"slices"
	"strings"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/printable"
)

const maxAccountLength = 120

// A row is a [standing] in words, with the forms that suit it.
type row struct {
	Name string
	// Path is the server's, LinkPath is where its forms for linking go, and Proof is in each form.
	Path, LinkPath, Proof string

	State string
	// IsGood means that State is the person's own doing, and that all is well.
	IsGood  bool
	Account string
	Notes   []string
	Tools   []string

	// IsCurrent means that the person has just done something here. Message may be nil all the same.
	IsCurrent bool
	Message   *message

	// Link and Unlink are the labels of buttons, or empty. CanReload offers to look again.
	Link, Unlink string
	CanReload    bool
	Keys         []keyField
	// WantsKeys has the form for Keys open.
	WantsKeys bool
	Code      *codeLogin
}

// A keyField is where a person enters one key. A key that they have saved is never shown.
type keyField struct {
	Name    string
	IsSaved bool
}

func (s *standing) row(told report) row {
	name := s.server.Name
	r := row{Name: name, Path: serverPath(name), LinkPath: serverPath(name) + "/link", Tools: s.tools}
	r.State, r.IsGood = s.state()
	r.CanReload = s.err != nil || s.isDown()
	if s.isLinked() {
		r.Account = printable.Line(s.login.Account, maxAccountLength)
	}
	if r.IsCurrent = told.Server == name; !r.IsCurrent || told.Deed == usingCode {
		told = s.codeReport()
	}
	r.Message, r.Notes = s.message(told), s.notes()
	if s.hasUnrevoked() && (r.Message == nil || told.Deed != unlinking) {
		r.Notes = append(r.Notes, "An earlier link is no longer used, but it has not been revoked. Unlink revokes it.")
	}
	if s.err == nil {
		s.addForms(&r, told)
	}
	return r
}

func (s *standing) state() (_ string, isGood bool) {
	switch {
	case s.err != nil:
		return "Cannot be checked now", false
	case s.code.isRunning():
		return "Waiting for you", false
	case s.isRefused() && s.isLinked():
		return "Your link is not accepted", false
	case s.isRefused():
		return "Your key is not accepted", false
	case s.lacksKeys():
		return "Needs your key", false
	case s.isLinked():
		return "Linked", true
	case s.needsPerson():
		return "Not linked", false
	case s.entered != nil:
		return "Key saved", true
	case s.server.Scope == config.ScopeUser && s.server.Auth.ExchangesToken():
		return "Uses your sign-in", false
	}
	return "Needs no account of yours", false
}

func (s *standing) notes() (notes []string) {
	add := func(applies bool, note string) {
		if applies {
			notes = append(notes, note)
		}
	}
	add(s.err != nil, causeOf(s.err).explain(s.server.Name))
	add(s.offer == notOffered && s.server.Disabled, "The operator has switched this server off.")
	add(s.offer == notOffered && !s.server.Disabled, "Your agents no longer get this server.")
	add(s.offer == offeredLater, "Your agent gets this server once it signs in again.")
	add(s.offer == offeredForNow, "Your agent loses this server when its sign-in is next renewed.")
	if s.reached == nil || s.isRefused() {
		return notes
	}
	add(s.reached.State == host.StateFailed, "The server is out of order, or cannot be reached.")
	add(s.reached.State == host.StateLoginRequired, "The server waits for the operator to sign in.")
	add(s.reached.State == host.StateConnecting, "The server has not answered yet.")
	add(!s.isDown() && s.tools == nil && s.reached.Advertised > 0, "Your agents get none of its tools.")
	add(!s.isDown() && s.reached.Advertised == 0, "It has no tools.")
	return notes
}

func (s *standing) isDown() bool {
	isUp := s.reached == nil || s.reached.State == host.StateReady || s.reached.State == host.StateIdle
	return !isUp && !s.isRefused()
}

func (s *standing) addForms(r *row, told report) {
	hasFailed := func(d deed) bool { return r.Message != nil && r.Message.IsFailure && told.Deed == d }
	switch {
	case !s.holdsAnything() || s.isAsked:
	case hasFailed(unlinking):
		r.Unlink = "Try again"
	case s.needsPerson() || s.hasUnrevoked():
		r.Unlink = "Unlink"
	default:
		r.Unlink = "Remove key"
	}
	if s.offer == notOffered {
		return
	}
	for _, name := range s.server.PersonalKeys() {
		r.Keys = append(r.Keys, keyField{name, slices.Contains(s.entered, name)})
	}
	r.WantsKeys = s.lacksKeys() || s.isRefused() || s.isAsked && !s.needsPerson() || hasFailed(savingKeys)
	switch {
	case s.code.isRunning():
		r.Code = s.code
	case !s.needsPerson() || hasFailed(unlinking):
	case hasFailed(linking):
		r.Link = "Try again"
	case !s.isLinked():
		r.Link = "Link"
	case s.isAsked || s.isRefused():
		r.Link = "Link again"
	}
}

// ID is fit for an element of the page, whatever the server's name is.
func (r row) ID() string { return "server-" + strings.TrimPrefix(r.Path, serverPath("")) }
