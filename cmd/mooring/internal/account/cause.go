package account

import (
	"errors"

	"github.com/mooring/mooring/sdk"
)

// A cause is why something has failed, in as much detail as is of use to a person. The error itself goes to the log.
type cause string

const (
	declined        cause = "declined"
	expired         cause = "expired"
	revokedTogether cause = "revoked together"
	providerRefused cause = "provider refused"
	providerFailed  cause = "provider failed"
	providerSilent  cause = "provider silent"
	serverFailed    cause = "server failed"
	serverSilent    cause = "server silent"
	storeFailed     cause = "store failed"
	pageTooOld      cause = "page too old"
	interrupted     cause = "interrupted"
	unfitKey        cause = "unfit key"
	unknownCause    cause = "unknown"
)

const (
	waitAdvice     = "Try again in a minute."
	operatorAdvice = "If that happens again, ask the operator, whose log has the details."
)

// causeOf returns "" for nil.
func causeOf(err error) cause {
	if err == nil {
		return ""
	} else if errors.Is(err, errStore) {
		return storeFailed
	}
	switch sdk.LoginFaultOf(err) {
	case sdk.LoginDeclined:
		return declined
	case sdk.LoginExpired:
		return expired
	case sdk.LoginRevoked:
		return revokedTogether
	case sdk.LoginProviderRefused:
		return providerRefused
	case sdk.LoginProviderFailed:
		return providerFailed
	case sdk.LoginProviderSilent:
		return providerSilent
	case sdk.LoginServerFailed:
		return serverFailed
	case sdk.LoginServerSilent:
		return serverSilent
	case sdk.LoginStoreFailed:
		return storeFailed
	}
	return unknownCause
}

// explain says what has happened, and what to do about it.
func (c cause) explain(server string) string {
	provider := "The sign-in service of " + server
	switch c {
	case declined:
		return "You did not give your consent, or the sign-in service of " + server + " did not let you."
	case expired:
		return "It was not finished in time, or the server's settings changed meanwhile."
	case revokedTogether:
		return provider + " ended the new link together with your earlier one. Another try will work."
	case providerRefused:
		return provider + " refused. " + operatorAdvice
	case providerFailed:
		return provider + " is out of order, or cannot be reached. " + waitAdvice
	case providerSilent:
		return provider + " did not answer in time. " + waitAdvice
	case serverFailed:
		return "The server is out of order, or cannot be reached. " + waitAdvice
	case serverSilent:
		return "The server did not answer in time. " + waitAdvice
	case storeFailed:
		return "Mooring could not use its database. " + waitAdvice
	case pageTooOld:
		return "Your sign-in to this page had ended, so nothing was changed. Try again."
	case interrupted:
		return "Mooring was restarted while it waited for you."
	case unfitKey:
		return "Check that you have copied the whole key, and nothing else."
	}
	return "Something is wrong with how Mooring is set up. Ask the operator, whose log has the details."
}
