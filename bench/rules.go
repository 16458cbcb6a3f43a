package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/sdk"
)

// conditions do not hold for the call.
var conditions = []string{
	`!within(args.path, "/srv/data")`,
	`within(args.path, "/srv/data/private")`,
	`host(args.url) != "docs.example.com"`,
	`contains(seen, "untrusted") && !endswith(args.url, "/tides")`,
	`args.bytes > 1000000`,
	`!contains(["read", "list"], args.mode)`,
	`try(args.force, false)`,
	`can(regex("\\.(pem|key)$", args.path))`,
	`caller.name == "guest" && args.mode != "read"`,
}

// ruledArguments are what the conditions look at.
var ruledArguments = fmt.Appendf(nil, `{"bytes":%d,"path":"/srv/data/logs/tuesday.txt","url":"https://docs.example.com/tides","mode":"read"}`, small)

// tenRules has a rate for every tool, and one in every so many of the conditions is about the tool that is called.
func tenRules(every int) string {
	hcl := []byte("rule \"pace\" { rate = \"100000/s\" }\n")
	for i, when := range conditions {
		hcl = fmt.Appendf(hcl, "rule \"r%d\" {\ntools = [\"s_echo%d*\"]\nwhen = %s\naction = \"deny\"\n}\n", i, i%every, when)
	}
	return string(hcl)
}

// rules compares hosts side by side, call by call, since the difference is far smaller than the machine's drift.
func (b *bench) rules() {
	labelled := strings.Replace(entry("s"), "{\n", "{\nlabels = [\"untrusted\"]\n", 1)
	ten := func(every int) string { return labelled + tenRules(every) }
	allowing := fmt.Sprintf("plugin \"allow\" { path = %q }\npolicy \"allow\" {}\n", built("allow"))
	caller := func(hcl string) work {
		tools := b.open(hcl)
		return func() { must(tools.Call(context.Background(), "s_echo0", ruledArguments)) }
	}
	plain := caller(entry("s"))
	interleave("Library, stdio, one caller, with ten rules, four of them about its tool", "ten rules", caller(ten(3)), "none", plain)
	interleave("The same, with all ten about its tool", "ten rules", caller(ten(1)), "none", plain)
	compare("The same, against the release", "µs", timed("ten rules", time.Microsecond, caller(ten(1))),
		b.releasedLibrary(ten(1)).latency(ruledArguments, time.Microsecond))
	served := func(name, hcl string) work {
		s := b.session(b.listen(name, hcl), token)
		return func() { s.succeed() }
	}
	interleave("The same, through serve --listen", "ten rules", served("ten.hcl", ten(1)), "none", served("none.hcl", entry("s")))
	interleave("Library, with neither: what two like hosts differ by", "another", caller(entry("s")), "none", plain)
	interleave("The same, with a policy plugin", "a policy", caller(entry("s")+allowing), "none", plain)
	interleave("What that adds, against two bare round trips to the plugin", "a policy", caller(entry("s")+allowing), "none, and two trips", b.withRoundTrips(plain, ruledArguments))
}

type work func()

// interleave is compare for a difference of a few percent. Each round has short turns of both.
// It returns the ratio of the first to the second.
func interleave(title, firstName string, first work, secondName string, second work) float64 {
	const calls = 20
	var times [2][]float64
	round := func() float64 {
		times = [2][]float64{}
		for end := time.Now().Add(2 * *turn); time.Now().Before(end); {
			for i, w := range []work{first, second} {
				for range calls {
					began := time.Now()
					w()
					times[i] = append(times[i], float64(time.Since(began))/float64(time.Microsecond))
				}
			}
		}
		return median(times[0])
	}
	return compare(title, "µs", contender{firstName, round}, contender{secondName, func() float64 { return median(times[1]) }})[secondName]
}

// withRoundTrips puts a call of the policy plugin before and after some work.
func (b *bench) withRoundTrips(call work, arguments json.RawMessage) work {
	redactor := new(redact.Redactor)
	process := must(launch.Start(context.Background(), launch.Spec{Name: "allow", Path: built("allow")}, hclog.NewNullLogger(), redactor))
	b.stops = append(b.stops, func() { process.Stop() })
	policy, about := wire.NewPolicyClient(process.Conn, []byte("{}")), sdk.Call{Arguments: arguments}
	return func() {
		must(policy.CheckCall(context.Background(), about))
		call()
		must(policy.CheckResult(context.Background(), about, arguments))
	}
}
