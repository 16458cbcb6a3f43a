package agents

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/environ"
	"github.com/mooring/mooring/internal/text/lazyregexp"
)

// folderVariables decide where Mooring's state, plugins, sockets and managed layer are. They hold no secret.
var folderVariables = strings.Fields(`
	MOORING_MANAGED_CONFIG MOORING_STATE_DIR MOORING_PLUGIN_DIR
	XDG_STATE_HOME XDG_DATA_HOME XDG_CONFIG_HOME XDG_RUNTIME_DIR`)

// ownVariables are all that Mooring itself reads: also to reach the keychain, a browser and remote servers.
var ownVariables = slices.Concat(folderVariables, strings.Fields(`
	MOORING_WORKER_IDLE DBUS_SESSION_BUS_ADDRESS BROWSER DISPLAY XAUTHORITY WAYLAND_DISPLAY
	HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR`))

// A forwarder has an agent's entries pass on the variables that Mooring needs for one config.
type forwarder struct {
	agent Agent
	// inFile are the variables of the config's variables_file, which need no forwarding.
	inFile map[string]string
	// common is what the config needs whichever server runs, as for its stores and policies.
	common needs
}

// needs are the variables that a part of a config reads.
type needs struct {
	// required and optional are referred to without and with a default. passed are names or globs of a pass_env.
	required, optional, passed []string
}

func newForwarder(a Agent, cfg *config.Config) forwarder {
	f := forwarder{agent: a}
	rest := *cfg
	if a.project == "" {
		f.inFile = merge.StoredVariables(cfg)
	} else { // Each person has a config and a variables_file of their own, and the agent's file is for all of them.
		rest = config.Config{}
	}
	rest.Servers, rest.Clients, rest.OIDC = nil, nil, nil
	f.common = f.referencesOf(&rest)
	for _, plugin := range rest.Plugins {
		f.common.passed = append(f.common.passed, plugin.PassEnv...)
	}
	return f
}

func (f forwarder) referencesOf(part *config.Config) (n needs) {
	for _, v := range part.Values() {
		for _, name := range v.Variables() {
			if _, isInFile := f.inFile[name]; isInFile {
				continue
			} else if strings.Contains(v.String(), "${"+name+":-") {
				n.optional = append(n.optional, name)
			} else {
				n.required = append(n.required, name)
			}
		}
	}
	return n
}

// needsOf returns what the servers need, less those of their pass_env that are withheld.
func (f forwarder) needsOf(servers []config.Server, withheld []string) needs {
	n := f.referencesOf(&config.Config{Servers: servers})
	for _, s := range servers {
		n.passed = append(n.passed, s.PassEnv...)
	}
	n.passed = slices.DeleteFunc(n.passed, func(name string) bool { return slices.Contains(withheld, name) })
	return needs{
		required: distinct(n.required, f.common.required),
		optional: distinct(n.optional, f.common.optional),
		passed:   distinct(n.passed, f.common.passed),
	}
}

func (f forwarder) stripped(names ...[]string) []string {
	passes := f.agent.passes
	return slices.DeleteFunc(distinct(names...), func(name string) bool { return passes == nil || passes(name) })
}

// unreachable returns the variables that the servers cannot do without, and that no entry of the agent can pass on.
func (f forwarder) unreachable(servers ...config.Server) []string {
	if f.agent.dialect.canForward() {
		return nil
	}
	return f.stripped(f.needsOf(servers, nil).required)
}

// fields returns the field that forwards what is needed besides all that the entry sets or forwards already.
// It returns none if there is nothing to add.
func (f forwarder) fields(n needs, entry edit.Values) []edit.Field {
	d := f.agent.dialect
	if d.passList != "" {
		var had []string
		if written := entry[d.passList]; written != "" && json.Unmarshal([]byte(written), &had) != nil {
			return nil // Its owner has given the list another form. Status reports what it lacks.
		}
		named := slices.DeleteFunc(slices.Clone(n.passed), isGlob)
		all := distinct(had, f.stripped(n.required, n.optional, named, f.setNow(n.passed), ownVariables))
		if len(all) == len(distinct(had)) {
			return nil
		}
		return []edit.Field{field(d.passList, list(all))}
	}
	env := envOf(entry[d.env])
	had := len(env)
	for name, value := range f.assignments(n) {
		if _, isSet := env[name]; !isSet {
			env[name] = quote(value)
		}
	}
	if len(env) == had {
		return nil
	}
	return []edit.Field{field(d.env, object(env))}
}

// assignments leaves out an optional variable that is not set, if a reference to it would give it a value.
func (f forwarder) assignments(n needs) map[string]string {
	d, values := f.agent.dialect, map[string]string{}
	if d.reference == "" {
		for _, name := range f.stripped(setNow(folderVariables)) {
			values[name] = os.Getenv(name)
		}
		return values
	}
	if d.keepsUnsetReferences {
		n.optional = f.setNow(n.optional)
	}
	own := setNow(ownVariables)
	if f.agent.project != "" {
		own = folderVariables
	}
	for _, name := range f.stripped(n.required, n.optional, f.setNow(n.passed), own) {
		values[name] = d.referenceTo(name)
	}
	return values
}

// setNow is the function of that name, unless the entry is to be committed. What is set here then plays no part.
func (f forwarder) setNow(globs []string) []string {
	if f.agent.project != "" {
		return slices.DeleteFunc(slices.Clone(globs), isGlob)
	}
	return setNow(globs)
}

// envOf returns the members of a JSON object, each as JSON.
func envOf(value string) map[string]string {
	var members map[string]json.RawMessage
	_ = json.Unmarshal([]byte(value), &members) // What is no object has none.
	env := map[string]string{}
	for name, member := range members {
		env[name] = string(member)
	}
	return env
}

// setNow returns the variables of this process that match any of the names or globs.
func setNow(globs []string) (names []string) {
	if len(globs) == 0 {
		return nil
	}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); value != "" && (environ.Policy{Pass: globs}).Names(name) {
			names = append(names, name)
		}
	}
	return names
}

var (
	inputReference = lazyregexp.New(`\$\{input:([^}"]+)\}`)
	notInAVariable = lazyregexp.New(`[^A-Z0-9]`)
)

// inputsOf returns the variables through which Mooring gets the answers that VS Code asks for on an entry's behalf.
// The values are JSON.
func inputsOf(entry edit.Values) map[string]string {
	inputs := map[string]string{}
	for value := range maps.Values(entry) {
		for _, match := range inputReference().FindAllStringSubmatch(value, -1) {
			inputs["MOORING_INPUT_"+notInAVariable().ReplaceAllString(strings.ToUpper(match[1]), "_")] = quote(match[0])
		}
	}
	return inputs
}
