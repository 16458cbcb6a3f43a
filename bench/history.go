package main

import (
	"bufio"
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const historyLines = 1_000_000

// history measures what the default history costs a call, and how fast the commands read a long one.
func (b *bench) history() {
	with, without := b.startTwins("kept", ""), b.startTwins("off", "history = false\n")
	released := b.sessions(b.listenWith(*release, "released.hcl", entry("s")), "s_echo0")
	inShortTurns(func() {
		ratios := compare("serve --listen, 32 callers", "calls a second",
			with.as("with the history", throughput), without.as("history = false", throughput), throughput(theRelease, released))
		atLeast(0.95, "The rate of serve --listen with the history, against that without", ratios["history = false"])
		alone := func(name string, call caller) contender { return latency(name, call, small, time.Microsecond) }
		compare("serve --listen, one caller, small result", "µs",
			with.as("with the history", alone), without.as("history = false", alone))
	})
	b.stop()

	config := filepath.Join(b.dir, "kept0.hcl")
	long := b.longHistory(config)
	var readers []contender
	peaks := make([][]float64, 3)
	for i, args := range [][]string{{"history"}, {"history", "--json"}, {"usage", "--json"}} {
		readers = append(readers, contender{fmt.Sprint(args), func() float64 {
			cmd := exec.Command(built("mooring"), append(args, "-c", config, "--file", long)...)
			cmd.Stderr = os.Stderr
			began := time.Now()
			peaks[i] = append(peaks[i], peakOf(cmd))
			return time.Since(began).Seconds()
		}})
	}
	compare("Reading a million lines", "s", readers...)
	for i := range peaks { // The first turn was to warm up.
		peaks[i] = peaks[i][1:]
	}
	report("Peak memory", "MiB", readers, peaks)
}

// twins are servers with equal configs. Two such processes differ by more than the history costs.
type twins []caller

func (b *bench) startTwins(name, setting string) (all twins) {
	for i := range 3 {
		all = append(all, b.sessions(b.listen(fmt.Sprint(name, i, ".hcl"), setting+entry("s")), "s_echo0"))
	}
	return all
}

// as returns a contender whose turns the twins take one after another.
func (all twins) as(name string, measure func(string, caller) contender) contender {
	next := 0
	return contender{name, func() float64 {
		next++
		return measure(name, all[next%len(all)]).turn()
	}}
}

// inShortTurns measures in more rounds of less time, so that a small difference shows through the noise.
func inShortTurns(measure func()) {
	const finer = 4
	wereRounds, wasTurn := *rounds, *turn
	*rounds, *turn = 2*finer*wereRounds, wasTurn/finer
	measure()
	*rounds, *turn = wereRounds, wasTurn
}

// peakOf runs a command, and returns the most MiB that it was seen to have had. What the system reports
// of a child that has ended includes the memory of its parent.
func peakOf(cmd *exec.Cmd) (peak float64) {
	check(cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			check(err)
			return peak
		case <-time.After(20 * time.Millisecond):
		}
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		_, figure, _ := bytes.Cut(status, []byte("VmHWM:"))
		var kib float64
		_, _ = fmt.Sscan(string(figure), &kib) // It has none once it has ended.
		peak = max(peak, kib/1024)
	}
}

// longHistory returns a file that repeats the lines which the calls have left, since a history keeps fewer.
func (b *bench) longHistory(config string) string {
	cmd := exec.Command(built("mooring"), "history", "--json", "-c", config)
	recorded := bufio.NewScanner(must(cmd.StdoutPipe()))
	check(cmd.Start())
	var sample [][]byte
	for recorded.Scan() {
		if len(sample) < 1000 {
			sample = append(sample, append(bytes.Clone(recorded.Bytes()), '\n'))
		}
	}
	if check(cmd.Wait()); len(sample) == 0 {
		log.Panic("the calls have left no history")
	}
	file := must(os.Create(filepath.Join(b.dir, "long.jsonl")))
	out := bufio.NewWriter(file)
	for i := range historyLines {
		must(out.Write(sample[i%len(sample)]))
	}
	check(out.Flush())
	check(file.Close())
	return file.Name()
}
