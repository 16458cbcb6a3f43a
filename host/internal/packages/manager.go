package packages

import (
	"context"

	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/sdk"
)

// A manager is npm or uv, for one entry and its request.
type manager interface {
	// resolve finds the newest tree that the request allows.
	resolve(context.Context, *workshop) (*lockfile.Package, error)
	// install fills the workshop's folder with exactly a tree.
	install(context.Context, *workshop, *lockfile.Package) (layout, error)
	// command returns what starts the program of the install in dir. It leaves the sandbox to its caller.
	command(dir string, pin *lockfile.Package) (*sdk.Command, error)
	// madeUnderLauncher returns what the server has made in each place where its launcher may have kept it,
	// for a launcher that had the environment env.
	madeUnderLauncher(env []string) []madeFiles
}

// A layout says where the parts of an install are.
type layout struct {
	// Code is the folder of the packages, from the install's own.
	Code string `json:"code"`
	// Witness is a file, from the same place, that can be found for as long as the install can run.
	Witness string `json:"witness"`
	// Reads has what the install needs from elsewhere, such as its Python.
	Reads []string `json:"reads,omitempty"`
}

func managerOf(e Entry, r *Request) manager {
	if r.manager == lockfile.NPM {
		return npm{e, r}
	}
	return uv{e, r}
}
