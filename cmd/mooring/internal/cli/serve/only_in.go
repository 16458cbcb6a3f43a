package serve

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/daemon"
)

// narrowToProjects leaves an entry without tools, unless the caller's project has its file in one of the folders.
// Another project, or the user, may have a server of the same name that the agent was never given.
func narrowToProjects(f *daemon.Flags, choice *configfile.Choice, folders []string) error {
	if folders == nil {
		return nil
	} else if !f.Stdio || f.Server == "" {
		return errors.New("--only-in goes with --stdio and --server")
	}
	places, err := choice.Places()
	isHere := func(folder string) bool {
		return configfile.SameFile(filepath.Join(folder, configfile.DefaultName), places.Project)
	}
	if !slices.ContainsFunc(folders, isHere) {
		f.Narrowing.Except = []string{f.Server}
	}
	return err
}
