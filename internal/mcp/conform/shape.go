// Package conform puts what a server sent in the form that the strictest official client of a
// revision accepts. It keeps all that has one meaning, and copies nothing that needs no change.
//
// Those clients refuse a whole list for one odd tool. So bytes that are not UTF-8 become U+FFFD, and an optional member
// of the wrong type is dropped, as is an output schema that a client could not compile. Content that the revision
// lacks becomes text or an embedded resource, and base64 and URIs take their standard forms.
package conform

import (
	"bytes"
	"encoding/base64"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/mcp/uri"
)

// A shape returns a valid value if that fits it, another in its place, or nil if there is none.
type shape func(value []byte) []byte

// members are the shapes of an object's members. Any other member may have any value.
type members map[string]shape

// apply leaves out the members that do not fit, and reports whether it changed anything.
func (ms members) apply(fields rawjson.Object) (_ rawjson.Object, changed bool) {
	kept := fields[:0]
	for _, m := range fields {
		if fit := ms[m.Key]; fit != nil {
			was := m.Value
			m.Value = fit(was)
			changed = changed || !same(m.Value, was)
		}
		if m.Value != nil {
			kept = append(kept, m)
		}
	}
	return kept, changed
}

// same is quick, since a shape returns the very bytes that fit it.
func same(a, b []byte) bool { return len(a) == len(b) && &a[0] == &b[0] }

func object(ms members, required ...string) shape {
	return func(value []byte) []byte {
		fields, err := rawjson.ParseObject(value)
		if err != nil {
			return nil
		}
		return ms.fit(value, fields, required)
	}
}

// fit is the shape of an object that has been split already.
func (ms members) fit(value []byte, fields rawjson.Object, required []string) []byte {
	fields, changed := ms.apply(fields)
	switch {
	case slices.ContainsFunc(required, func(key string) bool { return fields.Get(key) == nil }):
		return nil
	case changed:
		return fields.Bytes()
	}
	return value
}

// list leaves out the elements that do not fit.
func list(element shape) shape {
	return func(value []byte) []byte {
		if value[0] != '[' {
			return nil
		}
		return fitElements(value, element, nil)
	}
}

// fitElements has other, if it is set, append something in place of an element that does not
// fit. That is told how many bytes of the array are still to come.
func fitElements(array []byte, element shape, other func(out, element []byte, rest int) []byte) []byte {
	var out []byte
	for was := range rawjson.Elements(array) {
		fitted, start := element(was), cap(array)-cap(was)
		rest := len(array) - start - len(was)
		if out == nil && same(fitted, was) {
			continue
		} else if out == nil {
			out = slices.Clip(bytes.TrimRight(array[:start], ", \t\r\n"))
		}
		if len(out) > len("[") && (fitted != nil || other != nil) {
			out = append(out, ',')
		}
		if fitted != nil {
			out = append(slices.Grow(out, len(fitted)+rest), fitted...)
		} else if other != nil {
			out = other(out, was, rest)
		}
	}
	if out == nil {
		return array
	}
	return append(out, ']')
}

func when(fits func(value []byte) bool) shape {
	return func(value []byte) []byte {
		if fits(value) {
			return value
		}
		return nil
	}
}

func oneOf(names ...string) shape {
	return when(func(value []byte) bool { return slices.Contains(names, rawjson.String(value)) })
}

var (
	never     = when(func([]byte) bool { return false })
	text      = when(func(value []byte) bool { return value[0] == '"' })
	boolean   = when(func(value []byte) bool { return value[0] == 't' || value[0] == 'f' })
	anyObject = when(rawjson.IsObject)
	integer   = when(func(value []byte) bool {
		_, err := strconv.ParseInt(string(value), 10, 54)
		return err == nil
	})
	fraction = when(func(value []byte) bool {
		f, err := strconv.ParseFloat(string(value), 64)
		return err == nil && 0 <= f && f <= 1
	})
	instant = when(func(value []byte) bool {
		var t time.Time
		return t.UnmarshalText([]byte(rawjson.String(value))) == nil && !bytes.ContainsRune(value, ',')
	})
)

func absoluteURI(value []byte) []byte {
	if value[0] != '"' {
		return nil
	}
	given := rawjson.String(value)
	if absolute := uri.WithScheme(given); absolute != given {
		return rawjson.Quote(absolute)
	}
	return value
}

// binary takes base64 in either alphabet, with or without its padding or the start of a data URL,
// and gives standard base64.
func binary(value []byte) []byte {
	if value[0] != '"' {
		return nil
	} else if isBase64(value[1 : len(value)-1]) {
		return value
	}
	encoded := rawjson.Unquote(value)
	if _, data, ok := bytes.Cut(encoded, []byte(";base64,")); ok && bytes.HasPrefix(encoded, []byte("data:")) {
		encoded = data
	}
	out := append(make([]byte, 0, len(encoded)+len(`"=="`)), '"')
	for _, b := range bytes.TrimRight(encoded, "= \r\n") {
		switch b {
		case '-':
			out = append(out, '+')
		case '_':
			out = append(out, '/')
		case '=':
			return nil
		case ' ', '\r', '\n':
		default:
			out = append(out, b)
		}
	}
	out = append(out, "==="[:-len(out[1:])&3]...)
	if !isBase64(out[1:]) {
		return nil
	}
	return append(out, '"')
}

func isBase64(encoded []byte) bool {
	_, err := io.Copy(io.Discard, base64.NewDecoder(base64.StdEncoding, bytes.NewReader(encoded)))
	return err == nil
}
