package merge

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/lazyregexp"
)

// A Source is a file of entries, or the part of a file that is for one folder.
type Source struct {
	Config *config.Config
	// Agent names the agent whose file this is, if agent install can rewrite that file's entries. The agent then
	// goes on applying its own filters, approvals and timeouts. It is empty for any other file.
	Agent string
	// Folder is the only folder in which the agent has these entries. It is empty if the agent has them everywhere.
	Folder string
}

// GivesWholeEnvironment reports whether the source's owner is known to start its servers with all of its variables.
func (src Source) GivesWholeEnvironment() bool { return ownerOf(src).givesWholeEnvironment }

var notInAName = lazyregexp.New(`[^\w-]+`)

// namesFor returns the names that an entry may have in Mooring's config, the best first. Folders often have
// different servers of one name, so an entry of one folder can also be named after that folder.
func (src Source) namesFor(entry string) []string {
	if src.Folder == "" {
		return []string{entry}
	}
	inFolder := entry + "-" + notInAName().ReplaceAllString(filepath.Base(src.Folder), "_")
	digest := sha256.Sum256([]byte(src.Folder))
	return []string{entry, inFolder, fmt.Sprintf("%s-%x", inFolder, digest[:3])}
}
