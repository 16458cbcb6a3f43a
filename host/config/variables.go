package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"sync"
)

// Values returns everything in the config that may hold a reference.
func (c *Config) Values() []Value {
	values := valuesIn(c)
	if c.Database != nil && c.Database.Key.IsZero() {
		values = append(values, c.Database.SealingKey()) // The default key is a reference too.
	}
	return values
}

// valuesIn returns each Value in a part of the model, unless it is empty. It works by
// reflection, so that the references of a new key cannot be overlooked.
func valuesIn[T any](part *T) []Value { return appendValues(nil, reflect.ValueOf(part)) }

func appendValues(values []Value, v reflect.Value) []Value {
	if !v.CanInterface() || v.IsZero() { // No unexported field holds a Value.
		return values
	}
	if v.Type() == reflect.TypeFor[*Layering]() { // It has what waits for trust.
		return values
	} else if v.Type() == reflect.TypeFor[Value]() {
		return append(values, v.Interface().(Value))
	}
	switch v.Kind() {
	case reflect.Pointer:
		values = appendValues(values, v.Elem())
	case reflect.Struct:
		for _, field := range v.Fields() {
			values = appendValues(values, field)
		}
	case reflect.Slice, reflect.Map:
		for _, element := range v.Seq2() {
			values = appendValues(values, element)
		}
	}
	return values
}

// Variables returns every variable that c refers to anywhere, sorted. Disabled
// and failed entries count, since their credentials are no other server's business.
func (c *Config) Variables() []string { return variablesIn(c.Values()) }

// Variables returns every variable that the entry refers to, sorted.
func (s Server) Variables() []string { return variablesIn(valuesIn(&s)) }

func variablesIn(values []Value) []string {
	var names []string
	for _, v := range values {
		names = append(names, v.Variables()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Resolver returns a resolver that asks lookup, and then the variables_file. A nil lookup means
// the environment. The resolver looks up each variable only once, and is for one goroutine.
func (c *Config) Resolver(lookup func(name string) (string, bool)) Resolver {
	if lookup == nil {
		lookup = os.LookupEnv
	}
	asked := map[string]func() (string, bool){}
	r := Resolver{Dir: c.Dir, Lookup: func(name string) (string, bool) {
		if asked[name] == nil {
			asked[name] = sync.OnceValues(func() (string, bool) { return lookup(name) })
		}
		return asked[name]()
	}}
	r.filesOf = c.variablesFiles
	read := map[string]func() (map[string]string, error){}
	r.inFiles = func(layer, name string) (string, bool, error) {
		for _, path := range c.variablesFiles(layer) {
			if read[path] == nil {
				read[path] = sync.OnceValues(func() (map[string]string, error) { return ReadDotenv(path) })
			}
			variables, err := read[path]()
			if err != nil && !errors.Is(err, fs.ErrNotExist) { // It is often left out of version control.
				return "", false, fmt.Errorf("variables_file: %w", err)
			} else if value, isSet := variables[name]; isSet {
				return value, true, nil
			}
		}
		return "", false, nil
	}
	return r
}
