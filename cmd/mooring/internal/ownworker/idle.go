package ownworker

import (
	"fmt"
	"os"
	"time"
)

// defaultIdle leaves the worker the time to stop its servers, so that all are gone within a minute.
const defaultIdle = 50 * time.Second

// Idle returns how long the worker stays after its last client.
func Idle() (time.Duration, error) {
	const variable = "MOORING_WORKER_IDLE"
	given := os.Getenv(variable)
	if given == "" {
		return defaultIdle, nil
	}
	idle, err := time.ParseDuration(given)
	if err != nil || idle < 0 {
		return 0, fmt.Errorf("%s is %.40q, and takes a time such as 30s or 10m", variable, given)
	}
	return idle, nil
}
