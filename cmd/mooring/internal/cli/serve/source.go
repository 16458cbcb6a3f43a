package serve

import (
	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/state/layers"
)

// A configSource reads the config after the start, and prints nothing. It is a daemon.Source.
type configSource struct{ choice *configfile.Choice }

func (s configSource) Places() (layers.Places, error) { return s.choice.Places() }

func (s configSource) Read(previous *config.Config) (*config.Config, error) {
	opts := s.choice.Options()
	opts.Previous = previous
	cfg, err := s.choice.ReadWith(opts)
	if err != nil {
		return cfg, err
	}
	if problems := configfile.SelfStarts(cfg); problems != nil {
		return cfg, problems
	}
	return cfg, nil
}
