package config

import (
	"reflect"
	"slices"

	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/config/internal/tree"
)

// A binding ties a key to its place in the model. This file has the bindings of attributes,
// and binding_blocks.go has those of blocks.
type binding struct {
	// targets are the fields of the model that hold the key. All but a few keys have one.
	targets []reflect.Value
	// read fills the targets from the key of that name, which the section may lack.
	read func(in *decode.Section, name string)
	// write writes the key, unless it has its default.
	write func(x *converter, name string)

	// check, if set, finds a value that no key of this type can have.
	check func() faults
	// nested, if set, returns the keys inside a block, or inside each block of a list.
	nested func() table
}

func target[T any](field *T) []reflect.Value { return []reflect.Value{reflect.ValueOf(field).Elem()} }

// isSet reports whether the key says anything. An empty list or map says nothing.
func (b binding) isSet() bool {
	return slices.ContainsFunc(b.targets, func(v reflect.Value) bool {
		if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
			return v.Len() > 0
		}
		return !v.IsZero()
	})
}

func (b binding) clear() {
	for _, v := range b.targets {
		v.SetZero()
	}
}

// take gives the key the value that it has in another model.
func (b binding) take(other binding) {
	for i, v := range b.targets {
		v.Set(other.targets[i])
	}
}

// one binds an attribute whose default is the zero value.
func one[T any](field *T, as form[T]) binding {
	b := binding{
		targets: target(field),
		read:    func(in *decode.Section, name string) { *field = as.read(in.Get(name)) },
		write: func(x *converter, name string) {
			if !reflect.ValueOf(field).Elem().IsZero() || x.hasWritten(name) {
				x.set(name, as.write(x, *field))
			}
		},
	}
	if as.check != nil {
		b.check = func() faults { return as.check(*field) }
	}
	return b
}

// list binds a list that means the same whether it is empty or missing.
func list[T any](field *[]T, as form[T]) binding {
	return binding{
		targets: target(field),
		read:    func(in *decode.Section, name string) { *field = decode.ListOf(in.Get(name), as.read) },
		write:   func(x *converter, name string) { x.list(name, as.writeEach(x, *field)) },
	}
}

// oneOrList binds a list whose only element may be written without brackets.
func oneOrList[T any](field *[]T, as form[T]) binding {
	b := list(field, as)
	b.read = func(in *decode.Section, name string) { *field = decode.ListOf(in.Get(name).OrList(), as.read) }
	writeList := b.write
	b.write = func(x *converter, name string) {
		if len(*field) == 1 {
			x.set(name, as.write(x, (*field)[0]))
		} else {
			writeList(x, name)
		}
	}
	return b
}

// allowList binds a list that allows nothing when it is empty, and everything when it is missing.
func allowList[T any](field *[]T, as form[T]) binding {
	return one(field, form[[]T]{
		read:  func(f decode.Field) []T { return decode.AllowList(f, as.read) },
		write: func(x *converter, items []T) string { return listText(as.writeEach(x, items)) },
	})
}

// inclusions is allowList for a filter, to which lower layers add further lists.
func inclusions(first *[]Pattern, further *[][]Pattern) binding {
	b := allowList(first, asInclusion)
	b.targets = append(b.targets, target(further)...)
	b.write = func(x *converter, name string) {
		if len(*further) > 0 && !x.describes {
			x.fail("one file cannot say what the lists of %s in several layers do", name)
		}
		for _, list := range allowLists(*first, *further) {
			x.set(name, listText(asInclusion.writeEach(x, list)))
		}
	}
	return b
}

// arguments binds a command's arguments. They are searched for credentials together,
// since one argument may be the flag that names the next.
func arguments(field *[]Value) binding {
	b := list(field, asValue)
	b.write = func(x *converter, name string) { x.list(name, each(x.vault.args(*field), x.reference)) }
	return b
}

// namedValues binds variables or headers. The name of each may show that its value is a credential.
func namedValues(field *map[string]Value) binding { return mapOf(field, asCredential) }

func textMap(field *map[string]string) binding {
	return mapOf(field, func(string) form[string] { return asText })
}

// mapOf binds a map whose keys the user chooses. as gives the form of the value under a key.
func mapOf[T any](field *map[string]T, as func(key string) form[T]) binding {
	read := func(f decode.Field) T { return as(f.Key).read(f) }
	return binding{
		targets: target(field),
		read:    func(in *decode.Section, name string) { *field = decode.MapOf(in.Get(name), read) },
		write: func(x *converter, name string) {
			write := func(key string) string { return as(key).write(x, (*field)[key]) }
			if len(*field) > 0 {
				x.set(name, x.object(sortedKeys(*field), write))
			}
		},
	}
}

// portsOrAny binds a key that is either a list of ports or a boolean.
func portsOrAny(ports *[]uint16, anyPort *bool) binding {
	listed, all := list(ports, asPort), one(anyPort, asOptIn)
	return binding{
		targets: slices.Concat(listed.targets, all.targets),
		read: func(in *decode.Section, name string) {
			switch f := in.Get(name); {
			case f.Is(tree.List):
				*ports = decode.ListOf(f, asPort.read)
			case f.Expect("true, or a list of ports", tree.Bool):
				*anyPort = f.Bool(false)
			}
		},
		write: func(x *converter, name string) {
			if *anyPort {
				all.write(x, name)
			} else {
				listed.write(x, name)
			}
		},
	}
}
