package main

import "fmt"

// goals has a line for each goal that the run has measured.
var goals []string

func atMost(limit float64, work string, ratio float64) {
	noteGoal(work, ratio, "at most", limit, ratio <= limit)
}

func atLeast(limit float64, work string, ratio float64) {
	noteGoal(work, ratio, "at least", limit, ratio >= limit)
}

func noteGoal(work string, ratio float64, bound string, limit float64, isMet bool) {
	verdict := "MISSED"
	if isMet {
		verdict = "met"
	}
	goals = append(goals, fmt.Sprintf("  %-72s %6.3g   %s %g: %s", work, ratio, bound, limit, verdict))
}

func printGoals() {
	fmt.Println("\nGoals, as ratios of this run")
	for _, line := range goals {
		fmt.Println(line)
	}
}
