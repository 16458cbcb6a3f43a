// Package turns times one contender's turn. It imports nothing of Mooring, so that it builds with a release too.
package turns

import (
	"slices"
	"sync"
	"time"
)

// Crowd is how many callers make up a load.
const Crowd = 32

// Median takes values in any order.
func Median[T float64 | time.Duration](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// Alone repeats some work for a turn, and returns its median time.
func Alone(turn time.Duration, work func()) time.Duration {
	var times []time.Duration
	for end := time.Now().Add(turn); time.Now().Before(end); {
		began := time.Now()
		work()
		times = append(times, time.Since(began))
	}
	return Median(times)
}

// Together has a crowd repeat a call for a turn. It returns the time of each call, and the calls in a second.
func Together(turn time.Duration, call func(who int)) (_ []time.Duration, rate float64) {
	var times [Crowd][]time.Duration
	var callers sync.WaitGroup
	began := time.Now()
	for who := range Crowd {
		callers.Go(func() {
			for at := time.Since(began); at < turn; {
				call(who)
				now := time.Since(began)
				times[who], at = append(times[who], now-at), now
			}
		})
	}
	callers.Wait()
	all := slices.Concat(times[:]...)
	return all, float64(len(all)) / time.Since(began).Seconds()
}
