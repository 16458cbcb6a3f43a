package account

import (
	"net/url"

	"github.com/mooring/mooring/internal/secret/seal"
)

// A report says how a form has fared. It travels in the address of the page that shows it, so that it needs no store.
// It is sealed, so that nobody else can put words on the page.
type report struct {
	Server string `json:"s,omitempty"`
	// Deed is empty if the form failed before it was looked at.
	Deed deed `json:"d,omitempty"`
	// Cause is empty unless the deed has failed.
	Cause cause `json:"c,omitempty"`
	// Detail is a sentence of Mooring's own.
	Detail string `json:"t,omitempty"`
}

// A deed is what a person has set out to do at a server.
type deed string

const (
	linking    deed = "link"
	unlinking  deed = "unlink"
	savingKeys deed = "keys"
	// usingCode has no result of its own, since the [codeLogin] has that.
	usingCode  deed = "code"
	cancelling deed = "cancel"
)

const reportParameter = "report"

// reportAt sends the browser to a page that shows r.
func (v *visit) reportAt(page string, r report) {
	sealed := seal.ToText(v.site.key, []byte(reportParameter), r)
	_ = v.redirect(page + "?" + url.Values{reportParameter: {sealed}}.Encode())
}

// report returns the one in the visit's address, or the zero value.
func (v *visit) report() report {
	r, _ := seal.FromText[report](v.site.key, []byte(reportParameter), v.req.URL.Query().Get(reportParameter))
	return r
}
