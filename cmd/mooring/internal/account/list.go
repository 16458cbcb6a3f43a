package account

import (
	"net/http"
)

// A list is the content of the page at [Path].
type list struct {
	Rows  []row
	Setup setup
	// Refresh signs the person in again, unasked, to learn their groups as they are now.
	Refresh string
}

// showServers also has those at which a person holds something and that they may no longer use, so that they can
// unlink them.
func (p *Page) showServers(v *visit, s *session) error {
	ctx, told := v.req.Context(), v.report()
	rights, err := p.rightsOf(ctx, s)
	if err != nil {
		return err
	}
	q := inquiry{p, s}
	all := q.standings(ctx, rights)
	if err := q.addTools(ctx, rights, all); err != nil {
		return err
	}
	page := list{Setup: setupFor(v.provider), Refresh: signInPath(Path, false)}
	for _, now := range all {
		wasUnlinked := told.Server == now.server.Name && told.Deed == unlinking
		if now.offer != notOffered || now.holdsAnything() || wasUnlinked {
			r := now.row(told)
			r.Proof = s.Proof
			page.Rows = append(page.Rows, r)
		}
	}
	return v.render(http.StatusOK, "list.html", "Your servers", page)
}
