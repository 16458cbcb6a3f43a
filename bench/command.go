package main

import (
	"fmt"
	"os"
	"os/exec"
	"time"
)

func (b *bench) command() {
	run := func(program string, args ...string) caller {
		return func(int, int) int {
			cmd := exec.Command(program, args...)
			cmd.Env = append(os.Environ(), "HOME="+b.dir)
			return len(must(cmd.Output()))
		}
	}
	args := []string{"-c", b.file("call.hcl", entry("s")), "call", "s_echo0", "bytes=100"}
	ours := run(built("mooring"), args...)
	theirs := run(fromNPM("mcporter"), "--config", b.file("mcporter.json", fmt.Sprintf(`{"mcpServers":{"s":{"command":%q}},"imports":[]}`, built("echo-server"))), "call", "s.echo0", "bytes=100")
	compare("One call from the command line, start to exit", "ms", latency("Mooring", ours, small, time.Millisecond), latency("mcporter", theirs, small, time.Millisecond))
	released := run(*release, args...)
	ratio := interleave("The same, against the release", "Mooring", func() { ours.checked(0, small) }, theRelease, func() { released.checked(0, small) })
	atMost(1.1, "mooring call, against the release's time", ratio)
	size := func(path string) float64 { return float64(must(os.Stat(path)).Size()) / 1e6 }
	fmt.Printf("\nThe command has %.1f MB, and the release %.1f MB\n", size(built("mooring")), size(*release))
	atMost(1.1, "The binary's size, against the release's", size(built("mooring"))/size(*release))
}
