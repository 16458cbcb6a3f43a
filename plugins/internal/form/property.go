package form

import (
	"cmp"
	"encoding/json"
	"slices"
)

// A property is a field as the server has written it.
type property struct {
	Type                       typeNames
	Title, Description, Format string
	Default, Const             json.RawMessage
	Enum                       []json.RawMessage
	EnumNames                  []string
	OneOf, AnyOf               []property
	Items                      *property
	limits
}

type limits struct {
	Pattern              string
	MinLength, MaxLength *float64
	Minimum, Maximum     *float64
	MinItems, MaxItems   *float64
}

// typeNames is written as one name or as a list.
type typeNames []string

func (t *typeNames) UnmarshalJSON(data []byte) error {
	if name := ""; json.Unmarshal(data, &name) == nil {
		*t = typeNames{name}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(t))
}

const null = "null"

// field reports false for a property that no control can ask for.
func (p property) field() (f Field, askable bool) {
	p, nullable := p.withoutNull()
	f = Field{
		Title: p.Title, Description: p.Description, Type: p.typeName(), Format: p.Format,
		limits: p.limits, nullable: nullable,
	}
	if f.Type == "array" && p.Items != nil {
		f.Options = p.Items.options()
	} else if f.Type != "array" {
		f.Options = p.options()
	}
	if f.Options == nil {
		askable = slices.Contains([]string{"string", "number", "integer", "boolean"}, f.Type)
	} else {
		askable = !slices.ContainsFunc(f.Options, func(o Option) bool { return o.Value == nil })
	}
	if askable && p.Default != nil && f.fits(p.Default) {
		f.Value = p.Default
	}
	return f, askable
}

// withoutNull undoes the three ways to say that a value may be null.
func (p property) withoutNull() (_ property, nullable bool) {
	isNull := func(choice property) bool { return slices.Equal(choice.Type, typeNames{null}) }
	choices := slices.Concat(p.OneOf, p.AnyOf)
	nullable = slices.Contains(p.Type, null) || slices.ContainsFunc(choices, isNull)
	p.OneOf, p.AnyOf = slices.DeleteFunc(choices, isNull), nil
	if nullable && len(p.OneOf) == 1 && p.OneOf[0].Const == nil {
		only := p.OneOf[0]
		only.Title, only.Description = cmp.Or(p.Title, only.Title), cmp.Or(p.Description, only.Description)
		only.Default = p.Default
		return only, true
	}
	return p, nullable
}

// typeName chooses text if the property takes several types, since a person can type anything there.
func (p property) typeName() string {
	others := slices.DeleteFunc(slices.Clone(p.Type), func(name string) bool { return name == null })
	if len(p.Type) == 0 || slices.Contains(others, "string") {
		return "string"
	}
	return cmp.Or(others...)
}

// options leaves out null, which a person gives by not answering.
func (p property) options() (options []Option) {
	for _, choice := range slices.Concat(p.OneOf, p.AnyOf) {
		options = append(options, Option{choice.Const, choice.Title})
	}
	for i, value := range p.Enum {
		o := Option{Value: value}
		if i < len(p.EnumNames) {
			o.Title = p.EnumNames[i]
		}
		if string(value) != null {
			options = append(options, o)
		}
	}
	return options
}

// fits reports whether the field could have been given a value as its answer.
func (f Field) fits(value json.RawMessage) bool {
	f.Value = value
	var items []json.RawMessage
	switch isText := value[0] == '"'; {
	case string(value) == null:
		return false
	case f.Type == "array":
		return json.Unmarshal(value, &items) == nil && len(f.Chosen()) == len(items) && f.checkCount(len(items)) == nil
	case f.Options != nil:
		return f.Chosen() != nil
	case f.Type == "string":
		return isText && f.checkText(textOf(value)) == nil
	}
	_, err := f.parse(string(value))
	return err == nil
}
