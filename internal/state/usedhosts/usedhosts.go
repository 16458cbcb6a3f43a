// Package usedhosts keeps the hosts that each sandboxed server has reached.
package usedhosts

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/mooring/mooring/internal/state/folders"
)

// version is that of a line.
const version = 1

// Max is the most that a record holds. One that is full may lack some.
const Max = 1000

// A Record is the path of one server's file, to which any process may append.
type Record string

type line struct {
	Version int    `json:"version"`
	Host    string `json:"host"`
}

// Of returns the record of a server that a config file defines.
func Of(stateDir, configPath, server string) Record {
	name := folders.NameForConfig(configPath) + "-" + folders.NameFor(server) + ".jsonl"
	return Record(filepath.Join(stateDir, "hosts", name))
}

// Read returns the hosts in order. It skips a line that is torn.
func (r Record) Read() (hosts []string, _ error) {
	data, err := os.ReadFile(string(r))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for text := range bytes.Lines(data) {
		var l line
		if json.Unmarshal(text, &l) == nil && l.Version == version {
			hosts = append(hosts, l.Host)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts), err
}

// Add does nothing if the record has the host, or is full.
func (r Record) Add(host string) error {
	hosts, err := r.Read()
	if err != nil || len(hosts) >= Max || slices.Contains(hosts, host) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(string(r)), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(string(r), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(line{version, host}), file.Close())
}
