package trust

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/mooring/mooring/internal/state/folders"
)

// Projects returns the file of each project of which something is trusted, sorted. A file may be gone by now.
func Projects() (files []string) {
	state, err := folders.State()
	if err != nil {
		return nil
	}
	records, _ := os.ReadDir(filepath.Join(state, "trust")) // Without that folder, nothing is trusted.
	for _, entry := range records {
		data, _ := os.ReadFile(filepath.Join(state, "trust", entry.Name()))
		var r record
		if json.Unmarshal(data, &r) == nil && len(Read(r.Project)) > 0 {
			files = append(files, r.Project)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}
