package main

import (
	"fmt"
	"log"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"time"
)

const (
	small, large = 100, 1 << 20
	crowd        = 32
)

// A contender takes one turn, and returns its figure.
type contender struct {
	name string
	turn func() float64
}

// compare lets the contenders take turns, after one each to warm up. It prints each
// one's median and range, and the median of the ratios of the first to it, round by round.
func compare(title, unit string, contenders ...contender) {
	figures := make([][]float64, len(contenders))
	for round := range *rounds + 1 {
		for i, c := range contenders {
			runtime.GC()
			if figure := c.turn(); round > 0 {
				figures[i] = append(figures[i], figure)
			}
		}
	}
	report(title, unit, contenders, figures)
}

func report(title, unit string, contenders []contender, figures [][]float64) {
	fmt.Printf("\n%s (%s)\n", title, unit)
	for i, c := range contenders {
		fmt.Printf("  %-24s %10.1f   %.1f to %.1f", c.name, median(figures[i]), slices.Min(figures[i]), slices.Max(figures[i]))
		if i > 0 {
			ratios := make([]float64, len(figures[0]))
			for round := range ratios {
				ratios[round] = figures[0][round] / figures[i][round]
			}
			fmt.Printf("   %s is %.3g times this", contenders[0].name, median(ratios))
		}
		fmt.Println()
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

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
	return contender{name, func() float64 {
		var times []float64
		for end := time.Now().Add(*turn); time.Now().Before(end); {
			began := time.Now()
			work()
			times = append(times, float64(time.Since(began))/float64(unit))
		}
		return median(times)
	}}
}

// throughput is a crowd's small calls a second.
func throughput(name string, call caller) contender {
	return contender{name, func() float64 {
		times, took := crowdTurn(call)
		return float64(len(times)) / took.Seconds()
	}}
}

// crowdTurn returns the time of each call, and of all.
func crowdTurn(call caller) ([]time.Duration, time.Duration) {
	var times [crowd][]time.Duration
	var wg sync.WaitGroup
	began := time.Now()
	for who := range crowd {
		wg.Go(func() {
			for at := time.Since(began); at < *turn; {
				call.checked(who, small)
				now := time.Since(began)
				times[who], at = append(times[who], now-at), now
			}
		})
	}
	wg.Wait()
	return slices.Concat(times[:]...), time.Since(began)
}

// An endpoint is a contender that runs in processes of its own.
type endpoint struct {
	name string
	call caller
	cmd  *exec.Cmd
}

// compareUnderLoad also gives, from the same turns, the 99th percentile and the processor time of an endpoint and its plugins.
func compareUnderLoad(title string, endpoints ...endpoint) {
	contenders, slowest, spent := make([]contender, len(endpoints)), make([][]float64, len(endpoints)), make([][]float64, len(endpoints))
	for i, e := range endpoints {
		contenders[i] = contender{e.name, func() float64 {
			pids := withPlugins(e.cmd)
			_, before := usage(pids)
			times, took := crowdTurn(e.call)
			_, after := usage(pids)
			slices.Sort(times)
			slowest[i] = append(slowest[i], times[len(times)*99/100].Seconds()*1e3)
			spent[i] = append(spent[i], (after-before).Seconds()*1e6/float64(len(times)))
			return float64(len(times)) / took.Seconds()
		}}
	}
	compare(title, "calls a second", contenders...)
	for i := range endpoints { // The first turn was to warm up.
		slowest[i], spent[i] = slowest[i][1:], spent[i][1:]
	}
	report("The 99th percentile", "ms", contenders, slowest)
	report("Processor time for each call", "µs", contenders, spent)
}
