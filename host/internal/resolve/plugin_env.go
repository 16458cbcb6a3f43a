package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/secret/environ"
)

// These are the variables that a plugin gets for its job, without a pass_env.
var (
	// storeVariables lead a secret store to GnuPG and pass.
	storeVariables = []string{"GNUPGHOME", "GPG_TTY", "PASSWORD_STORE_DIR"}

	// displayVariables are what it takes to show a person something.
	displayVariables = strings.Fields("BROWSER DISPLAY XAUTHORITY WAYLAND_DISPLAY DBUS_SESSION_BUS_ADDRESS NO_COLOR")

	// postgresVariables are those from which pgx completes a database's URL. With them, a
	// plugin reaches the database as the host does, and with the same demands on TLS.
	postgresVariables = strings.Fields(`PGHOST PGPORT PGDATABASE PGUSER PGPASSWORD PGPASSFILE PGSERVICE PGSERVICEFILE
		PGSSLMODE PGSSLROOTCERT PGSSLCERT PGSSLCERTMODE PGSSLKEY PGSSLPASSWORD PGSSLSNI PGSSLNEGOTIATION
		PGCHANNELBINDING PGREQUIREAUTH PGTARGETSESSIONATTRS PGMINPROTOCOLVERSION PGMAXPROTOCOLVERSION
		PGCONNECT_TIMEOUT PGAPPNAME PGOPTIONS PGTZ`)
)

// WithEnv adds a plugin's environment, and its sandbox.
func (p *Pass) WithEnv(spec launch.Spec) (launch.Spec, error) {
	block := p.resolver.Registry.Block(spec.Name)
	policy := environ.Policy{Pass: slices.Concat(p.resolver.variablesForJob(spec), block.PassEnv)}
	p.errs = nil
	spec.Env = p.environment(policy, nil, block.Env)
	if err := p.Err(); err != nil {
		return spec, fmt.Errorf("%v: %w", spec, err)
	}
	return p.withSandbox(spec)
}

func (r *Resolver) variablesForJob(spec launch.Spec) (names []string) {
	isStore := slices.Contains(r.Registry.Stores(), spec.Name)
	if spec.Foreground || isStore {
		names = append(names, displayVariables...)
	}
	if slices.Contains(r.databasePlugins(), spec.Name) {
		names = append(names, postgresVariables...)
	}
	if isStore {
		names = append(names, storeVariables...)
	}
	return names
}
