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
	"github.com/mooring/mooring/internal/state/layers"
)

// A Place tells apart the sockets of the processes that serve one config. It is a number for a mooring serve that
// shares nothing. A worker's has its other layers, if any, and then its build if it has started by itself.
type Place string

const layersMark, buildMark = "l", "b"

// IsWorkers reports whether commands and agents may share the process at the place.
func (p Place) IsWorkers() bool { return strings.Trim(string(p), "0123456789") != "" || p == "" }

// HasBuild reports whether the place is that of a worker which has started by itself.
func (p Place) HasBuild() bool { return strings.Contains("."+string(p), "."+buildMark) }

// ByHand returns the client of the worker that a person would start for a set of layers.
func ByHand(at layers.Places) Client {
	if at.Extra+at.Project == "" {
		return Client{ConfigPath: at.Main}
	}
	return Client{ConfigPath: at.Main, Place: layersMark + Place(folders.NameFor(at.Extra + "\x00" + at.Project)[:12])}
}

// OfThisBuild returns the client of the worker that this program's file would start. Once that file
// has been replaced, it is the client of another worker.
func OfThisBuild(at layers.Places) (Client, error) {
	program, err := os.Executable()
	if err != nil {
		return Client{}, err
	}
	info, err := os.Stat(program)
	if err != nil {
		return Client{}, err
	}
	// The transports of a worker trust the authorities that its own environment names, whichever client they serve.
	authorities := []string{os.Getenv("SSL_CERT_FILE"), os.Getenv("SSL_CERT_DIR")}
	c, build := ByHand(at), folders.NameFor(fmt.Sprint(program, info.Size(), info.ModTime().UnixNano(), authorities))
	c.Place = Place(strings.TrimPrefix(string(c.Place)+"."+buildMark+build[:8], "."))
	return c, nil
}

// Shareable returns the clients of the workers that a command may use, in the order in which to try them.
func Shareable(at layers.Places) []Client {
	clients := []Client{ByHand(at)}
	if own, err := OfThisBuild(at); err == nil {
		clients = append(clients, own)
	}
	return clients
}

// Clients returns one for each mooring serve that may be running on the main layer, whatever its other layers.
// Those of [Shareable] come first, and then those of the other workers.
func Clients(at layers.Places) (clients []Client) {
	path, _ := socketPath(at.Main, "")
	files, _ := os.ReadDir(filepath.Dir(path))
	for _, file := range files {
		rest, isOurs := strings.CutPrefix(file.Name(), strings.TrimSuffix(filepath.Base(path), socketSuffix))
		if place, isSocket := strings.CutSuffix(rest, socketSuffix); isOurs && isSocket {
			clients = append(clients, Client{ConfigPath: at.Main, Place: Place(strings.TrimPrefix(place, "."))})
		}
	}
	byHand := ByHand(at)
	own, _ := OfThisBuild(at)
	rank := func(c Client) int {
		return slices.Index([]bool{c.Place == byHand.Place, c.Place == own.Place, c.Place.IsWorkers(), true}, true)
	}
	slices.SortStableFunc(clients, func(a, b Client) int { return cmp.Compare(rank(a), rank(b)) })
	return clients
}

// Workers is [Clients] without the processes that share nothing.
func Workers(at layers.Places) []Client {
	return slices.DeleteFunc(Clients(at), func(c Client) bool { return !c.Place.IsWorkers() })
}

const socketSuffix = ".sock"

func socketPath(configPath string, place Place) (string, error) {
	state, err := folders.State()
	name := folders.NameForConfig(configPath)
	if place != "" {
		name += "." + string(place)
	}
	return filepath.Join(state, "workers", name+socketSuffix), err
}

// LockStart waits until no other process is starting a worker for the client's config.
func (c Client) LockStart(ctx context.Context) (unlock func(), _ error) {
	path, err := socketPath(c.ConfigPath, "")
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
