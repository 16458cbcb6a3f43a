// Package trust keeps the record of what a person has accepted in each project's config.
package trust

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"

	"github.com/mooring/mooring/internal/state/folders"
)

const version = 1

// Digests has the digest of each part of a project's config that is trusted, by the part's name.
type Digests map[string]string

type record struct {
	Version int     `json:"version"`
	Project string  `json:"project"`
	Trusted Digests `json:"trusted"`
}

// Path returns where the record of a project's file is, or would be.
func Path(projectFile string) (string, error) {
	state, err := folders.State()
	return filepath.Join(state, "trust", folders.NameForConfig(projectFile)+".json"), err
}

// Read returns no digests if nothing is trusted, also if the record is damaged or from a later release.
func Read(projectFile string) Digests {
	path, err := Path(projectFile)
	if err != nil {
		return Digests{}
	}
	data, _ := os.ReadFile(path)
	var r record
	if json.Unmarshal(data, &r) != nil || r.Version != version || r.Project != projectFile || r.Trusted == nil {
		return Digests{}
	}
	return r.Trusted
}

// Write replaces the record. With no digests, it removes the record.
func Write(projectFile string, trusted Digests) error {
	path, err := Path(projectFile)
	if err != nil {
		return err
	}
	if len(trusted) == 0 {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	data, err := json.MarshalIndent(record{version, projectFile, trusted}, "", "  ")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err == nil {
		err = maybe.WriteFile(path, append(data, '\n'), 0o600)
	}
	if err != nil {
		return fmt.Errorf("recording the trust in %s: %w", projectFile, err)
	}
	return nil
}

// ProjectsWith returns the files of the projects in which a part of this name has been trusted.
func ProjectsWith(part string) (projectFiles []string) {
	state, err := folders.State()
	if err != nil {
		return nil
	}
	dir := filepath.Join(state, "trust")
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		data, _ := os.ReadFile(filepath.Join(dir, file.Name()))
		var r record
		if json.Unmarshal(data, &r) == nil && r.Version == version && r.Trusted[part] != "" {
			projectFiles = append(projectFiles, r.Project)
		}
	}
	return projectFiles
}
