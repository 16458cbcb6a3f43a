// Package form reads the form of an elicitation, and checks a person's answers to it.
package form

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Field is one property of a form, in the subset of JSON Schema that MCP allows.
type Field struct {
	Name, Title, Description string
	// Type is string, number, integer, boolean or array.
	Type, Format string
	Required     bool
	// Options are the values of the field, or of its list's items. They are nil if any value will do.
	Options []Option
	// Value starts as the default, unless that breaks the field's own limits. It is nil while there is no answer.
	Value json.RawMessage

	limits   limits
	nullable bool
}

// An Option is one value that a field may have.
type Option struct {
	Value json.RawMessage
	Title string
}

// Label is what to show of it.
func (o Option) Label() string { return cmp.Or(o.Title, textOf(o.Value)) }

// textOf returns a string without its quotes, and any other value as JSON.
func textOf(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// Parse returns the fields in the order that the server wrote them.
func Parse(schema json.RawMessage) ([]Field, error) {
	var form struct {
		Properties json.RawMessage
		Required   []string
	}
	if len(schema) > 0 && json.Unmarshal(schema, &form) != nil {
		return nil, errors.New("the server's form is not a JSON Schema")
	}
	var fields []Field
	properties := json.NewDecoder(bytes.NewReader(form.Properties))
	if open, _ := properties.Token(); open != json.Delim('{') {
		return nil, nil
	}
	for properties.More() {
		key, _ := properties.Token() // The text was valid above.
		name, _ := key.(string)
		var p property
		err := properties.Decode(&p)
		f, askable := p.field()
		if err != nil || !askable {
			return nil, fmt.Errorf("the server's form has a field of a kind that MCP does not allow: %q", name)
		}
		f.Name, f.Required = name, slices.Contains(form.Required, name)
		fields = append(fields, f)
	}
	return fields, nil
}

// Text returns the value as a person would type it.
func (f *Field) Text() string { return textOf(f.Value) }

// Chosen returns the indexes of the options that the value has.
func (f *Field) Chosen() (indexes []int) {
	var values []json.RawMessage
	if f.Type != "array" {
		values = append(values, f.Value)
	} else if json.Unmarshal(f.Value, &values) != nil {
		return nil
	}
	for i, o := range f.Options {
		if slices.ContainsFunc(values, o.is) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// is allows for the different ways to escape one string.
func (o Option) is(value json.RawMessage) bool {
	return len(value) > 0 && (value[0] == '"') == (o.Value[0] == '"') && textOf(value) == textOf(o.Value)
}

// Content returns the answers as a JSON object, in the form's order.
func Content(fields []Field) json.RawMessage {
	var members []string
	for _, f := range fields {
		if f.Value != nil {
			name, _ := json.Marshal(f.Name) // A string always encodes.
			members = append(members, string(name)+":"+compact(f.Value))
		}
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}")
}

func compact(valid json.RawMessage) string {
	var b bytes.Buffer
	_ = json.Compact(&b, valid)
	return b.String()
}
