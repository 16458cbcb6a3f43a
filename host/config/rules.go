package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/internal/condition"
)

// A Rule restricts calls. Of the rules that apply to a call, the strictest wins.
type Rule struct {
	Name string
	Pos  Pos
	// Tools match imported names, and also SERVER_TOOL as it was before any alias, rename or cut.
	// Nil means every tool.
	Tools []Pattern
	// When is an HCL expression. Empty means always.
	When string
	// Rate, if set, lets each caller make so many such calls before the rule applies.
	Rate Rate
	// Ask leaves the call to a person, in place of denying it.
	Ask bool
	// Log only names the rule in the call's record. It changes nothing that another rule decides.
	Log bool
	// Reason is for the model, or for the person who is asked.
	Reason string
}

// Rate is a number of calls in any stretch of time of some length.
type Rate struct {
	Calls int
	Per   time.Duration
}

// maxRateCalls bounds what is remembered of a caller, which is the time of each call.
const maxRateCalls = 100_000

// String returns r as a config spells it.
func (r Rate) String() string {
	for unit, length := range rateUnits() {
		if r.Per == length {
			return fmt.Sprintf("%d/%s", r.Calls, unit)
		}
	}
	return fmt.Sprintf("%d/%v", r.Calls, r.Per)
}

func rateUnits() map[string]time.Duration {
	return map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
}

var asRate = form[Rate]{read: readRate, write: func(x *converter, r Rate) string { return x.quote(r.String()) }}

func readRate(f decode.Field) (r Rate) {
	text, ok := f.Scalar()
	if !ok {
		return r
	}
	calls, per, _ := strings.Cut(strings.ReplaceAll(text, " ", ""), "/")
	r.Calls, _ = strconv.Atoi(calls) // Whatever is wrong leaves a zero.
	if r.Per = rateUnits()[per]; r.Per == 0 {
		r.Per, _ = time.ParseDuration(per)
	}
	if !r.isValid() {
		f.Fail(`expected 1 to %d calls and a time, such as "60/m", "500/d" or "5/10s"`, maxRateCalls)
		return Rate{}
	}
	return r
}

func (r Rate) isValid() bool { return 0 < r.Calls && r.Calls <= maxRateCalls && r.Per > 0 }

// asCondition is for an HCL expression, which the model keeps as it is written.
var asCondition = form[string]{
	read: readCondition,
	write: func(_ *converter, when string) string {
		if strings.Contains(when, "\n") && !strings.HasPrefix(when, "(") {
			return "(\n" + when + "\n)"
		}
		return when
	},
}

func readCondition(f decode.Field) string {
	if f.Node == nil || !f.CountPatterns(0) {
		return ""
	}
	source := string(f.Node.Source)
	compiled, err := condition.Compile(source)
	if fault, ok := errors.AsType[*condition.Fault](err); ok {
		f.At.Line += fault.Line
		f.Fail("%v", fault)
	}
	if err != nil || !f.CountPatterns(compiled.PatternSize) {
		return ""
	}
	return source
}

// action binds a key that has a default only beside a rate, and is therefore always written.
func (r *Rule) action() binding {
	return binding{
		targets: append(target(&r.Ask), target(&r.Log)...),
		read: func(rule *decode.Section, name string) {
			action := rule.Get(name).OneOf("deny", "ask", "log")
			if r.Ask, r.Log = action == "ask", action == "log"; !rule.Node.Sets(name) && !rule.Node.Sets("rate") {
				rule.Fail(`needs action = "deny", "ask" or "log", or a rate`)
			}
		},
		write: func(x *converter, name string) {
			action := "deny"
			if r.Ask {
				action = "ask"
			} else if r.Log {
				action = "log"
			}
			x.set(name, x.quote(action))
		},
	}
}

func (c *Config) ruleFaults() (fs faults) {
	declared := map[string]bool{}
	for _, rule := range c.Rules {
		report := func(message string) { fs.addAt(rule.Pos, "rule %.100q: %s", rule.Name, message) }
		switch {
		case rule.Name == "":
			report("it needs a name")
		case declared[rule.Name]:
			report("it is declared twice; rename one of them")
		case rule.Tools != nil && len(rule.Tools) == 0:
			report("with no tools it would never apply; leave tools out for every tool")
		case rule.Ask && rule.Log:
			report("it cannot both ask and only log")
		case rule.Rate != Rate{} && !rule.Rate.isValid():
			report(fmt.Sprintf("its rate needs 1 to %d calls, and a time", maxRateCalls))
		case rule.When != "":
			if _, err := condition.Compile(rule.When); err != nil {
				report("when: " + err.Error())
			}
		}
		declared[rule.Name] = true
	}
	return fs
}

// Labels returns the labels of all servers, sorted.
func (c *Config) Labels() (labels []string) {
	for _, s := range c.Servers {
		labels = append(labels, s.Labels...)
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}
