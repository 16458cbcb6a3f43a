package control

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/mooring/mooring/internal/state/folders"
)

// A Place tells apart the sockets of the processes that serve one config.
type Place string

// ByHand is the place of the worker that a person has started. That of a worker which has started by itself
// begins with buildMark. Any other is a number, and belongs to a mooring serve that shares nothing.
const ByHand Place = ""

const buildMark = "b"

// IsWorkers reports whether commands and agents may share the process at the place.
func (p Place) IsWorkers() bool { return p == ByHand || strings.HasPrefix(string(p), buildMark) }

// OfThisBuild returns the client of the worker that this program's file would start. Once that file
// has been replaced, it is the client of another worker.
func OfThisBuild(configPath string) (Client, error) {
	program, err := os.Executable()
	if err != nil {
		return Client{}, err
	}
	info, err := os.Stat(program)
	if err != nil {
		return Client{}, err
	}
	build := folders.NameFor(fmt.Sprint(program, info.Size(), info.ModTime().UnixNano()))
	return Client{ConfigPath: configPath, Place: buildMark + Place(build[:8])}, nil
}

// Shareable returns the clients of the workers that a command may use, in the order in which to try them.
func Shareable(configPath string) []Client {
	clients := []Client{{ConfigPath: configPath}}
	if own, err := OfThisBuild(configPath); err == nil {
		clients = append(clients, own)
	}
	return clients
}

// Clients returns one for each mooring serve that may be running on a config. Those of [Shareable]
// come first, and then those of the other workers.
func Clients(configPath string) (clients []Client) {
	path, _ := socketPath(configPath, ByHand)
	files, _ := os.ReadDir(filepath.Dir(path))
	for _, file := range files {
		rest, isOurs := strings.CutPrefix(file.Name(), strings.TrimSuffix(filepath.Base(path), socketSuffix))
		if place, isSocket := strings.CutSuffix(rest, socketSuffix); isOurs && isSocket {
			clients = append(clients, Client{ConfigPath: configPath, Place: Place(strings.TrimPrefix(place, "."))})
		}
	}
	own, _ := OfThisBuild(configPath)
	rank := func(c Client) int {
		return slices.Index([]bool{c.Place == ByHand, c.Place == own.Place, c.Place.IsWorkers(), true}, true)
	}
	slices.SortStableFunc(clients, func(a, b Client) int { return cmp.Compare(rank(a), rank(b)) })
	return clients
}

// Workers is [Clients] without the processes that share nothing.
func Workers(configPath string) []Client {
	return slices.DeleteFunc(Clients(configPath), func(c Client) bool { return !c.Place.IsWorkers() })
}

const socketSuffix = ".sock"

func socketPath(configPath string, place Place) (string, error) {
	state, err := folders.State()
	name := folders.NameForConfig(configPath)
	if place != ByHand {
		name += "." + string(place)
	}
	return filepath.Join(state, "workers", name+socketSuffix), err
}

// LockStart waits until no other process is starting a worker for the client's config.
func (c Client) LockStart(ctx context.Context) (unlock func(), _ error) {
	path, err := socketPath(c.ConfigPath, ByHand)
	if err == nil {
		err = makePrivate(filepath.Dir(path))
	}
	if err != nil {
		return nil, err
	}
	lock := flock.New(path + ".start")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return func() { _ = lock.Close() }, nil
}
