package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/mooring/mooring/host"
)

// sandbox measures the block that mooring sandbox writes, which has every kind of namespace.
func (b *bench) sandbox() {
	plain := entry("s")
	const block = "sandbox {\nprivate_home = true\nwrite = [%q]\nhosts = [\"*\"]\n}\n}\n"
	confined := strings.TrimSuffix(plain, "}\n") + fmt.Sprintf(block, must(filepath.Abs("docs")))
	released := b.releasedLibrary(plain)
	starting := func(name, hcl string) contender {
		return contender{name, func() float64 {
			var times []float64
			for end := time.Now().Add(*turn); time.Now().Before(end); {
				began := time.Now()
				h := openHost(hcl)
				raw(must(h.NewRun(host.RunOptions{})).Tools()).checked(0, small)
				times = append(times, float64(time.Since(began))/float64(time.Millisecond))
				h.Close()
			}
			return median(times)
		}}
	}
	compare("Opening a host, until its first call is answered", "ms",
		starting("confined", confined), starting("unconfined", plain), released.opening())
	inside, outside := raw(b.open(confined)), raw(b.open(plain))
	ratio := interleave("One caller, small result",
		"confined", func() { inside.checked(0, small) }, "unconfined", func() { outside.checked(0, small) })
	atMost(1.1, "A confined server's call, against an unconfined one's time", ratio)
}
