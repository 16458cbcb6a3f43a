// Package window knows the process of an agent. An agent opens a connection for each of its
// entries, and those connections are one caller for labels and rates.
package window

import (
	"fmt"
	"os"
)

// A Window is one process of an agent.
type Window struct {
	PID int
	// Start tells the process from another that has had the same id. It is empty if the system does not say.
	Start string
	// Program is the process's name, if the system says.
	Program string
}

// Parent returns the process that has started this one.
func Parent() Window {
	w, _ := Find(os.Getppid())
	return w
}

// Find reports false if no such process is running.
func Find(pid int) (_ Window, isRunning bool) {
	w := Window{PID: pid}
	isRunning = w.describe()
	return w, isRunning
}

// IsRunning reports whether the process has yet to end.
func (w Window) IsRunning() bool {
	now, isRunning := Find(w.PID)
	return isRunning && now.Start == w.Start
}

// String names the window in reports.
func (w Window) String() string { return fmt.Sprintf("process %d", w.PID) }
