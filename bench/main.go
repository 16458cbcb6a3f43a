// Command bench measures Mooring and its peers in turns, against one echo server,
// and prints medians and ratios. Run it with make bench, on Linux.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
	"time"
)

const allGroups = "stdio,http,serve,agent,command,scale,catalog,people,rules,team,windows,sandbox,packages,history"

var (
	rounds  = flag.Int("rounds", 7, "how many turns each contender gets")
	turn    = flag.Duration("turn", 700*time.Millisecond, "how long a turn lasts")
	only    = flag.String("only", allGroups, "the groups to run")
	release = flag.String("release", "", "the `path` of the released command, which has the release's embedder beside it")
	profile = flag.String("profile", "", "write a CPU profile of this process to this file")
)

// A bench owns a folder, and what a group of measurements has started.
type bench struct {
	dir   string
	stops []func()
	// latest is the program that was started last.
	latest *exec.Cmd
}

func main() {
	flag.Parse()
	log.SetFlags(0)
	if *release == "" {
		log.Fatal("-release is missing; run: make bench")
	}
	*release = must(filepath.Abs(*release))
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	b := &bench{dir: must(os.MkdirTemp("", "bench"))}
	defer os.RemoveAll(b.dir)
	defer b.stop()
	check(os.Setenv("MOORING_STATE_DIR", b.dir))
	groups := map[string]func(){
		"stdio": b.stdio, "http": b.http, "serve": b.serve, "agent": b.agent, "command": b.command, "scale": b.scale, "catalog": b.catalog,
		"people": b.people, "rules": b.rules, "team": b.team, "windows": b.windows,
		"sandbox": b.sandbox, "packages": b.packages, "history": b.history,
	}
	for name := range strings.SplitSeq(*only, ",") {
		if groups[name] == nil {
			log.Panicf("there is no group %q", name)
		}
		groups[name]()
		b.stop()
	}
	printGoals()
}

func (b *bench) stop() {
	for _, stop := range slices.Backward(b.stops) {
		stop()
	}
	b.stops = nil
}

// built returns the path of a program that make bench built.
func built(name string) string { return must(filepath.Abs(filepath.Join("bin", name))) }

func fromNPM(name string) string {
	return must(filepath.Abs(filepath.Join("bench/node_modules/.bin", name)))
}

// start runs a program until the group ends.
func (b *bench) start(cmd *exec.Cmd) {
	check(cmd.Start())
	b.latest = cmd
	b.stops = append(b.stops, func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
}

// address starts a server that prints its own.
func (b *bench) address(program string, args ...string) string {
	cmd := exec.Command(program, args...)
	stdout := must(cmd.StdoutPipe())
	b.start(cmd)
	return strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n')))
}

// entry has a filter and a secret, so that policy and redaction have work to do.
func entry(name string, args ...string) string {
	return fmt.Sprintf("server %q {\ncommand = %q\nargs = [%s]\nenv = { API_TOKEN = \"a-token-for-%[1]s\" }\ntools { exclude = [\"/^admin_/\"] }\n}\n",
		name, built("echo-server"), strings.Join(args, ", "))
}

func (b *bench) file(name, content string) string {
	path := filepath.Join(b.dir, name)
	check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// check panics, so that what was started is stopped.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
