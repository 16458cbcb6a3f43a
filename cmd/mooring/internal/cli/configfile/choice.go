// Package configfile finds and reads the config that a command line means.
package configfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/printable"
)

// DefaultName is the name of a config that is found without being named.
const DefaultName = "mooring.hcl"

// ErrNone means that no config was named, and that there is none in the usual places.
var ErrNone = errors.New("no config was found")

// A Choice is the config that -c names, or else MOORING_CONFIG, the working folder or the user's config folder.
type Choice struct {
	// flags has the value of each -c.
	flags []string
}

// AddFlag defines -c.
func (c *Choice) AddFlag(flags *pflag.FlagSet) {
	const usage = "the config `file` (default $MOORING_CONFIG, ./mooring.hcl, then the user's config folder)"
	flags.StringArrayVarP(&c.flags, "config", "c", nil, usage)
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

func (c *Choice) named() string { return cmp.Or(c.flag(), os.Getenv("MOORING_CONFIG")) }

// IsNamed reports whether -c or MOORING_CONFIG names the config.
func (c *Choice) IsNamed() bool { return c.named() != "" }

// Path returns the config's path, or [ErrNone] with advice.
func (c *Choice) Path() (string, error) {
	if c.IsNamed() {
		return c.named(), nil
	}
	if found := find("."); found != "" {
		return found, nil
	}
	var others string
	for _, path := range otherConfigs() {
		others += "\n  mooring -c " + printable.Word(path) + " info"
	}
	if others != "" {
		others = "\n\nOr use another program's file as it stands:\n" + others
	}
	return "", fmt.Errorf(`%w. Make one with mooring import or mooring add, name one with -c, or save this as %s:

  server "fs" {
    command = "npx"
    args    = ["-y", "@modelcontextprotocol/server-filesystem", "."]
  }%s`, ErrNone, DefaultName, others)
}

// AbsolutePath returns the path by which a worker knows the config.
func (c *Choice) AbsolutePath() (string, error) {
	path, err := c.Path()
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// HidesUsers reports whether the config in use was found in the working folder, although the user has one.
func (c *Choice) HidesUsers(used string) bool {
	own, err := UserPath()
	return err == nil && !c.IsNamed() && exists(own) && !SameFile(own, used)
}

// Read is [config.Load], except that it keeps the content.
func (c *Choice) Read() (control.ConfigFile, error) {
	path, err := c.Path()
	if err != nil {
		return control.ConfigFile{}, err
	}
	content, err := Content(path)
	if err != nil {
		return control.ConfigFile{}, err
	}
	cfg, err := config.Parse(path, content)
	return control.ConfigFile{Config: cfg, Content: content}, err
}

// Content reads no more of a config than it takes to tell that it is too large.
func Content(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the config %s does not exist; check -c and MOORING_CONFIG", path)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, config.MaxFileBytes+1))
}

// CommandLine returns the text of another command on the same config, for advice.
func (c *Choice) CommandLine(args string) string {
	if c.flag() != "" {
		args += " -c " + printable.Word(c.flag())
	}
	return "mooring " + args
}
