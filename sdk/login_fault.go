package sdk

import "errors"

// A LoginFault says who made a login or a logout fail, so that a page can tell a person in its own words.
// Add one to an error with [Tag]. It keeps its identity across the plugin boundary.
type LoginFault int

// The faults. The provider is whoever signs people in to the server, and the store is where logins are kept.
const (
	// LoginDeclined means that the person did not consent, or that the provider did not let them.
	LoginDeclined LoginFault = iota + 1
	// LoginExpired means that the login must be begun again, as when its code has expired.
	LoginExpired
	// LoginRevoked means that the provider revoked the new login together with the login that it replaced.
	LoginRevoked
	// LoginProviderRefused is an answer that waiting will not change.
	LoginProviderRefused
	// LoginProviderFailed and LoginServerFailed are an error that may pass, or a connection that could not be made.
	LoginProviderFailed
	LoginServerFailed
	// LoginProviderSilent and LoginServerSilent mean that no answer came in time.
	LoginProviderSilent
	LoginServerSilent
	// LoginStoreFailed means that the store could not be read or written.
	LoginStoreFailed
)

func (LoginFault) Error() string { return "the login failed" }

// LoginFaultOf returns the fault that err matches, or zero.
func LoginFaultOf(err error) LoginFault {
	for fault := LoginDeclined; fault <= LoginStoreFailed; fault++ {
		if errors.Is(err, fault) {
			return fault
		}
	}
	return 0
}
