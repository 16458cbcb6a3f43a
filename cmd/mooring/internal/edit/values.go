package edit

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Values are the fields of an entry, by key. Each is JSON in one spelling, so that equal values are equal text.
type Values map[string]string

func valuesOf(parsed any) Values {
	members, _ := parsed.(object)
	values := Values{}
	for key, value := range members {
		var encoded bytes.Buffer
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(value) // What JSON cannot say is empty.
		values[key] = strings.TrimSpace(encoded.String())
	}
	return values
}

// Fields returns the values in the order of their keys.
func (v Values) Fields() (fields []Field) {
	for _, key := range slices.Sorted(maps.Keys(v)) {
		fields = append(fields, Field{key, v[key]})
	}
	return fields
}

// ValuesIn returns the values of an entry that need not be in the document. A source that refers to another part of
// its file, as a YAML alias does, has none.
func (d *Document) ValuesIn(entry Entry) Values { return valuesOf(d.parseAlone(entry)) }

// parseAlone returns nil for an entry that is not a map.
func (d *Document) parseAlone(entry Entry) object {
	parsed, _ := d.syntax.parse(d.syntax.add(d.text.lines("\n"), d.key, []string{entry.Source}))
	members, _ := d.entries(parsed)[entry.Name].(object)
	return members
}

// Amended returns an entry that has these values, with the dropped keys taken out and the fields set.
// The rest of its source stays as it is written, unless its layout forces the whole entry to be written anew.
// The document does not change.
func (d *Document) Amended(entry Entry, values Values, dropped []string, fields []Field) Entry {
	dropped = slices.Clone(dropped)
	for _, f := range fields {
		dropped = append(dropped, f.Key)
	}
	kept := maps.Clone(values)
	maps.DeleteFunc(kept, func(key, _ string) bool { return slices.Contains(dropped, key) })
	anew := Entry{entry.Name, d.Format(entry.Name, slices.Concat(fields, kept.Fields()))}
	if d.parseAlone(entry) == nil {
		return anew
	}
	amended := Entry{entry.Name, d.syntax.amend(d.key, entry, dropped, fields)}
	if !maps.Equal(d.ValuesIn(amended), d.ValuesIn(anew)) {
		return anew
	}
	return amended
}

func sourcesByName(entries []Entry) map[string]string {
	sources := make(map[string]string, len(entries))
	for _, entry := range entries {
		sources[entry.Name] = entry.Source
	}
	return sources
}
