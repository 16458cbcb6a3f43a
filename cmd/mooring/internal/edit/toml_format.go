package edit

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/text/lazyregexp"
)

var bareTOMLKey = lazyregexp.New(`^[\w-]+$`)

func tomlKey(key string) string {
	if bareTOMLKey().MatchString(key) {
		return key
	}
	return string(rawjson.Quote(key))
}

func tomlHeader(key, name string) string { return "[" + tomlKey(key) + "." + tomlKey(name) + "]\n" }

func tomlFields(fields []Field) string {
	var lines strings.Builder
	for _, f := range fields {
		lines.WriteString(tomlKey(f.Key) + " = " + tomlValue(json.RawMessage(f.Value)) + "\n")
	}
	return lines.String()
}

// tomlValue turns JSON into TOML. The two spell text, numbers and switches alike.
func tomlValue(value json.RawMessage) string {
	var items []json.RawMessage
	var members map[string]json.RawMessage
	var parts []string
	switch {
	case json.Unmarshal(value, &items) == nil:
		for _, item := range items {
			parts = append(parts, tomlValue(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case json.Unmarshal(value, &members) == nil:
		for _, key := range slices.Sorted(maps.Keys(members)) {
			parts = append(parts, tomlKey(key)+" = "+tomlValue(members[key]))
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	return string(value)
}
