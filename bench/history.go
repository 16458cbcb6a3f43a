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
	serve := func(name, file, setting string) endpoint {
		address := b.listen(file, setting+entry("s"))
		return endpoint{name, b.sessions(address, "s_echo0"), b.latest}
	}
	with, without := serve("with the history", "kept.hcl", ""), serve("history = false", "off.hcl", "history = false\n")
	compareUnderLoad("serve --listen, 32 callers", with, without)
	compare("serve --listen, one caller, small result", "µs",
		latency(with.name, with.call, small, time.Microsecond),
		latency(without.name, without.call, small, time.Microsecond))
	b.stop()

	config := filepath.Join(b.dir, "kept.hcl")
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
