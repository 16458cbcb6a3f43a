package trial

import (
	"slices"

	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// partOf takes the claims that a line has recorded. It returns those that the token had, and tells
// the claims that the token is known to have had or lacked.
func partOf(recorded []byte) (claims []byte, knows func(name string) bool) {
	all, _ := rawjson.ParseObject(recorded) // An old line has none, and then no claim is known.
	wasLacking := func(claim rawjson.Member) bool { return string(claim.Value) == "null" }
	had := slices.DeleteFunc(slices.Clone(all), wasLacking)
	return had.Bytes(), func(name string) bool {
		return slices.ContainsFunc(all, func(claim rawjson.Member) bool { return claim.Key == name })
	}
}
