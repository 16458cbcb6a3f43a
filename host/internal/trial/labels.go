package trial

import (
	"slices"
	"strings"
	"time"
)

// personsLabelLife is the least time for which a label of a person on another machine lasts.
const personsLabelLife = time.Hour

// labels correct what a call is known to have seen, for what the config now does with the calls before it.
type labels map[holder]*corrections

type corrections struct {
	// marked are those of the calls that would be sent, whose servers may have been given a label since.
	marked []marked
	// spared are those that only calls which would no longer be sent have marked.
	spared []string
}

// A holder is a conversation, or else a person.
type holder string

// A marked label counts from the end of its first call, by which time it had surely been marked.
type marked struct {
	name        string
	from, until time.Time
}

func holderOf(c Call) holder {
	if c.Conversation != "" || c.Subject != "" {
		return holder(strings.Join([]string{c.Conversation, c.Counter, c.Subject}, "\n"))
	}
	return holder(strings.Join([]string{"", c.Counter, "", c.Caller, c.Project}, "\n"))
}

func (m marked) holdsFor(c Call) bool {
	return !c.Time.Before(m.from) && (c.Conversation != "" || c.Time.Before(m.until))
}

func (all labels) of(c Call) *corrections {
	who := holderOf(c)
	if all[who] == nil {
		all[who] = new(corrections)
	}
	return all[who]
}

func (all labels) seenBy(c Call) []string {
	own := all[holderOf(c)]
	if own == nil {
		return c.Seen
	}
	isSpared := func(name string) bool { return slices.Contains(own.spared, name) }
	names := slices.DeleteFunc(slices.Clone(c.Seen), isSpared)
	for _, m := range own.marked {
		if m.holdsFor(c) {
			names = append(names, m.name)
		}
	}
	return names
}

func (all labels) mark(c Call, names []string) {
	ended := c.Time.Add(c.Duration)
	for _, name := range names {
		own, fresh := all.of(c), marked{name, ended, ended.Add(personsLabelLife)}
		own.spared = slices.DeleteFunc(own.spared, func(spared string) bool { return spared == name })
		switch i := slices.IndexFunc(own.marked, func(m marked) bool { return m.name == name }); {
		case i < 0:
			own.marked = append(own.marked, fresh)
		case own.marked[i].holdsFor(c):
			own.marked[i].until = fresh.until
		case ended.Before(own.marked[i].from), c.Time.After(own.marked[i].until):
			own.marked[i] = fresh // This call has overtaken the first one, or the label has lapsed.
		}
	}
}

func (all labels) spare(c Call, names []string) {
	for _, name := range names {
		if own := all.of(c); !slices.Contains(all.seenBy(c), name) && !slices.Contains(own.spared, name) {
			own.spared = append(own.spared, name)
		}
	}
}
