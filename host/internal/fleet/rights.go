package fleet

import (
	"context"
	"errors"

	"github.com/mooring/mooring/host/internal/catalog"
)

// granted is the rights of a family of views, until replaced is closed.
type granted struct {
	rights   *catalog.Rights
	replaced chan struct{}
}

func newGranted(rights *catalog.Rights) *granted { return &granted{rights, make(chan struct{})} }

// Rights returns those in force. Nil allows everything.
func (v *View) Rights() *catalog.Rights { return v.family.granted.Load().rights }

// SetRights replaces those of the view, and of all that were made from the same selection.
func (v *View) SetRights(rights *catalog.Rights) {
	close(v.family.granted.Swap(newGranted(rights)).replaced)
	v.family.fleet.stale.raise()
}

// Policy returns that of a server, narrowed to the view's rights.
func (v *View) Policy(s *Status) catalog.Policy { return s.Catalog.For(v.Rights()) }

// Offers is [Status.Offers] within the view's rights.
func (v *View) Offers(s *Status, method string) bool {
	return s.Offers(method) && v.Rights().Offers(&s.Catalog.Policy, method)
}

// Permit applies the view's rights and a server's policy to a tool of any snapshot. s may be nil.
func (v *View) Permit(s *Status, t *catalog.Tool) (needsApproval bool, refusal error) {
	if !s.Usable() {
		return false, errors.New("its server was removed")
	}
	if !v.Rights().AllowsTool(&s.Catalog.Policy, t) {
		return false, catalog.ErrNotGranted
	}
	return s.Catalog.Permit(t)
}

// AwaitLoss reports true once the view has no right to a tool, or false if ctx ends first.
func (v *View) AwaitLoss(ctx context.Context, s *Status, t *catalog.Tool) bool {
	for now := v.family.granted.Load(); now.rights.AllowsTool(&s.Catalog.Policy, t); now = v.family.granted.Load() {
		select {
		case <-now.replaced:
		case <-ctx.Done():
			return false
		}
	}
	return true
}
