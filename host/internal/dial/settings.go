package dial

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/plugin/settings"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/internal/text/suggest"
	"github.com/mooring/mooring/sdk"
)

// checkSettings reports each mistake at its line. If resolved is nil, a setting with a reference is
// checked only by name.
func checkSettings(use *config.Use, schemaJSON, resolved json.RawMessage) error {
	schema := &jsonschema.Schema{AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
	if schemaJSON != nil {
		schema = new(jsonschema.Schema)
		if err := json.Unmarshal(schemaJSON, schema); err != nil {
			return fmt.Errorf("plugin %q: its settings schema is invalid: %w", use.Plugin, err)
		}
	}

	c := checker{plugin: use.Plugin}
	values, _ := rawjson.ParseObject(resolved)
	c.object(schema, use.Pos, use.Settings, values)
	if c.problems == nil && resolved != nil && len(use.Settings) > 0 {
		// What only the whole schema can tell: $ref, oneOf and the like.
		if err := validate(schema, resolved); err != nil {
			c.problem(use.Pos, "the settings do not fit together: %v", err)
		}
	}
	if c.problems != nil {
		return sdk.Tag(c.problems, settings.ErrInvalid)
	}
	return nil
}

type checker struct {
	plugin   string
	problems config.Problems
}

func (c *checker) problem(pos config.Pos, format string, args ...any) {
	message := fmt.Sprintf("plugin %q: ", c.plugin) + fmt.Sprintf(format, args...)
	c.problems = append(c.problems, config.Problem{Pos: pos, Message: message})
}

func (c *checker) object(
	schema *jsonschema.Schema, pos config.Pos, given map[string]config.Setting, values rawjson.Object,
) {
	for _, key := range schema.Required {
		if _, ok := given[key]; !ok {
			c.problem(pos, "the setting %q is required", key)
		}
	}
	known := slices.Sorted(maps.Keys(schema.Properties))
	additional := schema.AdditionalProperties
	closed := additional != nil && additional.Not != nil && schema.PatternProperties == nil
	for _, key := range slices.Sorted(maps.Keys(given)) {
		setting, property := given[key], schema.Properties[key]
		switch {
		case property == nil && closed:
			c.problem(setting.Pos, "unknown setting %q; %s", key, alternatives(key, known))
		case property == nil:
		case setting.Map != nil && property.Properties != nil && !property.WriteOnly:
			c.object(property, setting.Pos, setting.Map, values.Object(key))
		default:
			c.value(property, key, setting, values.Get(key))
		}
	}
}

func (c *checker) value(schema *jsonschema.Schema, key string, setting config.Setting, value []byte) {
	if value == nil {
		if hasReference(setting) {
			return
		}
		alone := config.Use{Settings: map[string]config.Setting{key: setting}}
		literal, _ := alone.ResolveSettings(config.Resolver{}) // Only a reference can fail.
		fields, _ := rawjson.ParseObject(literal)
		value = fields[0].Value
	}
	if err := validate(schema, value); err != nil && schema.WriteOnly {
		c.problem(setting.Pos, "the secret %q does not fit its schema", key)
	} else if err != nil {
		c.problem(setting.Pos, "the setting %q is invalid: %v", key, err)
	}
}

func hasReference(setting config.Setting) bool {
	if setting.Value != nil {
		_, literal := setting.Value.Literal()
		return !literal
	}
	return slices.ContainsFunc(slices.AppendSeq(slices.Clone(setting.List), maps.Values(setting.Map)), hasReference)
}

func alternatives(key string, known []string) string {
	if near := suggest.Nearest(key, known); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	} else if len(known) == 0 {
		return "it takes none"
	}
	return "it takes " + strings.Join(known, ", ")
}

// validate passes a value whose schema cannot stand alone.
func validate(schema *jsonschema.Schema, value []byte) error {
	if schema.Format == wire.DurationFormat && string(value) != "null" {
		return new(sdk.Duration).UnmarshalText([]byte(rawjson.String(value)))
	}
	resolved, unresolvable := schema.CloneSchemas().Resolve(nil)
	var instance any
	if unresolvable != nil || json.Unmarshal(value, &instance) != nil {
		return nil // The plugin checks its own settings too.
	}
	return settings.WithoutValue(schema, settings.Cause(resolved.Validate(instance)))
}
