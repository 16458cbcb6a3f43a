package host

import "github.com/mooring/mooring/host/internal/catalog"

// Collisions returns the names that are claimed twice.
func (ts *Toolset) Collisions() []Collision {
	_, all := ts.complete().snapshot.Listed()
	collisions := make([]Collision, len(all))
	for i, c := range all {
		collisions[i] = ts.run.host.collision(ts.run.view().Subject(), c)
	}
	return collisions
}

// Collision is a name that is claimed twice. Its tools are left out, except one
// that had the name before the others arrived.
type Collision struct {
	Name string
	// Reserved means that one claim is the agent's own.
	Reserved bool
	Tools    []Tool
}

// String names every claimant.
func (c Collision) String() string {
	claimed := catalog.Collision{Name: c.Name, Reserved: c.Reserved}
	for _, t := range c.Tools {
		claimant := &catalog.Tool{Server: t.Server, Definition: catalog.Definition{Name: t.RemoteName}}
		claimed.Tools = append(claimed.Tools, claimant)
	}
	return claimed.String()
}

func (h *Host) collision(subject string, c catalog.Collision) Collision {
	return Collision{c.Name, c.Reserved, describeAll(subject, c.Tools, h.tool)}
}
