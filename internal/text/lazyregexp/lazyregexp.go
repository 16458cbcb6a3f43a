// Package lazyregexp compiles a package's regexps at their first use. Each agent's window starts several processes of
// Mooring, and most of them use few regexps.
package lazyregexp

import (
	"regexp"
	"sync"
)

// New returns a function that compiles the expression once, and panics if it is not valid.
func New(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
