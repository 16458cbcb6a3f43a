package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// A joining says what a lower layer may do with a key of a server from above. With the zero value it may do nothing.
type joining struct {
	// join changes own to what is then in force, without writing to what own refers to. It
	// reports whether theirs would have loosened own, in which case own stays as strict as it was.
	join func(own, theirs binding) (isLooser bool)
	// restricts means that the key can only hold calls back. It needs no trust, and a second entry inherits it.
	restricts bool
	// replaces, if set, reports whether a join would undo what own has. No layer may do that to a managed one.
	replaces func(own, theirs binding) bool
	// byKey means that the key is a block, each of whose own rows has a joining.
	byKey bool
}

// fieldOf returns one of the fields of the model that hold a key.
func fieldOf[T any](b binding, i int) *T {
	field, _ := reflect.TypeAssert[*T](b.targets[i].Addr())
	return field
}

// restriction takes a function that returns the stricter of two values.
func restriction[T any](stricter func(own, theirs T) (_ T, isLooser bool)) joining {
	return joining{restricts: true, join: func(own, theirs binding) (isLooser bool) {
		field := fieldOf[T](own, 0)
		*field, isLooser = stricter(*field, *fieldOf[T](theirs, 0))
		return isLooser
	}}
}

// The joinings that need no trust.
var (
	keyByKey = joining{byKey: true, restricts: true}
	// onlyRestricts is for a key at the top level, whose row says how it is merged.
	onlyRestricts = joining{restricts: true}

	// trueWins and falseWins are for a field of the model, which may hold the opposite of its key.
	trueWins  = restriction(func(own, theirs bool) (bool, bool) { return own || theirs, own && !theirs })
	falseWins = restriction(func(own, theirs bool) (bool, bool) { return own && theirs, !own && theirs })

	// onlyOff is for a switch that a lower layer can turn off, and not on.
	onlyOff = restriction(func(own, theirs *bool) (*bool, bool) {
		if theirs != nil && !*theirs {
			return theirs, false
		}
		return own, theirs != nil && (own == nil || !*own)
	})
	// offWins is for a switch that is on unless a layer has turned it off.
	offWins = restriction(func(own, theirs *bool) (*bool, bool) {
		if own != nil && !*own {
			return own, theirs != nil && *theirs
		}
		return cmp.Or(theirs, own), false
	})

	moreApproval = restriction(func(own, theirs Approval) (Approval, bool) { return max(own, theirs), theirs < own })
	moreNames    = restriction(func(own, theirs []string) ([]string, bool) { return union(own, theirs), false })
	morePatterns = restriction(func(own, theirs []Pattern) ([]Pattern, bool) {
		return slices.Concat(own, theirs), false
	})

	// everyAllowList keeps each layer's list, since a name must be in all of them.
	everyAllowList = joining{restricts: true, join: func(own, theirs binding) bool {
		first, further := fieldOf[[]Pattern](own, 0), fieldOf[[][]Pattern](own, 1)
		for _, list := range allowLists(*fieldOf[[]Pattern](theirs, 0), *fieldOf[[][]Pattern](theirs, 1)) {
			if *first == nil {
				*first = list
			} else {
				*further = append(slices.Clip(*further), list)
			}
		}
		return false
	}}
)

// The joinings that need trust.
var (
	lowerWins = joining{
		join:     func(own, theirs binding) bool { own.take(theirs); return false },
		replaces: func(binding, binding) bool { return true },
	}
	addedNames = joining{join: moreNames.join}
	// addedValues is for variables and headers.
	addedValues = joining{
		join: func(own, theirs binding) bool {
			both := map[string]Value{}
			maps.Copy(both, *fieldOf[map[string]Value](own, 0))
			maps.Copy(both, *fieldOf[map[string]Value](theirs, 0))
			*fieldOf[map[string]Value](own, 0) = both
			return false
		},
		replaces: func(own, theirs binding) bool {
			folded := func(b binding) []string {
				return each(sortedKeys(*fieldOf[map[string]Value](b, 0)), strings.ToLower)
			}
			return len(common(folded(own), folded(theirs))) > 0
		},
	}
)

func union(own, theirs []string) []string {
	return slices.Concat(own, slices.DeleteFunc(slices.Clone(theirs), isIn(own)))
}

func common[T comparable](own, theirs []T) []T {
	isOwn := isIn(own)
	return slices.DeleteFunc(slices.Clone(theirs), func(item T) bool { return !isOwn(item) })
}

func isIn[T comparable](items []T) func(T) bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return func(item T) bool { return set[item] }
}

// allowLists returns the lists that a name must all be in.
func allowLists(first []Pattern, further [][]Pattern) [][]Pattern {
	if first == nil {
		return further
	}
	return append([][]Pattern{first}, further...)
}
