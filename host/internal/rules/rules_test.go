package rules_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/rules"
	"github.com/mooring/mooring/internal/testing/expect"
)

func TestALabelLastsFromItsLastMark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		seen := &rules.Seen{Lasts: time.Hour}
		seen.Mark([]string{"a", "b"}, 1)
		expect.Equal(t, len(seen.Now().Names(1, time.Time{})), 0)
		time.Sleep(30 * time.Minute)
		seen.Mark([]string{"b"}, 2)
		time.Sleep(30 * time.Minute)
		expect.Equal(t, seen.Now().Names(2, time.Time{}), []string{"a", "b"})
		time.Sleep(2 * time.Minute)
		expect.Equal(t, seen.Now().Names(0, time.Time{}), []string{"b"})
		expect.Equal(t, seen.MarkIf(nil, nil, 3), false)
	})
}

func TestARateHoldsInEveryStretchOfTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		compiled := expect.Value(rules.Compile([]config.Rule{
			{Name: "wide", Rate: config.Rate{Calls: 3, Per: time.Hour}}, {Name: "narrow", Rate: config.Rate{Calls: 2, Per: time.Minute}},
		}))(t)
		var rates rules.Rates
		take := func(name string) string {
			matches, waived := rules.Matches(compiled, nil), func(*rules.Rule) bool { return false }
			for _, over := range rates.Take(rules.Caller{Name: name}, time.Now(), matches, waived) {
				return over.Rule.Name + " " + over.Wait.String()
			}
			return ""
		}
		expect.Equal(t, take("a"), "")
		time.Sleep(50 * time.Second)
		expect.Equal(t, []string{take("a"), take("a"), take("a"), take("b")}, []string{"", "narrow 10s", "narrow 10s", ""})
		time.Sleep(2 * time.Minute)
		expect.Equal(t, []string{take("a"), take("a")}, []string{"", "wide 57m10s"})
	})
}
