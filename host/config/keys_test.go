package config

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// notKeys are the fields of the model that no key sets, and why.
var notKeys = map[string]string{
	"Config.Path":                  "the reader sets it",
	"Config.Dir":                   "the reader sets it",
	"Config.ProjectDir":            "the reader sets it",
	"Config.Layering":              "the reader sets it",
	"Config.Servers.Layer":         "the reader sets it",
	"Config.Warnings":              "the reader sets it",
	"Config.Advice":                "the reader sets it",
	"Config.Servers.Err":           "the reader sets it",
	"Config.Servers.ScopeImplied":  "it follows from where a file is",
	"Config.Servers.Name":          "it is the block's label",
	"Config.Plugins.Name":          "it is the block's label",
	"Config.Rules.Name":            "it is the block's label",
	"Config.Clients.Name":          "it is the block's label",
	"Config.Clients.Tools.Enabled": "a client's filter of tools does not use it",
}

// isOneValue reports whether a key's value is of this struct type, which is therefore no block of keys.
func isOneValue(t reflect.Type) bool {
	return slices.Contains([]string{"Value", "Pattern", "Rate", "Use", "Store", "Problem", "Layering"}, t.Name())
}

// blockIn returns the block that a field holds, if it is one. It fills an empty pointer or list with one block.
func blockIn(field reflect.Value) (reflect.Value, bool) {
	t := field.Type()
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || isOneValue(t) {
		return reflect.Value{}, false
	}
	switch field.Kind() {
	case reflect.Pointer:
		field.Set(reflect.New(t))
		return field.Elem(), true
	case reflect.Slice:
		field.Set(reflect.MakeSlice(field.Type(), 1, 1))
		return field.Index(0), true
	}
	return field, true
}

// populate gives a block one of each block that it can hold. It adds all their fields to fields, by path.
func populate(block reflect.Value, path string, fields map[string]reflect.Value) {
	for field, value := range block.Fields() {
		if field.Type == reflect.TypeFor[Pos]() {
			continue
		}
		fields[path+"."+field.Name] = value
		if inner, isBlock := blockIn(value); isBlock {
			populate(inner, path+"."+field.Name, fields)
		}
	}
}

// wholeModel returns the fields of a config that has one of each block, and the keys of that config.
func wholeModel() (map[string]reflect.Value, table) {
	c, fields := new(Config), map[string]reflect.Value{}
	populate(reflect.ValueOf(c).Elem(), "Config", fields)
	return fields, withNested(c.keys())
}

func withNested(keys table) table {
	all := slices.Clone(keys)
	for _, k := range keys {
		if k.field.nested != nil {
			all = append(all, withNested(k.field.nested())...)
		}
	}
	return all
}

func TestEveryFieldOfTheModelHasARow(t *testing.T) {
	fields, keys := wholeModel()
	for path, field := range fields {
		isField := func(target reflect.Value) bool { return target.Addr().Equal(field.Addr()) }
		hasRow := slices.ContainsFunc(keys, func(k key) bool { return slices.ContainsFunc(k.field.targets, isField) })
		switch why, exempt := notKeys[path]; {
		case !hasRow && !exempt:
			t.Errorf("%s has no row in keys.go", path)
		case hasRow && exempt:
			t.Errorf("%s has a row, though %s", path, why)
		}
	}
	for path := range notKeys {
		if _, found := fields[path]; !found {
			t.Errorf("the model has no field %s", path)
		}
	}
}

func TestEveryValueOfTheModelIsSearchedForReferences(t *testing.T) {
	c, fields := new(Config), map[string]reflect.Value{}
	populate(reflect.ValueOf(c).Elem(), "Config", fields)
	for path, field := range fields {
		marked := Text(path)
		use := Use{Settings: map[string]Setting{"key": {Value: &marked}}}
		switch target := field.Addr().Interface().(type) {
		case *Value:
			*target = marked
		case *[]Value:
			*target = []Value{marked}
		case *map[string]Value:
			*target = map[string]Value{"name": marked}
		case **Use:
			*target = &use
		case *[]Use:
			*target = []Use{use}
		case *[]Store:
			*target = []Store{{Use: use}}
		default:
			continue
		}
		if !slices.ContainsFunc(c.Values(), func(v Value) bool { return v.String() == path }) {
			t.Errorf("Values leaves out %s", path)
		}
	}
}

// Caches store a digest of what ForConnection keeps, so a key that changes sides invalidates them.
func TestForConnectionKeepsTheKeysThatRestartAServer(t *testing.T) {
	var s Server
	for _, field := range reflect.ValueOf(&s).Elem().Fields() {
		makeNonZero(field)
	}
	var cleared []string
	for field, value := range reflect.ValueOf(s.ForConnection()).Fields() {
		if value.IsZero() {
			cleared = append(cleared, field.Name)
		}
	}
	want := strings.Fields(`Alias NoPrefix DisabledFor Optional MaxInstances CallTimeout MaxCallTimeout Tools Approval Labels
		Sampling Elicitation Resources Prompts NoInstructions RedactResults Expose`)
	if !slices.Equal(cleared, want) {
		t.Errorf("ForConnection clears %v, want %v", cleared, want)
	}
}

func makeNonZero(v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(1)
	case reflect.String:
		v.SetString("x")
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	case reflect.Interface:
		v.Set(reflect.ValueOf(errors.New("x")))
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[Value]() {
			v.Set(reflect.ValueOf(Text("x")))
		} else {
			makeNonZero(v.Field(0))
		}
	}
}

// A key that is added to this list takes effect in any repository that a person has merely cloned.
func TestOnlyTheseKeysNeedNoTrust(t *testing.T) {
	var free []string
	for _, k := range new(Config).keys() {
		if k.below.restricts {
			free = append(free, k.name)
		}
	}
	forEachKey("server", new(Server).keys(), new(Server).keys(), func(path string, k, _ key) {
		if k.below.restricts {
			free = append(free, strings.TrimPrefix(path, "server"))
		}
	})
	want := strings.Fields(`include allow_servers rule
		/enabled /disabled_for /approval /labels /instructions /redact_results /expose
		/tools/include /tools/exclude /tools/approve /tools/resources /tools/prompts /tools/require_description
		/resources/enabled /resources/include /resources/exclude /prompts/enabled /prompts/include /prompts/exclude
		/roots/enabled /sandbox /sampling/enabled /elicitation/enabled`)
	if !slices.Equal(free, want) {
		t.Errorf("these need no trust:\n%v\nwant:\n%v", free, want)
	}
}
