package account

import (
	"context"
	"errors"

	"github.com/mooring/mooring/host/config"
)

// An attempt is one try of a person's to link an account, from their list or from an agent's link.
type attempt struct {
	Subject string `json:"subject"`
	Server  string `json:"server"`
	// LinkID and LinkPath are those of the agent's link, if there is one.
	LinkID   string `json:"link_id,omitempty"`
	LinkPath string `json:"link_path,omitempty"`
}

// page returns the one at which the attempt began, and can be made again.
func (a attempt) page() string {
	if a.LinkPath != "" {
		return a.LinkPath
	}
	return Path
}

// tell sends the browser to the list if the attempt has worked, and otherwise back to where it began.
func (a attempt) tell(v *visit, why cause) error {
	page := a.page()
	if why == "" {
		page = Path
	}
	v.reportAt(page, report{Server: a.Server, Deed: linking, Cause: why})
	return nil
}

// takesLogin reports whether an entry may have a login for each person.
func takesLogin(s *config.Server) bool {
	return s.Scope == config.ScopeUser && s.Auth != nil && !s.Auth.ExchangesToken()
}

func (p *Page) linkServer(v *visit, s *session) error {
	rights, err := p.rightsOf(v.req.Context(), s)
	if err != nil {
		return err
	}
	server := p.personalServer(v.req.PathValue("server"))
	if server == nil || rights.offerOf(server) == notOffered {
		return unknownServer
	}
	return p.attemptLink(v, attempt{Subject: s.Subject, Server: server.Name}, server)
}

// attemptLink takes the keys in a form if it has any, and otherwise begins a login.
func (p *Page) attemptLink(v *visit, a attempt, server *config.Server) error {
	if v.req.PostForm.Has(keysField) {
		return p.saveKeys(v, a, server)
	} else if !takesLogin(server) {
		return unknownServer
	}
	err := p.beginRedirectLogin(v, a)
	if errors.Is(err, errors.ErrUnsupported) {
		err = p.beginCodeLogin(v, a)
	}
	if err == nil || v.req.Context().Err() != nil { // A second click ends the request of the first.
		return nil
	}
	return a.tell(v, p.conclude(v.req.Context(), a, err))
}

// conclude records how an attempt has ended. err is the host's, in which secrets are masked, or nil.
func (p *Page) conclude(ctx context.Context, a attempt, err error) cause {
	if err != nil {
		p.Log.Warn("an account was not linked", "server", a.Server, "subject", a.Subject, "error", err)
		return causeOf(err)
	}
	p.Log.Info("an account was linked", "server", a.Server, "subject", a.Subject)
	if a.LinkID != "" {
		_ = usedLinks.put(ctx, p.Store, a.LinkID, new(true)) // Otherwise the link expires.
	}
	return ""
}
