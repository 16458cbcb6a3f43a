package sdk

import (
	"context"
	"crypto/tls"
	"net/http"
	"time"
)

// An Auth obtains credentials for one server. It may also be a [Challenger], an [Observer],
// a [Signer], an [Account], a [Linker] and a [MultiUser]. All methods may be called concurrently.
type Auth interface {
	// Credentials returns the headers for a request, or none if it has nothing
	// yet. It never asks a person.
	Credentials(ctx context.Context, server Server, req Request) (Credentials, error)
}

// Request is an HTTP request that is about to be sent.
type Request struct {
	Method, URL string
	// Headers are the request's own, for schemes that sign them.
	Headers http.Header
	// BodySHA256 is the digest of its body.
	BodySHA256 []byte
}

// Credentials authenticate a request. The host redacts them wherever they appear.
type Credentials struct {
	Headers http.Header
	// ID comes back in a [Challenge], to tell which credential was refused. It
	// must not be secret.
	ID string
	// ReuseUntil lets the host use Headers for any request to this server until
	// then, or until they are refused. Zero means that it asks every time.
	ReuseUntil time.Time
	// Observe names the headers that an [Observer] wants of the response.
	Observe []string
}

// An Observer sees headers of the responses that are no 401 or 403, such as the next nonce.
type Observer interface {
	// Observe is called for a response that has any of [Credentials.Observe]. The response
	// waits for it, for two seconds at most. The host then reuses no earlier credentials.
	Observe(ctx context.Context, server Server, response Response)
}

// Response is a server's answer to a request.
type Response struct {
	Status int
	// Headers are only those that were asked for.
	Headers http.Header
	// CredentialID is the ID of the credentials that were sent.
	CredentialID string
}

// A Signer has a TLS client certificate whose key stays in the plugin. It is offered to
// the origin of the server's URL, unless the entry has a [TLS.CertFile].
type Signer interface {
	// ClientCertificate returns a certificate whose PrivateKey is a [crypto.Signer], such as
	// a hardware key, or the zero value for none. A handshake calls it twice, and fails if
	// the leaf has changed in between. The key may be used concurrently. It never asks a person.
	ClientCertificate(ctx context.Context, server Server) (tls.Certificate, error)
}

// A Challenger acts on a server's 401 or 403. For an [Auth] that is not one, the
// host asks for credentials again after a first 401, and then gives up.
type Challenger interface {
	// Challenge returns nil to have the request tried again with new
	// credentials, at most three times in all. ui is nil at first: return
	// [ErrLoginRequired] if somebody must be asked, and the host calls again with
	// a ui if it has one. Return [ErrGiveUp] if other credentials would not help.
	Challenge(ctx context.Context, server Server, challenge Challenge, ui LoginUI) error
}

// Challenge is a server's refusal of a request.
type Challenge struct {
	Status int
	// Headers are those of the response, such as WWW-Authenticate.
	Headers http.Header
	// CredentialID is the ID of the credentials that were sent.
	CredentialID string
	// Attempt counts this request's refusals, from 1.
	Attempt int
	// Body is the first 64 KiB of the response. A transport that was built before this field sends none.
	Body []byte
	// Request is what was refused, without its credentials. The host fills it in.
	Request Request
}

// An Account is an [Auth] that keeps a login between runs.
type Account interface {
	// Login signs in, whether or not a login is stored.
	Login(ctx context.Context, server Server, login Login) (LoginStatus, error)
	// Status reports on the stored login without contacting the server.
	Status(ctx context.Context, server Server) (LoginStatus, error)
	// Logout revokes and forgets the stored login, if there is one.
	Logout(ctx context.Context, server Server) error
}

// A MultiUser is an [Auth] that may serve an entry whose scope is "user". No other does.
type MultiUser interface {
	// KeepsLoginsApart promises that what one [Server.Subject] has obtained is never
	// used for another, nor for the operator. It is called on the prototype.
	KeepsLoginsApart() bool
}

// Login asks an [Account] to sign in.
type Login struct {
	// Flow is empty for the scheme's usual way. The mooring command also asks
	// for "device", and for "client-metadata", which signs nobody in and
	// returns a [LoginStatus.Document].
	Flow string
	// UI is nil when nobody can be asked.
	UI LoginUI
}

// LoginStatus describes a stored login. It holds no secret.
type LoginStatus struct {
	LoggedIn bool
	// Detail is one line for a person, such as the issuer and scopes.
	Detail string
	// Expires is when a person must sign in again, or zero if that is unknown.
	Expires time.Time
	// Document is text that the flow produced for the operator to keep.
	Document string
	// Account names whose account it is, such as by an email address, if the provider has said.
	Account string
	// Unattended means that the settings need no person to sign in.
	Unattended bool
	// Unrevoked means that an earlier login is no longer used, and that Logout has yet to revoke it.
	Unrevoked bool
}

// LoginUI reaches the person who signs in. Its methods may be called concurrently.
type LoginUI interface {
	// OpenURL shows an address and opens it in a browser if it can. It does not
	// wait for the person.
	OpenURL(ctx context.Context, url string) error
	// ShowCode shows a code to be entered at an address, on any device.
	ShowCode(ctx context.Context, url, code string) error
	// Prompt waits for one line of text, or until ctx ends. It fails at once if
	// the person cannot type.
	Prompt(ctx context.Context, message string) (string, error)
}
