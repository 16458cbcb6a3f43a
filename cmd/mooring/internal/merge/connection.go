package merge

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/environ"
)

// connections describes how entries reach their servers, and as whom.
//
// A credential is the same whether it is literal, in a secret store or in the variables_file. A variable of the
// environment equals only itself, whatever it holds now, since an agent may start Mooring without that variable.
type connections struct {
	// stored resolves what the config keeps, and takes any other variable to be unset.
	stored config.Resolver
	// symbolic takes any other variable to hold its own name.
	symbolic config.Resolver
}

func newConnections(cfg *config.Config, secret func(config.SecretKey) (string, error)) connections {
	inFile := StoredVariables(cfg)
	stored := config.Resolver{Dir: cfg.Dir, Project: "${project()}", Secret: secret}
	stored.Lookup = func(name string) (string, bool) {
		if value, isSet := os.LookupEnv(name); isSet && environ.IsMinimal(name) {
			return value, true
		}
		value, isSet := inFile[name]
		return value, isSet
	}
	symbolic := stored
	symbolic.Lookup = func(name string) (string, bool) {
		if value, isSet := stored.Lookup(name); isSet {
			return value, true
		}
		return "\x00" + name + "\x00", true
	}
	return connections{stored, symbolic}
}

// text may ask a secret store.
func (c connections) text(v config.Value) string {
	text, err := v.Resolve(c.symbolic)
	if err != nil {
		return v.String()
	}
	withDefaults, _ := v.Resolve(c.stored) // It is empty if a variable has no default.
	return text + "\x00" + withDefaults
}

// leaving takes a reference to a variable of env for the text ${NAME}, unless the config keeps that variable.
// Earlier releases imported such an argument as a reference, and their entries are still the same servers.
func (c connections) leaving(env map[string]config.Value) connections {
	orAsWritten := func(otherwise func(string) (string, bool)) func(string) (string, bool) {
		return func(name string) (string, bool) {
			_, isStored := c.stored.Lookup(name)
			if value, isDefined := env[name]; isDefined && !isStored && !slices.Contains(value.Variables(), name) {
				return "${" + name + "}", true
			}
			return otherwise(name)
		}
	}
	left := c
	left.stored.Lookup, left.symbolic.Lookup = orAsWritten(c.stored.Lookup), orAsWritten(c.symbolic.Lookup)
	return left
}

// key is equal for entries that reach the same server as the same account, if they also pass variables alike.
func (c connections) key(s config.Server) string {
	var key strings.Builder
	write := func(name string, values ...config.Value) {
		for _, v := range values {
			fmt.Fprintf(&key, "%q=%q ", name, c.text(v))
		}
	}
	write("command", s.Command)
	inArgs := c.leaving(s.Env)
	for _, arg := range s.Args {
		fmt.Fprintf(&key, "%q ", inArgs.text(arg))
	}
	write("place", s.Cwd, s.URL)
	write("tls", s.TLS.CAFile, s.TLS.CertFile, s.TLS.KeyFile)
	for _, values := range []map[string]config.Value{s.Env, s.Headers} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			write(name, values[name])
		}
	}
	for _, use := range []*config.Use{s.Auth, s.Transport} {
		if use == nil {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(use.Settings)) {
			if !slices.Contains(incidentalSettings, name) {
				fmt.Fprintf(&key, "%q=%s ", name, settingText(use.Settings[name], c.text))
			}
		}
	}
	fmt.Fprintf(&key, "%q %t", s.EnvFile, s.TLS.Insecure)
	return key.String()
}

// incidentalSettings differ from agent to agent for one account. Scopes count as a limit.
var incidentalSettings = []string{"redirect_uri", "redirect_port", "client_name", "scopes"}

// settingText is empty for a setting that is not there.
func settingText(s config.Setting, text func(config.Value) string) string {
	if s.Value != nil {
		return fmt.Sprintf("%q", text(*s.Value))
	}
	var items []string
	for _, item := range s.List {
		items = append(items, "["+settingText(item, text)+"]")
	}
	for _, key := range slices.Sorted(maps.Keys(s.Map)) {
		items = append(items, fmt.Sprintf("{%q %s}", key, settingText(s.Map[key], text)))
	}
	return strings.Join(items, "") + string(s.JSON)
}
