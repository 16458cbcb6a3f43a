// Package oauthcimd is the auth plugin for OAuth 2.1, as MCP and its authorization
// extensions use it. The guide is docs/oauth.md.
//
// # The client
//
// The plugin uses a client that the operator has registered, or else a Client ID Metadata Document if the provider
// takes those, or else it registers a client and stores that. A server with no resource metadata is treated as
// MCP 2025-03-26 has it: the server is its own provider.
//
// # Scopes
//
// Without the setting, a login asks for the scopes in the server's challenge, or else for those in its metadata. If
// the server later demands more, the plugin signs in again for the old and the new together. With the setting, a
// demand for another scope fails the call. The plugin adds offline_access if the provider lists it.
//
// # What is checked
//
//   - The server's metadata must be for its URL, or for a parent of that on the same origin.
//   - The provider's metadata must name the issuer that it was fetched for, and must offer PKCE with S256. One segment
//     of that issuer's path may be {tenantid}.
//   - A redirect must have the right state, and its iss must match exactly. If the provider promises an iss, it is
//     required.
//   - Endpoints must be https, except on loopback and at an issuer that the operator has written with http.
//   - A request that holds a secret is never redirected, and its secrets are struck from the provider's errors.
//   - The entry's client certificate goes only to the server's own origin.
//
// # A login in a file
//
// Each entry, URL and person has one versioned JSON file. It holds no secret of the config.
//
//   - One process refreshes a token, under a lock, 30 seconds before it expires. The others use the result.
//   - While the provider is down, the login is kept. If the provider refuses a refresh, a person is asked again.
//   - Room for the next token is taken before a refresh, so a full disk prevents the refresh and loses no login.
//     If saving fails all the same, calls use the token from memory, and saving is tried every second.
//   - If the host is killed during a refresh, the plugin has four more seconds to save the new token.
//   - A login that is replaced is revoked. A provider may revoke all logins of one client together, so the operator's
//     old login with the same client is revoked only at the logout.
//   - After another process has logged out, a running host stops using the old token within a minute.
//
// # A login in PostgreSQL
//
// Machines share a row if their entries have the same name, URL and settings. The first byte of its column sealed is
// the format, now 1. The rest is the JSON of a file, under AES-256-GCM with a key that HKDF-SHA256 derives from
// store_key, and is bound to the row's name. A row of a later format, or one that no key opens, is never overwritten.
// What the URL leaves out is taken from libpq's variables. Each host and each statement has three seconds.
//
// A refresh runs under the row's lock. Each machine keeps an encrypted copy of the row, which serves its calls and is
// checked about once a minute.
//
//   - While the database is away, a copy serves until its token expires. No refresh is tried, so the login is kept.
//   - If the database goes away during a refresh, the new token goes into the copy, and is offered to the database
//     every second. Another machine finds the row's claim, and waits ten seconds for that token. It then refreshes
//     with the old refresh token, for which a provider that revokes on reuse ends the login.
//   - If a machine hangs while it holds the lock, PostgreSQL ends its transaction after 90 seconds.
package oauthcimd
