package agents

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/environ"
)

// A directWriter spells the servers of one config as entries that an agent starts by itself. It undoes what import did:
// a credential in the keychain or in the variables_file becomes text again. It writes no other secret.
type directWriter struct {
	dialect  dialect
	config   *config.Config
	servers  map[string]config.Server
	inFile   map[string]string
	keychain Keychain
	// project is set for a file that may be committed. It gets no secret, and no path of the project's folder.
	project string

	// These belong to the entry that is being written. inputs has the JSON of its variables so far.
	inputs  map[string]string
	secrets []string
	faults  []error
}

func newDirectWriter(a Agent, cfg *config.Config, keychain Keychain) *directWriter {
	w := &directWriter{dialect: a.dialect, config: cfg, servers: serversByName(cfg), keychain: keychain}
	if w.project = a.project; w.project == "" {
		w.inFile = merge.StoredVariables(cfg)
	}
	return w
}

// fields also returns the credentials that it has filled in. Its error says what the agent's file cannot hold.
func (w *directWriter) fields(s config.Server, env map[string]string) (_ []edit.Field, secrets []string, _ error) {
	w.inputs, w.secrets, w.faults = env, nil, nil
	var fields []edit.Field
	if s.Command.IsZero() {
		fields = w.remote(s)
	} else {
		fields = w.local(s)
	}
	if w.faults != nil {
		return nil, nil, w.faults[0]
	}
	return fields, w.secrets, nil
}

func (w *directWriter) lacks(what string) {
	w.faults = append(w.faults, errors.New("the agent has no way to write "+what))
}

func (w *directWriter) local(s config.Server) []edit.Field {
	d := w.dialect
	if s.Sandbox.Confines() || s.TransportName() != "stdio" {
		w.lacks("its sandbox or transport")
	}
	args := make([]string, len(s.Args))
	for i, arg := range s.Args {
		args[i] = w.text(arg)
	}
	fields := d.starting(w.text(s.Command), args)
	env, passed := map[string]string{}, slices.DeleteFunc(slices.Clone(s.PassEnv), isGlob)
	for name, value := range s.Env {
		if variable := w.soleVariable(value, ""); d.passList != "" && variable == name {
			passed = append(passed, name)
		} else {
			env[name] = quote(w.text(value))
		}
	}
	if len(env) > 0 {
		fields = append(fields, field(d.env, object(env)))
	}
	if len(passed) > 0 && d.passList != "" {
		fields = append(fields, field(d.passList, list(distinct(passed))))
	}
	if !s.Cwd.IsZero() && d.cwd != "" {
		fields = append(fields, field(d.cwd, quote(w.text(s.Cwd))))
	}
	if s.EnvFile != "" && d.envFile == "" {
		w.lacks("its env_file")
	} else if s.EnvFile != "" {
		path := strings.Replace(s.EnvFile, "${project()}", d.workspace, 1)
		fields = append(fields, field(d.envFile, quote(path)))
	}
	return fields
}

func isGlob(name string) bool { return strings.ContainsAny(name, "*?[") }

func (w *directWriter) remote(s config.Server) []edit.Field {
	d := w.dialect
	form := map[string][]edit.Field{"streamablehttp": d.remote, "sse": d.sse}[s.TransportName()]
	if form == nil {
		w.lacks("its transport")
	}
	if s.Auth != nil && (!strings.HasPrefix(s.Auth.Plugin, "oauth") || len(s.Auth.Settings) > 0) {
		w.lacks("the settings of its login")
	}
	if s.TLS.Insecure || !s.TLS.CAFile.IsZero() || !s.TLS.CertFile.IsZero() {
		w.lacks("its TLS settings")
	}
	fields := filled(form, map[string]string{"{url}": quote(w.text(s.URL))})
	headers, fromVariables := map[string]string{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		value := s.Headers[name]
		// Codex has no references, and names the variables of its headers in keys of their own.
		switch token, whole := w.soleVariable(value, "Bearer "), w.soleVariable(value, ""); {
		case d.passList != "" && token != "" && strings.EqualFold(name, "Authorization"):
			fields = append(fields, field("bearer_token_env_var", quote(token)))
		case d.passList != "" && whole != "":
			fromVariables[name] = quote(whole)
		default:
			headers[name] = quote(w.text(value))
		}
	}
	if len(headers) > 0 {
		fields = append(fields, field(d.headers, object(headers)))
	}
	if len(fromVariables) > 0 {
		fields = append(fields, field("env_http_headers", object(fromVariables)))
	}
	return fields
}

// soleVariable returns the variable of the environment that is all of a value after a prefix, or "".
func (w *directWriter) soleVariable(v config.Value, prefix string) string {
	for _, name := range v.Variables() {
		if _, isInFile := w.inFile[name]; !isInFile && v.String() == prefix+"${"+name+"}" {
			return name
		}
	}
	return ""
}

// text returns a value in the agent's own syntax.
func (w *directWriter) text(v config.Value) string {
	written := v.String()
	if strings.Contains(written, "${file:") || strings.Contains(written, "${project_name()}") {
		w.lacks("a reference to a file, or to the name of the project")
		return ""
	}
	text, err := v.Resolve(config.Resolver{
		Project: cmp.Or(w.dialect.workspace, "."),
		Lookup:  func(name string) (string, bool) { return w.variable(name, written), true },
		Secret:  w.secret,
	})
	if err != nil {
		w.faults = append(w.faults, err)
	}
	if rest, isInside := strings.CutPrefix(text, w.project); isInside && w.project != "" {
		if rest == "" || os.IsPathSeparator(rest[0]) {
			return "." + filepath.ToSlash(rest)
		}
	}
	return text
}

// variable returns what stands for a variable in a value. An empty result selects the value's default.
func (w *directWriter) variable(name, inValue string) string {
	var input string
	stored, isInFile := w.inFile[name]
	switch {
	case isInFile:
		w.secrets = append(w.secrets, stored)
		return stored
	case json.Unmarshal([]byte(w.inputs[name]), &input) == nil && inputReference().MatchString(input):
		return input
	case os.Getenv(name) == "" && strings.Contains(inValue, "${"+name+":-"):
		return ""
	case w.dialect.reference != "":
		return w.dialect.referenceTo(name)
	case environ.IsMinimal(name) && w.project == "":
		return os.Getenv(name)
	}
	w.lacks("a reference to " + name)
	return ""
}

func (w *directWriter) secret(key config.SecretKey) (string, error) {
	if key.Store != config.DefaultStore {
		return "", fmt.Errorf("a secret of the store %q belongs in no file", key.Store)
	} else if w.project != "" {
		return "", errors.New("a secret belongs in no file of a project")
	}
	value, err := w.keychain(w.config, key)
	w.secrets = append(w.secrets, value)
	return value, err
}
