// Package tenant reads the issuers of a provider that serves many organizations at one address, as Entra ID does.
// The metadata at such an address has a template for an issuer, and each token has the issuer of its own tenant.
package tenant

import (
	"slices"
	"strings"
)

const placeholder = "{tenantid}"

// In returns the segment of an issuer's path that stands where a template has {tenantid}. It returns "" if the two
// differ in anything else, or if the placeholder is not one whole segment of the template's path.
func In(template, issuer string) string {
	const firstOfPath = 3 // It follows the scheme, the gap between two slashes, and the host.
	wanted, given := strings.Split(template, "/"), strings.Split(issuer, "/")
	at := slices.Index(wanted, placeholder)
	if at < firstOfPath || len(given) != len(wanted) || strings.ContainsAny(given[at], "{}?#%\\") {
		return ""
	}
	if wanted[at] = given[at]; !slices.Equal(wanted, given) || strings.Trim(given[at], ".") == "" {
		return ""
	}
	return given[at]
}
