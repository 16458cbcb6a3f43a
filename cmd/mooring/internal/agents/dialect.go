package agents

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// A dialect is how an agent spells an entry. An empty field means that the agent has no such key.
type dialect struct {
	// local starts a program, with {command}, {args} or {command_line} where their values go.
	local []edit.Field
	// remote and sse reach the address {url}.
	remote, sse []edit.Field
	// fresh is what a new entry needs besides, with {name} for its name. searching is added for --search.
	fresh, searching []edit.Field
	// These are the keys for a program's variables and folder, and for a request's headers.
	env, envFile, cwd, headers string
	// passList is the key of a list of variables that the agent is to pass on.
	passList string
	// reference is the format of a reference to a variable, and workspace is the reference to the agent's folder.
	reference, workspace string
	// keepsUnsetReferences means that a reference to a variable that is not set stays as it is written.
	keepsUnsetReferences bool
	// callTimeout limits a call, and startTimeout the wait for a server to start.
	callTimeout, startTimeout timeoutKey
}

// A timeoutKey is a key of an entry that has a number of units.
type timeoutKey struct {
	key string
	// usual is the limit of an entry without the key.
	unit, usual time.Duration
}

// connectionKeys say how an entry reaches its server, in the spellings of every agent. Mooring's config takes them
// over. Every other key is the agent's own, and stays in the entry.
var connectionKeys = strings.Fields(`
	type transport transportType protocol
	command cmd args cwd env envs environment env_vars envFile
	url uri httpUrl serverUrl headers http_headers env_http_headers bearer_token_env_var
	auth oauth oauthScopes oauth_resource scopes authProviderType client_id client_secret_key
	ssl_verify client_cert client_key`)

// ownValues returns the values of the keys that are the agent's own.
func ownValues(values edit.Values) edit.Values {
	own := maps.Clone(values)
	maps.DeleteFunc(own, func(key, _ string) bool { return slices.Contains(connectionKeys, key) })
	return own
}

// isPlain reports whether an entry has no setting that its tools would lose in the combined entry.
func (d dialect) isPlain(values edit.Values) bool {
	harmless := []string{"name", "display_name", "description", "source", d.callTimeout.key, d.startTimeout.key}
	defaults := append([]edit.Field{field("enabled", "true"), field("disabled", "false")}, d.searching...)
	for key, value := range ownValues(values) {
		isEmpty := slices.Contains([]string{"{}", "[]", "null"}, value) && !slices.Contains(allowLists, key)
		if !isEmpty && !slices.Contains(harmless, key) && !slices.Contains(defaults, field(key, value)) {
			return false
		}
	}
	return true
}

// allowLists are the keys under which an empty list allows no tool.
var allowLists = []string{"enabled_tools", "includeTools"}

func field(key, value string) edit.Field { return edit.Field{Key: key, Value: value} }

// filled returns the fields with each placeholder that is a whole value replaced.
func filled(fields []edit.Field, values map[string]string) []edit.Field {
	fields = slices.Clone(fields)
	for i, f := range fields {
		if value, isPlaceholder := values[f.Value]; isPlaceholder {
			fields[i].Value = value
		}
	}
	return fields
}

func (d dialect) starting(program string, args []string) []edit.Field {
	return filled(d.local, map[string]string{
		"{command}":      quote(program),
		"{args}":         list(args),
		"{command_line}": list(append([]string{program}, args...)),
	})
}

func (d dialect) named(name string) []edit.Field {
	return filled(d.fresh, map[string]string{"{name}": quote(name)})
}

func (d dialect) canForward() bool { return d.passList != "" || d.reference != "" }

func (d dialect) referenceTo(variable string) string { return fmt.Sprintf(d.reference, variable) }

// timeouts returns the limits of a new entry for these servers. None is shorter than in the entries that it replaces.
func (d dialect) timeouts(servers []config.Server, replaced []edit.Values) []edit.Field {
	// Ten minutes leave time for an approval. A day or more means that the config leaves the limit to the agent.
	const shortestCall, unlimited = 10 * time.Minute, 24 * time.Hour
	call, start := shortestCall, time.Duration(0)
	for _, s := range servers {
		if limit := max(s.CallTimeout, s.MaxCallTimeout); limit < unlimited {
			call = max(call, limit)
		}
		start = max(start, s.ConnectTimeout)
	}
	return slices.Concat(d.startTimeout.atLeast(start, replaced), d.callTimeout.atLeast(call, replaced))
}

// atLeast returns no field if the usual limit is long enough.
func (k timeoutKey) atLeast(limit time.Duration, entries []edit.Values) []edit.Field {
	for _, values := range entries {
		limit = max(limit, k.in(values))
	}
	if k.key == "" || limit <= k.usual {
		return nil
	}
	return []edit.Field{field(k.key, fmt.Sprint(int64((limit+k.unit-1)/k.unit)))}
}

// in returns the limit that an entry has.
func (k timeoutKey) in(values edit.Values) time.Duration {
	units, err := strconv.ParseFloat(values[k.key], 64)
	if err != nil {
		return k.usual
	}
	const longest = 365 * 24 * time.Hour
	return time.Duration(min(units*float64(k.unit), float64(longest)))
}

func quote(s string) string { return string(rawjson.Quote(s)) }

func list(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// object takes members whose values are JSON.
func object(members map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		pairs = append(pairs, quote(name)+": "+members[name])
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

func distinct(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
