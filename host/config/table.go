package config

import (
	"slices"

	"github.com/mooring/mooring/host/config/internal/decode"
)

// A table has the keys of one block, tied to the fields of one value of the model. The tables are in keys.go.
type table []key

// A key is one row of a table. In each optional column, the zero value is the safe one.
type key struct {
	name string
	// field is where the model keeps the key, and says how the key is read and written.
	field binding
	// check, if set, finds what is wrong with the key's value. It runs on a config from any source.
	check func() faults

	// below says what a lower layer may do with the key, and whether a project may do so without trust.
	below joining

	// These two columns are for the keys at the top level.

	// repeats means that a file may have many blocks of this kind.
	repeats bool
	// merge adds a layer's part to the config. Without it, the highest layer that sets the key decides.
	merge func(*merger, part)

	// The other columns are for the keys of a server. They cover the whole of a nested block.

	// needs is what the entry must have for the key to mean anything.
	needs requirement
	// perCall marks a key that the host applies call by call. A change to any other key restarts the server.
	// Tool caches store a digest of those other keys, so moving a key between the two sets invalidates the caches.
	perCall bool
}

// A requirement is a way of reaching a server.
type requirement int

const (
	aCommand requirement = iota + 1
	aURL
)

// named returns the zero row if the table has none of that name.
func (t table) named(name string) key {
	if i := slices.IndexFunc(t, func(k key) bool { return k.name == name }); i >= 0 {
		return t[i]
	}
	return key{}
}

// read fills the model from a section.
func (t table) read(in *decode.Section) {
	for _, k := range t {
		k.field.read(in, k.name)
	}
}

// readBlock is read for a section that has no other keys than the table's.
func (t table) readBlock(in *decode.Section) {
	t.read(in)
	in.RejectUnknown()
}

// write writes the keys that differ from their defaults.
func (t table) write(x *converter) {
	for _, k := range t {
		k.field.write(x, k.name)
	}
}

// faults checks each key on its own.
func (t table) faults() (fs faults) {
	for _, k := range t {
		if k.field.check != nil {
			fs.addNew(k.field.check().under(k.name))
		}
		if k.check != nil {
			fs = append(fs, k.check().about(k.name)...)
		}
	}
	return fs
}

// namesInUse returns the sorted names of the keys that are set and have the requirement.
func (t table) namesInUse(needs requirement) (names []string) {
	for _, k := range t {
		if k.needs == needs && k.field.isSet() {
			names = append(names, k.name)
		}
	}
	slices.Sort(names)
	return names
}

// clear sets the chosen keys to their defaults.
func (t table) clear(chosen func(key) bool) {
	for _, k := range t {
		if chosen(k) {
			k.field.clear()
		}
	}
}

// ForConnection returns s without the keys that are applied call by call. Two entries
// that are equal in this form can use the same session, so a change from one to the
// other does not restart the server.
func (s Server) ForConnection() Server {
	s.keys().clear(func(k key) bool { return k.perCall })
	return s
}
