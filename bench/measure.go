package main

import (
	"fmt"
	"log"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/mooring/mooring/bench/turns"
)

const (
	small, large = 100, 1 << 20
	crowd        = turns.Crowd
)

// A contender takes one turn, and returns its figure.
type contender struct {
	name string
	turn func() float64
}

// compare lets the contenders take turns, after one each to warm up. It prints each
// one's median and range, and the median of the ratios of the first to it, round by round.
// It returns those ratios, by the names of the contenders.
func compare(title, unit string, contenders ...contender) map[string]float64 {
	figures := make([][]float64, len(contenders))
	for round := range *rounds + 1 {
		for i, c := range contenders {
			runtime.GC()
			if figure := c.turn(); round > 0 {
				figures[i] = append(figures[i], figure)
			}
		}
	}
	return report(title, unit, contenders, figures)
}

func report(title, unit string, contenders []contender, figures [][]float64) map[string]float64 {
	medians := map[string]float64{}
	fmt.Printf("\n%s (%s)\n", title, unit)
	for i, c := range contenders {
		fmt.Printf("  %-24s %10.1f   %.1f to %.1f", c.name, median(figures[i]), slices.Min(figures[i]), slices.Max(figures[i]))
		if i > 0 {
			ratios := make([]float64, len(figures[0]))
			for round := range ratios {
				ratios[round] = figures[0][round] / figures[i][round]
			}
			medians[c.name] = median(ratios)
			fmt.Printf("   %s is %.3g times this", contenders[0].name, medians[c.name])
		}
		fmt.Println()
	}
	return medians
}

func median(values []float64) float64 { return turns.Median(values) }

// A caller makes one call for size bytes, as caller number who, and returns how many came back.
type caller func(who, size int) int

func (call caller) checked(who, size int) {
	if got := call(who, size); got < size-1 {
		log.Panicf("asked for %d bytes and got %d", size, got)
	}
}

// latency is the median time of one call at a time.
func latency(name string, call caller, size int, unit time.Duration) contender {
	return timed(name, unit, func() { call.checked(0, size) })
}

func timed(name string, unit time.Duration, work func()) contender {
	return contender{name, func() float64 { return float64(turns.Alone(*turn, work)) / float64(unit) }}
}

// throughput is a crowd's small calls a second.
func throughput(name string, call caller) contender {
	return contender{name, func() float64 {
		_, rate := crowdTurn(call)
		return rate
	}}
}

func crowdTurn(call caller) (_ []time.Duration, rate float64) {
	return turns.Together(*turn, func(who int) { call.checked(who, small) })
}

// An endpoint is a contender that runs in processes of its own.
type endpoint struct {
	name string
	call caller
	cmd  *exec.Cmd
}

// compareUnderLoad also gives, from the same turns, the 99th percentile and the processor time of an endpoint and its plugins.
func compareUnderLoad(title string, endpoints ...endpoint) map[string]float64 {
	contenders, slowest, spent := make([]contender, len(endpoints)), make([][]float64, len(endpoints)), make([][]float64, len(endpoints))
	for i, e := range endpoints {
		contenders[i] = contender{e.name, func() float64 {
			pids := withPlugins(e.cmd)
			_, before := usage(pids)
			times, rate := crowdTurn(e.call)
			_, after := usage(pids)
			slices.Sort(times)
			slowest[i] = append(slowest[i], times[len(times)*99/100].Seconds()*1e3)
			spent[i] = append(spent[i], (after-before).Seconds()*1e6/float64(len(times)))
			return rate
		}}
	}
	ratios := compare(title, "calls a second", contenders...)
	for i := range endpoints { // The first turn was to warm up.
		slowest[i], spent[i] = slowest[i][1:], spent[i][1:]
	}
	report("The 99th percentile", "ms", contenders, slowest)
	report("Processor time for each call", "µs", contenders, spent)
	return ratios
}
