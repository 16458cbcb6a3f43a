package packages

import (
	"slices"
	"strings"
)

// A flag is one of a launcher's, under its long name. A switch has no value.
type flag struct{ name, value string }

// A role is what a flag means for a locked package.
type role int

const (
	unknown role = iota
	// ignored means that only the launcher needs the flag.
	ignored
	// choice and setting are the flags that [Request] keeps under those names.
	choice
	setting
	// naming means that the value is a package.
	naming
)

// A flagRow describes a flag that Mooring knows how to follow.
type flagRow struct {
	name       string
	role       role
	takesValue bool
}

// readFlags returns the flags before the first other word, by their roles, and the words from there on.
// rowOf takes a flag as it is written, without its value.
func readFlags(args []string, rowOf func(string) flagRow) (flags map[role][]flag, rest []string, _ error) {
	flags = map[role][]flag{}
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		written, value, hasValue := strings.Cut(args[0], "=")
		if args = args[1:]; written == "--" {
			break
		}
		row := rowOf(written)
		if row.role == unknown {
			return nil, nil, unlockable("Mooring cannot follow the flag %s", flagName(written))
		}
		if row.takesValue && !hasValue && len(args) > 0 {
			value, args = args[0], args[1:]
		}
		flags[row.role] = append(flags[row.role], flag{row.name, value})
	}
	if len(args) == 0 {
		return nil, nil, unlockable("its arguments name no package")
	}
	return flags, args, nil
}

// flagName leaves out what may be a value that is joined to a flag, or an address.
func flagName(written string) string {
	if !strings.HasPrefix(written, "--") {
		return written[:min(2, len(written))]
	}
	if end := strings.IndexAny(written, " :/"); end >= 0 {
		return written[:end]
	}
	return written
}

func spell(flags []flag) (args []string) {
	for _, f := range flags {
		if f.value == "" {
			args = append(args, "--"+f.name)
		} else {
			args = append(args, "--"+f.name+"="+f.value)
		}
	}
	return args
}

// lastValue returns "" if there is no flag of that name.
func lastValue(flags []flag, name string) string {
	for _, f := range slices.Backward(flags) {
		if f.name == name {
			return f.value
		}
	}
	return ""
}
