package input

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/sdk"
)

// maxFormBytes is far more than a person can fill in. A decoded schema costs hundreds of times its bytes.
const maxFormBytes = 128 << 10

// form is the schema of an elicitation.
type form struct {
	properties rawjson.Object
	schema     *jsonschema.Resolved
}

// parseForm keeps only the keywords of a flat form, so that a server's $ref can
// make validation neither fetch nor loop.
func parseForm(raw []byte) (*form, error) {
	if len(raw) > maxFormBytes {
		return nil, errors.New("requestedSchema is longer than 128 KiB")
	}
	fields, err := rawjson.ParseObject(raw)
	if err != nil {
		return nil, errors.New("requestedSchema is not an object")
	}
	var schema jsonschema.Schema
	if err := rawjson.Decode(fields.Without("$schema").Bytes(), &schema); err != nil {
		return nil, fmt.Errorf("requestedSchema: %w", err)
	}
	flat := &jsonschema.Schema{Type: "object", Required: schema.Required, Properties: map[string]*jsonschema.Schema{}}
	for name, property := range schema.Properties {
		flat.Properties[name] = flatten(property)
	}
	resolved, err := flat.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("requestedSchema: %w", err)
	}
	return &form{fields.Object("properties"), resolved}, nil
}

func flatten(s *jsonschema.Schema) *jsonschema.Schema {
	if s == nil {
		return new(jsonschema.Schema)
	}
	flat := &jsonschema.Schema{
		Type: s.Type, Types: s.Types, Enum: s.Enum, Const: s.Const,
		Minimum: s.Minimum, Maximum: s.Maximum, MinLength: s.MinLength, MaxLength: s.MaxLength,
		MinItems: s.MinItems, MaxItems: s.MaxItems,
	}
	if s.Items != nil {
		flat.Items = flatten(s.Items)
	}
	for _, choice := range s.OneOf {
		flat.OneOf = append(flat.OneOf, flatten(choice))
	}
	for _, choice := range s.AnyOf {
		flat.AnyOf = append(flat.AnyOf, flatten(choice))
	}
	return flat
}

// complete returns the content to send for an answer, with the defaults that it needs.
// That is nil unless a form was accepted. f is nil for a question that has no form.
func (f *form) complete(answer sdk.Answer) ([]byte, error) {
	if f == nil || answer.Action != sdk.Accept {
		return nil, nil
	}
	given, err := rawjson.ParseObject(answer.Content)
	if err != nil && len(answer.Content) > 0 {
		return nil, fmt.Errorf("the answer is not an object: %w", err)
	}
	var filled rawjson.Object
	for _, property := range f.properties {
		if value := f.valueFor(property, given, answer.AsShown); value != nil {
			filled = append(filled, rawjson.Member{Key: property.Key, Value: value})
		}
	}
	content := filled.Bytes()
	if err := validate(f.schema, content); err != nil {
		return nil, fmt.Errorf("the answer does not fit the form: %w", err)
	}
	return content, nil
}

// valueFor returns nil to leave a field out. A null counts as no answer, and is sent only where the form needs a value.
func (f *form) valueFor(property rawjson.Member, given rawjson.Object, asShown bool) []byte {
	required := slices.Contains(f.schema.Schema().Required, property.Key)
	isNull := func(m rawjson.Member) bool { return m.Key == property.Key && string(m.Value) == "null" }
	switch value := given.Get(property.Key); {
	case value != nil, asShown && !required:
		return value
	case asShown && slices.ContainsFunc(given, isNull):
		return []byte("null")
	}
	return f.defaultOf(property)
}

// defaultOf returns nil for a default that breaks its own field's limits, which would spoil the whole answer.
func (f *form) defaultOf(property rawjson.Member) []byte {
	definition, _ := rawjson.ParseObject(property.Value)
	value := definition.Get("default")
	if value == nil {
		return nil
	}
	limits, err := flatten(f.schema.Schema().Properties[property.Key]).Resolve(nil)
	if err != nil || validate(limits, value) != nil {
		return nil
	}
	return value
}

func validate(schema *jsonschema.Resolved, value []byte) error {
	var instance any
	if err := rawjson.Decode(value, &instance); err != nil {
		return err
	}
	return schema.Validate(instance)
}
