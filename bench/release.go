package main

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// theRelease names the contender that is the last release.
const theRelease = "the release"

// An embedder is the release's library, in a process of its own.
type embedder func(kind string, arguments []byte) float64

func (b *bench) releasedLibrary(hcl string) embedder {
	program := filepath.Join(filepath.Dir(*release), "embedder")
	cmd := exec.Command(program, *release, b.file(rand.Text()+".hcl", hcl), turn.String())
	requests, figures := must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))
	cmd.Stderr = os.Stderr
	b.start(cmd)
	return func(kind string, arguments []byte) float64 {
		must(fmt.Fprintf(requests, "%s %s\n", kind, arguments))
		return must(strconv.ParseFloat(strings.TrimSpace(must(figures.ReadString('\n'))), 64))
	}
}

func (e embedder) throughput() contender {
	return contender{theRelease, func() float64 { return e("together", arguments(small)) }}
}

func (e embedder) latency(arguments []byte, unit time.Duration) contender {
	return contender{theRelease, func() float64 { return e("alone", arguments) / float64(unit) }}
}

// opening is in milliseconds.
func (e embedder) opening() contender {
	return contender{theRelease, func() float64 { return e("open", arguments(small)) / float64(time.Millisecond) }}
}
