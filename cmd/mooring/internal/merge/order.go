package merge

import (
	"cmp"
	"slices"

	"github.com/mooring/mooring/host/config"
)

// SortForImport puts first, of several twins, the entry that can stand for the others. That is the one with the most
// limits that only Mooring would apply, and then the one that passes the most variables. Entries that are switched off
// or for one folder come last, so that they take no name from an entry in wider use.
func SortForImport(entries []Entry) {
	type ranked struct {
		entry         Entry
		group, limits int
	}
	all := make([]ranked, len(entries))
	for i, e := range entries {
		lost, _ := e.limitsNotIn(config.Server{})
		all[i] = ranked{e, groupOf(e), len(lost)}
	}
	slices.SortStableFunc(all, func(a, b ranked) int {
		return cmp.Or(a.group-b.group, b.limits-a.limits, len(b.entry.statedPassEnv)-len(a.entry.statedPassEnv))
	})
	for i, r := range all {
		entries[i] = r.entry
	}
}

// groupOf has other files before agents' files, since only an agent's entry may lose a limit on its way.
func groupOf(e Entry) int {
	switch {
	case e.Disabled && e.from.Agent != "":
		return 4
	case e.Disabled:
		return 3
	case e.from.Folder != "":
		return 2
	case e.from.Agent != "":
		return 1
	}
	return 0
}
