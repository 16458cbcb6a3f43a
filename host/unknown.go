package host

import (
	"errors"
	"fmt"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/login"
	"github.com/mooring/mooring/internal/text/suggest"
	"github.com/mooring/mooring/sdk"
)

// maxNameBytes is longer than the name of any tool. An error need not repeat a longer name.
const maxNameBytes = 1000

// whyUnknown says why a name is not in the tool set, as far as the run may know.
func (ts *Toolset) whyUnknown(name string) error {
	h, view := ts.run.host, ts.run.view()
	if len(name) > maxNameBytes {
		name = ts.run.redactor().Excerpt(name, 200)
	}
	if _, collision := ts.snapshot.Find(name); collision != nil {
		return sdk.Tag(fmt.Errorf("%w: %v", ErrCollision, h.collision(view.Subject(), *collision)), ErrUnknownTool)
	}
	if tools := ts.snapshot.AppTools(name); len(tools) > 1 {
		collision := h.collision(view.Subject(), catalog.Collision{Name: name, Tools: tools})
		err := fmt.Errorf("%w: the apps of several servers have it; %v", ErrCollision, collision)
		return sdk.Tag(err, ErrUnknownTool)
	}
	for _, s := range view.Servers() {
		imported := name
		if ts.snapshot.Bare {
			imported = s.Catalog.Name(name)
		}
		if s.Catalog.MayOwn(imported) && view.Rights().AllowsName(s.Config.Name, imported) {
			if err := ts.run.whyLacks(s, name); err != nil {
				return err
			}
		}
	}
	tools, _ := ts.snapshot.Listed()
	var known []string
	for _, t := range tools {
		if !t.App.NotForModels {
			known = append(known, ts.snapshot.NameOf(t))
		}
	}
	return sdk.Tag(suggest.Unknown("tool", name, known), ErrUnknownTool)
}

// whyLacks says why a server that could have a tool does not. It returns nil if the server knows of no reason.
func (r *Run) whyLacks(s *fleet.Status, name string) error {
	h, server := r.host, s.Config.Name
	if reason := r.view().Naming().WhyNot(s.Catalog, name); reason != nil {
		return sdk.Tag(fmt.Errorf("the tool %s was left out: %w", name, reason), ErrUnknownTool)
	}
	if s.Listing == nil && s.Health.Err != nil {
		return login.PointToPage(&r.shared, server, failure.Unavailable(server, r.redactor().Error(s.Health.Err)))
	}
	if s.Starting() && (h.opts.StartWait > 0 || s.Scoped()) {
		return failure.Unavailable(server, errors.New("it is still starting"))
	}
	return nil
}
