package setup

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/grants"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/hostrule"
)

// grantFlags are the flags that add to a sandbox.
type grantFlags struct{ hosts, read, write []string }

func (f *grantFlags) add(cmd *cobra.Command) {
	const hostUsage = "let it reach this `host`: a name, *.domain, * or an address, with an optional :port"
	cmd.Flags().StringSliceVar(&f.hosts, "host", nil, hostUsage)
	cmd.Flags().StringArrayVar(&f.read, "read", nil, "let it read this `path`")
	cmd.Flags().StringArrayVar(&f.write, "write", nil, "let it write this `path`, or connect to this Unix socket")
}

func (f *grantFlags) areGiven() bool { return len(f.hosts)+len(f.read)+len(f.write) > 0 }

// asked returns the grants as a block has them.
func (f *grantFlags) asked() (s config.Sandbox, err error) {
	if runtime.GOOS != "linux" {
		const message = "a sandbox cannot be enforced on %s, only on Linux; " +
			"to lock the server's package all the same, run: mooring lock --packages"
		return s, fmt.Errorf(message, runtime.GOOS)
	}
	for _, host := range f.hosts {
		s.Hosts = append(s.Hosts, strings.ToLower(strings.TrimSpace(host)))
	}
	if _, err := hostrule.ParseList(s.Hosts); err != nil {
		return s, fmt.Errorf("--host: %w", err)
	}
	if s.Read, err = grantsOf("--read", f.read); err != nil {
		return s, err
	}
	s.Write, err = grantsOf("--write", f.write)
	return s, err
}

func grantsOf(flag string, paths []string) (all []string, _ error) {
	for _, path := range paths {
		if !config.InProject(path) {
			path = new(config.Config).Abs(path)
			if _, err := os.Stat(path); err != nil {
				return nil, fmt.Errorf("%s: %w", flag, err)
			}
			path = grants.Portable(path)
		}
		all = append(all, path)
	}
	return all, nil
}
