package dial

import (
	"errors"
	"os"
	"sync"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/authrelay"
	"github.com/mooring/mooring/host/internal/logs"
	"github.com/mooring/mooring/host/internal/packages"
	"github.com/mooring/mooring/host/internal/registry"
	"github.com/mooring/mooring/host/internal/resolve"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/state/folders"
)

// New returns a dialer, and the function that stops its plugins and installs.
// Its arguments are those of host.Options.
func New(logger hclog.Logger, identity mcp.Implementation, stateDir string) (_ *Dialer, closeDialer func()) {
	if logger == nil {
		logger = hclog.New(&hclog.LoggerOptions{Level: hclog.Off})
	}
	d := &Dialer{Logins: authrelay.NewQueue(), Redactor: new(redact.Redactor), Identity: identity}
	sink := logs.New(logger)
	d.Log = d.Redactor.Logger(sink)
	d.Pool = launch.NewPool(d.Log, d.Redactor.ForEverybody())
	d.StateDir = sync.OnceValues(func() (string, error) {
		if stateDir != "" {
			return new(config.Config).Abs(stateDir), nil
		}
		return folders.State()
	})
	d.Packages = &packages.Store{StateDir: d.StateDir, Redactor: d.Redactor, Log: d.Log, Life: async.NewLife()}
	return d, func() {
		d.Packages.Life.End()
		d.Pool.Close()
		sink.Close()
	}
}

// NewResolver returns one that fetches secrets through the dialer. lookupEnv may be nil.
func (d *Dialer) NewResolver(plugins *registry.Registry, lookupEnv func(string) (string, bool)) *resolve.Resolver {
	resolver := resolve.New(plugins, lookupEnv, d.Redactor)
	resolver.Fetch, resolver.PersonalKey, resolver.StateDir = d.Fetch, d.PersonalKey, d.StateDir
	return resolver
}

// CheckNotPlugin keeps a program that does not serve its bundled plugins from starting itself without end.
func CheckNotPlugin() error {
	if os.Getenv(wire.Handshake.MagicCookieKey) != wire.Handshake.MagicCookieValue {
		return nil
	}
	return errors.New("this process was started as a plugin, and is running as a host; " +
		"call bundled.Main first thing in main")
}
