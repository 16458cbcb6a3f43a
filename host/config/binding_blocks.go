package config

import "github.com/mooring/mooring/host/config/internal/decode"

// keyed is a pointer to a type of the model that has a table.
type keyed[T any] interface {
	*T
	keys() table
}

// labelled is a pointer to a type of the model that is written kind "NAME" { }.
type labelled[T any] interface {
	keyed[T]
	// label returns the fields that hold the block's name and position.
	label() (*string, *Pos)
}

func (s *Server) label() (*string, *Pos) { return &s.Name, &s.Pos }
func (p *Plugin) label() (*string, *Pos) { return &p.Name, &p.Pos }
func (r *Rule) label() (*string, *Pos)   { return &r.Name, &r.Pos }
func (c *Client) label() (*string, *Pos) { return &c.Name, &c.Pos }

// block binds a block that is left out when all its keys have their defaults.
func block[T any](field *T, keys func() table) binding {
	return binding{
		targets: target(field),
		nested:  keys,
		read: func(in *decode.Section, name string) {
			if section := in.Get(name).Section(); section.IsSet() {
				keys().readBlock(section)
			}
		},
		write: func(x *converter, name string) { x.optionalBlock(name, func() { keys().write(x) }) },
		check: func() faults { return keys().faults() },
	}
}

// optionalBlock binds a block that has a meaning even when it is empty. Without the block, the field is nil.
func optionalBlock[T any, P keyed[T]](field *P) binding {
	return binding{
		targets: target(field),
		nested: func() table {
			if *field == nil {
				return nil
			}
			return (*field).keys()
		},
		read: func(in *decode.Section, name string) {
			if section := in.Get(name).Section(); section.IsSet() {
				*field = new(T)
				(*field).keys().readBlock(section)
			}
		},
		write: func(x *converter, name string) {
			if *field != nil {
				x.block(name, func() { (*field).keys().write(x) })
			}
		},
	}
}

// namedBlocks binds the blocks that are written kind "NAME" { }.
func namedBlocks[T any, P labelled[T]](field *[]T) binding {
	return binding{
		targets: target(field),
		nested: func() (all table) {
			for i := range *field {
				all = append(all, P(&(*field)[i]).keys()...)
			}
			return all
		},
		read: func(in *decode.Section, kind string) {
			for _, f := range in.Named(kind) {
				item := P(new(T))
				name, pos := item.label()
				*name, *pos = f.Labels[0], Pos(f.At)
				item.keys().readBlock(f.Section())
				*field = append(*field, *item)
			}
		},
		write: func(x *converter, kind string) {
			for _, item := range *field {
				name, _ := P(&item).label()
				x.vault.owner = *name
				x.block(kind+" "+x.label(*name), func() { P(&item).keys().write(x) })
			}
		},
	}
}

// serverBlocks is namedBlocks for servers, each of which keeps its own errors.
func serverBlocks(field *[]Server) binding {
	b := namedBlocks(field)
	b.read = func(in *decode.Section, kind string) {
		for _, f := range in.Named(kind) {
			*field = append(*field, readServerBlock(f))
		}
	}
	b.write = func(x *converter, _ string) {
		for _, s := range *field {
			x.serverBlock(s)
		}
	}
	return b
}

// useBlock binds a block that names a plugin, and holds that plugin's own settings.
func useBlock(field **Use) binding {
	return binding{
		targets: target(field),
		read: func(in *decode.Section, kind string) {
			if f := in.One(kind); f.IsSet() {
				*field = readUse(f)
			}
		},
		write: func(x *converter, kind string) { x.use(kind, *field) },
	}
}

// authBlock is useBlock with the alias "oauth".
func authBlock(field **Use) binding {
	b := useBlock(field).then(func(*decode.Section, string) { *field = (*field).withAuthPlugin() })
	b.write = func(x *converter, kind string) { x.use(kind, (*field).withAuthAlias()) }
	return b
}

func approverBlock(field **Use) binding { return useBlock(field).ownedBy("approver") }

func policyBlocks(field *[]Use) binding {
	return binding{
		targets: target(field),
		read: func(in *decode.Section, kind string) {
			for _, f := range in.Named(kind) {
				*field = append(*field, *readUse(f))
			}
		},
		write: func(x *converter, kind string) {
			for _, policy := range *field {
				x.vault.owner = policy.Plugin
				x.use(kind, &policy)
			}
		},
	}
}

func auditBlock(field **Audit) binding {
	return optionalBlock(field).then(func(in *decode.Section, name string) {
		if *field != nil && (*field).Path == "" {
			in.Report.Fail(in.PosOf(name), "%s: needs the path of the log", name)
			*field = nil
		}
	})
}

// then returns b with one more step, which is taken once the key has been read.
func (b binding) then(step func(in *decode.Section, name string)) binding {
	read := b.read
	b.read = func(in *decode.Section, name string) {
		read(in, name)
		step(in, name)
	}
	return b
}

// ownedBy returns b with the word that starts the name of each variable that takes a credential's place.
func (b binding) ownedBy(owner string) binding {
	write := b.write
	b.write = func(x *converter, name string) {
		x.vault.owner = owner
		write(x, name)
	}
	return b
}
