package oauthcimd

import (
	"errors"
	"net/url"
	"sync"

	"github.com/mooring/mooring/sdk"
)

// An agent has the parts that do the work of one call to the plugin, for one server and person.
// Each part has one job, and uses only parts that are made before it in [assemble].
type agent struct {
	records   *records
	discovery *discovery
	endpoints *endpoints
	renewer   *renewer
	revoker   *revoker
	logins    *logins
}

func (s *scheme) newAgent(server sdk.Server) (*agent, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	u, err := url.Parse(server.URL)
	if err != nil || u.Host == "" {
		return nil, errors.New("OAuth needs a server with a url")
	}
	if server.StateDir == "" {
		return nil, errors.New("OAuth needs a state folder for its tokens")
	}
	if server.Subject != "" && s.IDPToken != "" {
		return nil, errors.New(`idp_id_token is one person's, and cannot serve scope = "user"; ` +
			"remove it, and each signs in")
	}
	u = asHTTP(u)
	s.opening.Do(func() { s.store, s.storeErr = s.openStore(server) })
	if s.storeErr != nil {
		return nil, s.storeErr
	}
	return assemble(&s.settings, s.store, server, u), nil
}

// assemble makes the parts for a server whose URL is u.
func assemble(s *settings, store store, server sdk.Server, u *url.URL) *agent {
	anonymous := sync.OnceValues(server.AnonymousClient)
	configured := sync.OnceValues((&sdk.Link{Server: server}).HTTPClient)

	records := &records{store: store, key: recordKey(server.Name, u, server.Subject), fingerprint: s.fingerprint()}
	addresses := &addressPolicy{server: u, issuers: []string{s.Issuer, s.IDPIssuer}}
	discovery := &discovery{server: u, settings: s, addresses: addresses, anonymous: anonymous, configured: configured}
	endpoints := &endpoints{settings: s, anonymous: anonymous, reserveSave: store.reserve}
	registrar := &registrar{settings: s, hostName: server.ClientName, anonymous: anonymous}

	idp := &identityProvider{settings: s, discovery: discovery, endpoints: endpoints}
	minter := &minter{settings: s, subjectToken: server.SubjectToken, endpoints: endpoints, idp: idp}
	person := &personFlows{settings: s, addresses: addresses, registrar: registrar, endpoints: endpoints}
	renewer := &renewer{settings: s, records: records, discovery: discovery, minter: minter}
	revoker := &revoker{settings: s, records: records, endpoints: endpoints}

	return &agent{
		records:   records,
		discovery: discovery,
		endpoints: endpoints,
		renewer:   renewer,
		revoker:   revoker,
		logins: &logins{
			settings: s, records: records, discovery: discovery,
			registrar: registrar, idp: idp, minter: minter, person: person, renewer: renewer, revoker: revoker,
			isPersons: server.Subject != "",
		},
	}
}
