package catalog

import "iter"

// NameOf returns the name by which the table lists one of its tools.
func (t Table) NameOf(tool *Tool) string {
	if t.Bare {
		return tool.Bare
	}
	return tool.Imported
}

// MayOwn reports whether a server under a policy could have a tool or a prompt that the table lists by a name.
func (t Table) MayOwn(p *Policy, name string) bool { return t.Bare || p.MayOwn(name) }

// WhyNot returns why the tool that would have a name in the table was left out of a catalog, if it was.
func (t Table) WhyNot(c *Catalog, name string) error {
	for _, skip := range c.Skipped {
		if t.wouldName(c, skip.Name, name) {
			return skip.Reason
		}
	}
	return nil
}

// OwnName returns the server's own name for the tool that has or would have a name in the table, or "".
func (t Table) OwnName(c *Catalog, name string) string {
	if kept := (Table{Catalogs: []*Catalog{c}, Bare: t.Bare}).claimants(name); len(kept) > 0 {
		return kept[0].Name
	}
	for _, skip := range c.Skipped {
		if t.wouldName(c, skip.Name, name) {
			return skip.Name
		}
	}
	return ""
}

func (t Table) wouldName(c *Catalog, own, name string) bool {
	if t.Bare {
		return c.Bare(own) == name
	}
	return c.Name(own) == name || name != "" && c.Hashed(own) == name
}

// byName yields the tools that claim each name.
func (t Table) byName(tools []*Tool) iter.Seq[[]*Tool] {
	if !t.Bare {
		return byImportedName(tools)
	}
	return func(yield func([]*Tool) bool) {
		for _, tool := range tools {
			if claimants := t.claimants(tool.Bare); claimants[0] == tool && !yield(claimants) {
				return
			}
		}
	}
}
