package fleet

import (
	"cmp"
	"errors"

	"github.com/mooring/mooring/host/internal/catalog"
)

// ErrNotExposed is the reason for what a view's selection leaves out, which no config decides.
var ErrNotExposed = errors.New("its server is not exposed to this caller")

// A Lack says which tool a caller has meant by a name that is not in its tool set. It is for the operator's
// records, since the caller may not know that the tool exists.
type Lack struct {
	// Server is empty if no server could have the name. RemoteTool is empty if the server has listed no such tool.
	Server, RemoteTool string
	// Reason is nil if nothing keeps the tool from the caller. It may be [catalog.ErrNotGranted].
	Reason error
}

// Lack looks among all the servers of the config, and starts none.
func (v *View) Lack(name string) (likeliest Lack) {
	naming, only := v.Naming(), v.family.only
	for _, e := range v.family.fleet.Current().Entries {
		if only != "" && only != e.Config.Name || !naming.MayOwn(e.Policy(), name) {
			continue
		}
		s := cmp.Or(v.selected(e), e.Overview())
		lack := Lack{Server: e.Config.Name, Reason: v.whyNotSelected(e)}
		if lack.RemoteTool = naming.OwnName(s.Catalog, name); lack.RemoteTool != "" {
			tool, skipped := s.Catalog.Find(lack.RemoteTool)
			if lack.Reason = cmp.Or(lack.Reason, skipped); lack.Reason == nil {
				_, lack.Reason = v.Permit(s, tool)
			}
			return lack
		}
		if s.Listing != nil {
			lack.Reason = nil // The name is wrong, whatever else holds of the server.
		}
		if likeliest.Server == "" && (naming.Bare || !e.Config.NoPrefix) {
			likeliest = lack
		}
	}
	return likeliest
}

func (v *View) whyNotSelected(e *Entry) error {
	switch {
	case e.Config.Disabled:
		return errors.New("its server is disabled")
	case !v.Rights().AllowsServer(e.Config.Name):
		return catalog.ErrNotGranted
	case !v.Selects(&e.Config):
		return ErrNotExposed
	}
	return nil
}
