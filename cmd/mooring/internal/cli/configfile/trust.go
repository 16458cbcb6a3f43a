package configfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/state/trust"
	"github.com/mooring/mooring/internal/text/printable"
)

// DescribeWaiting says in one sentence what a config's project has that is not yet trusted.
func DescribeWaiting(cfg *config.Config) string {
	var names []string
	for _, part := range cfg.Waiting() {
		names = append(names, part.Name)
	}
	const text = "%s has parts that wait for your trust: %s. To see them, run: mooring trust"
	return fmt.Sprintf(text, cfg.ProjectLayer().Path, printable.Line(strings.Join(names, ", "), 300))
}

// Trust records those parts of a config's project that are trusted already, and those that accepts takes.
// It goes by the config that was read, so what has changed on disk since then still waits.
func Trust(cfg *config.Config, accepts func(config.ProjectPart) bool) error {
	digests := trust.Digests{}
	for _, part := range cfg.Layering.Project {
		if part.Trusted || accepts(part) {
			digests[part.Name] = part.Digest
		}
	}
	return trust.Write(cfg.ProjectLayer().Path, digests)
}

// KeepTrust is for a command that has itself changed a project's files. A part that was trusted before stays so if
// only the project's lock has changed. The parts that are named as written are trusted, unless they waited before.
// before is the config from before the change, or nil.
func (c *Choice) KeepTrust(before *config.Config, written ...string) error {
	after, err := c.Read()
	if err != nil || len(after.Waiting()) == 0 {
		return err
	}
	was := map[string]config.ProjectPart{}
	if before != nil && before.Layering != nil {
		for _, part := range before.Layering.Project {
			was[part.Name] = part
		}
	}
	return Trust(after, func(part config.ProjectPart) bool {
		old, existed := was[part.Name]
		if existed && !old.Trusted {
			return false
		}
		return slices.Contains(written, part.Name) || old.DigestWithoutLock == part.DigestWithoutLock
	})
}
