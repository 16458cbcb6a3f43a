//go:build e2e

package agents_test

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
)

// pollInterval spares the processor, since each look at the screen starts a process.
const pollInterval = 50 * time.Millisecond

// A terminal is a tmux of the test's own, with an agent in it.
type terminal struct {
	*machine
	socket string
}

// open starts a command in the project. The screen stays when that ends.
func (m *machine) open(command ...string) *terminal {
	m.terminals++
	term := &terminal{m, fmt.Sprint(m.root, "/tmux", m.terminals)}
	term.tmux(append([]string{
		"-f", os.DevNull, "new-session", "-d", "-x", "200", "-y", "60",
		"sh", "-c", `"$@"; echo "It ended with status $?."; exec cat`, "sh",
	}, command...)...)
	m.t.Cleanup(func() {
		if m.t.Failed() {
			m.t.Logf("the screen:\n%s", term.screen())
		}
	})
	return term
}

func (term *terminal) tmux(args ...string) string {
	term.t.Helper()
	return term.run(term.project, "tmux", append([]string{"-S", term.socket}, args...)...)
}

func (term *terminal) screen() string {
	return strings.TrimSpace(term.tmux("capture-pane", "-p", "-J", "-S", "-"))
}

// see waits until the screen has each of words.
func (term *terminal) see(words ...string) {
	term.t.Helper()
	for _, word := range words {
		await.Until(term.t, "the screen shows "+word, func() bool {
			if strings.Contains(term.screen(), word) {
				return true
			}
			time.Sleep(pollInterval)
			return false
		})
	}
}

// press sends a key, and waits for what that brings to the screen.
func (term *terminal) press(key string, words ...string) {
	term.t.Helper()
	term.tmux("send-keys", key)
	term.see(words...)
}

// enter presses Enter each second until something has happened. An agent may ignore one that comes too soon.
func (term *terminal) enter(what string, happened func() bool) {
	term.t.Helper()
	var pressed time.Time
	await.Until(term.t, what, func() bool {
		if happened() {
			return true
		}
		if time.Since(pressed) > time.Second {
			term.press("Enter")
			pressed = time.Now()
		}
		return false
	})
}

// say types a line and sends it.
func (term *terminal) say(line string) {
	term.t.Helper()
	term.tmux("set-buffer", line, ";", "paste-buffer", "-p")
	term.see(line)
	term.press("Enter")
}

// exited waits until the agent has ended, which it must do without an error.
func (term *terminal) exited() {
	term.t.Helper()
	term.see("It ended with status")
	expect.Contains(term.t, term.screen(), "It ended with status 0.")
}
