// Package configfile finds and reads the config that a command line means.
package configfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/state/layers"
	"github.com/mooring/mooring/internal/text/printable"
)

// DefaultName is the name of a config that is found without being named.
const DefaultName = layers.FileName

// ErrNone means that no config was named, and that there is none in the usual places.
var ErrNone = config.ErrNoLayers

// A Choice is the config that -c or MOORING_CONFIG names, or else the user's and the project's. The managed
// layer comes with either.
type Choice struct {
	// flags has the value of each -c.
	flags []string
	// UserFile is the value of --user-config.
	UserFile string
	// Folder, if set, takes the place of the working folder. NoProject leaves the project's layer out.
	Folder    string
	NoProject bool
}

// AddFlags defines -c and --user-config.
func (c *Choice) AddFlags(flags *pflag.FlagSet) {
	const usage = "one config `file`, in place of your own and the project's (default $MOORING_CONFIG)"
	flags.StringArrayVarP(&c.flags, "config", "c", nil, usage)
	flags.StringVar(&c.UserFile, "user-config", "", "your own config `file`, if it is not in your config folder")
}

// flag returns the last -c, which is the one that counts.
func (c *Choice) flag() string {
	if len(c.flags) == 0 {
		return ""
	}
	return c.flags[len(c.flags)-1]
}

// Ignored returns the configs that a later -c has overridden.
func (c *Choice) Ignored() []string {
	return slices.DeleteFunc(slices.Clone(c.flags), func(path string) bool { return path == c.flag() })
}

// named lets --user-config win over a variable that an agent has merely inherited.
func (c *Choice) named() string {
	if c.UserFile != "" {
		return c.flag()
	}
	return cmp.Or(c.flag(), os.Getenv("MOORING_CONFIG"))
}

// IsNamed reports whether -c or MOORING_CONFIG names the config.
func (c *Choice) IsNamed() bool { return c.named() != "" }

// Options are for [config.LoadLayers].
func (c *Choice) Options() config.LayerOptions {
	return config.LayerOptions{File: c.named(), UserFile: c.UserFile, Folder: c.Folder, NoProject: c.NoProject}
}

// Places returns where the layers are now.
func (c *Choice) Places() (layers.Places, error) {
	return layers.Find(layers.Choice{File: c.named(), UserFile: c.UserFile, Folder: c.Folder, NoProject: c.NoProject})
}

// Path returns the absolute path of the file that is named, or else of the user's own, which need not exist.
// Workers and logs go by that path.
func (c *Choice) Path() (string, error) {
	places, err := c.Places()
	return places.Main, err
}

// Read merges the layers. Its error has advice if there is no config.
func (c *Choice) Read() (*config.Config, error) { return c.ReadWith(c.Options()) }

// ReadWith is Read with [Choice.Options] that the caller has changed.
func (c *Choice) ReadWith(opts config.LayerOptions) (*config.Config, error) {
	cfg, err := config.LoadLayers(opts)
	switch {
	case errors.Is(err, ErrNone):
		return nil, noneWithAdvice()
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the config %s does not exist; check -c and MOORING_CONFIG", opts.File)
	}
	return cfg, err
}

func noneWithAdvice() error {
	var others string
	for _, path := range otherConfigs() {
		others += "\n  mooring -c " + printable.Word(path) + " info"
	}
	if others != "" {
		others = "\n\nOr use another program's file as it stands:\n" + others
	}
	return fmt.Errorf(`%w. Make one with mooring import or mooring add, name one with -c, or save this as %s:

  server "fs" {
    command = "npx"
    args    = ["-y", "@modelcontextprotocol/server-filesystem", "."]
  }%s`, ErrNone, DefaultName, others)
}

// CommandLine returns the text of another command on the same config, for advice.
func (c *Choice) CommandLine(args string) string {
	if c.flag() != "" {
		args += " -c " + printable.Word(c.flag())
	}
	return "mooring " + args
}
