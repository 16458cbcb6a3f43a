package edit

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// A Field is a member of an entry. Its value is JSON, whatever the file's syntax.
type Field struct{ Key, Value string }

// An Entry is one as it is written. Its source may hold secrets.
type Entry struct {
	Name   string `json:"name"`
	Source string `json:"source"`
}

// An object is a parsed file, or a part of one. It is only ever compared.
type object = map[string]any

// A Syntax edits the entries below one key at the top of a file.
type Syntax interface {
	parse(t text) (object, error)
	// format returns the source of an entry, which is what add takes and cut returns.
	format(t text, key, name string, fields []Field) string
	// add and cut parse the text a fixed number of times, however many entries they are given.
	add(t text, key string, sources []string) text
	cut(t text, key string, names []string) (_ text, sources map[string]string)
	// replace gives each of the entries a new source, in the place of the old one.
	replace(t text, key string, entries []Entry) text
	// amend returns the source of an entry without the dropped keys, and with the fields.
	amend(key string, entry Entry, dropped []string, fields []Field) string
	// cutKey removes a key that has no entries.
	cutKey(t text, key string) text
}

// A Document is a file's content with entries by name. Each change is read back, and
// refused unless it is the only one.
type Document struct {
	syntax    Syntax
	key, mark string
	text      text
	parsed    object
}

// Open fails if the content does not parse. Its errors quote none of it.
func Open(syntax Syntax, content []byte, key string) (d *Document, err error) {
	d = &Document{syntax: syntax, key: key}
	d.text, d.mark = textOf(content)
	if d.parsed, err = syntax.parse(d.text); err != nil {
		return nil, err
	}
	if _, isObject := d.parsed[key].(object); !isObject && d.parsed[key] != nil {
		return nil, fmt.Errorf("%s is not a map of entries", key)
	}
	return d, nil
}

// Bytes returns the content as it is now.
func (d *Document) Bytes() []byte { return []byte(d.mark + string(d.text)) }

// HasKey reports whether the key is there, with or without entries.
func (d *Document) HasKey() bool {
	_, has := d.parsed[d.key]
	return has
}

// Has reports whether an entry is there.
func (d *Document) Has(name string) bool {
	_, has := d.entries(d.parsed)[name]
	return has
}

// IsEmpty reports whether there is no entry.
func (d *Document) IsEmpty() bool { return len(d.entries(d.parsed)) == 0 }

func (d *Document) entries(of object) object {
	entries, _ := of[d.key].(object)
	return entries
}

// Names returns those of the entries, sorted.
func (d *Document) Names() []string { return slices.Sorted(maps.Keys(d.entries(d.parsed))) }

// Values returns those of an entry's fields.
func (d *Document) Values(name string) Values { return valuesOf(d.entries(d.parsed)[name]) }

// Settings returns all that the top of the file has besides the entries.
func (d *Document) Settings() Values {
	settings := valuesOf(d.parsed)
	delete(settings, d.key)
	return settings
}

// Sources returns the source of each entry, by name.
func (d *Document) Sources() map[string]string {
	if d.IsEmpty() {
		return map[string]string{}
	}
	_, sources := d.syntax.cut(d.text, d.key, d.Names())
	return sources
}

// Format returns the source of a new entry.
func (d *Document) Format(name string, fields []Field) string {
	return d.syntax.format(d.text, d.key, name, fields)
}

// AddAll adds all the entries or none. Each source is from this document, or from another of its syntax and key.
func (d *Document) AddAll(entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	var names, sources []string
	for _, entry := range entries {
		names, sources = append(names, entry.Name), append(sources, entry.Source)
	}
	return d.accept(d.syntax.add(d.text, d.key, sources), names, true)
}

// CutAll removes all the named entries or none. Each must be there.
func (d *Document) CutAll(names []string) error {
	return applyOrBlame(d, names, func(d *Document, names []string) error {
		next, _ := d.syntax.cut(d.text, d.key, names)
		return d.accept(next, names, false)
	})
}

// ReplaceAll gives new sources to all the entries or to none. Each must be there, and keeps its place.
func (d *Document) ReplaceAll(entries []Entry) error {
	return applyOrBlame(d, entries, func(d *Document, entries []Entry) error {
		names := make([]string, len(entries))
		for i, entry := range entries {
			names[i] = entry.Name
		}
		changed := *d
		if err := changed.accept(d.syntax.replace(d.text, d.key, entries), names, true); err != nil {
			return err
		}
		for _, entry := range entries {
			if alone := d.ValuesIn(entry); len(alone) > 0 && !maps.Equal(changed.Values(entry.Name), alone) {
				return d.cannotEdit(entry.Name)
			}
		}
		*d = changed
		return nil
	})
}

// applyOrBlame makes a change to many entries at once. If that fails, it halves the list until the error names the
// entry at fault.
func applyOrBlame[T any](d *Document, entries []T, change func(*Document, []T) error) error {
	if len(entries) == 0 {
		return nil
	}
	err := change(d, entries)
	if err == nil || len(entries) == 1 {
		return err
	}
	for _, half := range [][]T{entries[:len(entries)/2], entries[len(entries)/2:]} {
		trial := *d
		if err := applyOrBlame(&trial, half, change); err != nil {
			return err
		}
	}
	return err
}

// CutKey removes the key, if it has no entries.
func (d *Document) CutKey() error {
	if !d.HasKey() || !d.IsEmpty() {
		return nil
	}
	return d.accept(d.syntax.cutKey(d.text, d.key), []string{""}, false)
}

// accept takes a text that differs in the named entries alone.
func (d *Document) accept(next text, names []string, present bool) error {
	parsed, err := d.syntax.parse(next)
	isAmiss := func(name string) bool {
		_, has := d.entries(parsed)[name]
		return has != present
	}
	if err != nil || slices.ContainsFunc(names, isAmiss) || !equalApartFrom(parsed, d.parsed, d.key) ||
		!equalApartFrom(d.entries(parsed), d.entries(d.parsed), names...) {
		return d.cannotEdit(names[0])
	}
	d.text, d.parsed = next, parsed
	return nil
}

func (d *Document) cannotEdit(name string) error {
	return fmt.Errorf("the entry %q cannot be edited alone, as %s is written; "+
		"give each entry lines of its own, with no repeated key and no anchor", name, d.key)
}

func equalApartFrom(a, b object, keys ...string) bool {
	rest := func(o object) object {
		kept := object{}
		maps.Copy(kept, o)
		for _, key := range keys {
			delete(kept, key)
		}
		return kept
	}
	return reflect.DeepEqual(rest(a), rest(b))
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func syntaxError(syntax string, line int) error {
	return fmt.Errorf("it is not valid %s, at line %d", syntax, line)
}
