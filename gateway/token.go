package gateway

import (
	"cmp"
	"crypto/rand"
	"encoding/json"

	"github.com/mooring/mooring/gateway/internal/access"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
)

// A Token lets its holders use a [Handler].
type Token struct {
	// Name appears in prompts and in the audit log.
	Name, Secret string
	// OtherSecrets are taken too, so that one can replace another while both are in use. All are one caller, who keeps
	// their sessions and tasks for as long as each call of [Handler.SetTokens] leaves them a secret that they had.
	OtherSecrets []string
	// Subject is the person whose instances of servers it uses, and defaults to Name.
	// Operator gives it the operator's own instances instead, with the operator's logins.
	Subject  string
	Operator bool
	// Anonymous, in place of a Secret, lets in every request that has no other token.
	Anonymous bool
	// Claims, in place of a Secret, gives its rights to each person whose token from the [Provider] has them
	// all: equal to the claim of that name, or in its list. A person has the rights of all that they match.
	Claims map[string]string
	// Servers limits it to some of the handler's servers, unless it is nil.
	Servers []string
	// Tools limits it to some of their tools, by their imported names. Its Enabled is not used.
	Tools config.Filter
	// Resources and Prompts are as in a [host.Grant].
	Resources, Prompts config.Filter
	// ApprovesOwnCalls has its holder asked about the calls that it allows, in place of the host's approver. They are
	// asked by their client's form, or else on [Provider.ApprovalPage]. With neither, the host's approver is asked.
	ApprovesOwnCalls bool
}

func (t Token) role() access.Role {
	return access.Role{
		Name:      t.Name,
		Claims:    t.Claims,
		Servers:   t.Servers,
		Tools:     t.Tools,
		Resources: t.Resources,
		Prompts:   t.Prompts,

		ApprovesOwnCalls: t.ApprovesOwnCalls,
	}
}

func (t Token) secrets() []string { return append([]string{t.Secret}, t.OtherSecrets...) }

// A bearer is the caller that a token stands for, whatever the token allows.
type bearer struct {
	name, subject string
	operator      bool
}

func (t Token) bearer() bearer { return bearer{t.Name, t.Subject, t.Operator} }

func (b bearer) caller() remoteCaller {
	if b.operator {
		return remoteCaller{}
	}
	return remoteCaller{subject: cmp.Or(b.subject, b.name, rand.Text())} // An empty subject would be the operator.
}

// grantsOf never returns nil, since to the host that would allow everything.
func grantsOf(rights access.Rights) []host.Grant {
	grants := make([]host.Grant, len(rights))
	for i, r := range rights {
		grants[i] = host.Grant{
			Servers: r.Servers, Tools: r.Tools, Resources: r.Resources, Prompts: r.Prompts,
			ApprovesOwnCalls: r.ApprovesOwnCalls,
		}
	}
	return grants
}

// RightsOf returns the name and the grants that a handler with these tokens gives a caller. That caller is a person
// with claims, a JSON object, or else the holder of the token of some name. It reports false for one who is not let in.
func RightsOf(tokens []Token, holder string, claims json.RawMessage) (name string, _ []host.Grant, ok bool) {
	var rights access.Rights
	for _, t := range tokens {
		if claims != nil && t.Claims != nil || claims == nil && t.Name == holder {
			rights = append(rights, t.role())
		}
	}
	if claims != nil {
		rights = rights.Matching(claims)
	}
	return rights.Name(), grantsOf(rights), rights != nil
}
