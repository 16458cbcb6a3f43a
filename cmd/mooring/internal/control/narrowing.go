package control

import "slices"

// A Narrowing takes servers away from those that an endpoint would offer. The zero value takes none.
type Narrowing struct {
	// Only, unless it is empty, has all the servers that may be offered. Those in Except never are.
	Only, Except []string
}

// Keeps reports whether a server may be offered.
func (n Narrowing) Keeps(server string) bool {
	return (len(n.Only) == 0 || slices.Contains(n.Only, server)) && !slices.Contains(n.Except, server)
}
