package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/testing/await"
)

// idlePeriod is long enough to hold a round of liveness checks.
const idlePeriod = time.Minute

func (b *bench) scale() {
	hundred := func(args ...string) (hcl string) {
		for i := range 100 {
			hcl += entry(fmt.Sprint("s", i), args...)
		}
		return hcl
	}
	compare("100 servers that each sleep a second, until all are ready", "ms", contender{"Mooring", func() float64 {
		began := time.Now()
		h := openHost(hundred(`"-sleep=1s"`))
		defer h.Close()
		must(h.NewRun(host.RunOptions{}))
		return float64(time.Since(began).Milliseconds())
	}}, b.releasedLibrary(hundred(`"-sleep=1s"`)).opening())

	thousand, tenThousand := entry("s", `"-tools=1000"`), entry("s", `"-tools=10000"`)
	compare("Listing a server's tools, through to their definitions", "ms", listing("10,000 tools", tenThousand), listing("1,000 tools", thousand))
	compare("One small call", "µs", latency("10,000 tools", raw(b.open(tenThousand)), small, time.Microsecond), latency("1,000 tools", raw(b.open(thousand)), small, time.Microsecond))

	h := openHost(thousand)
	b.stops = append(b.stops, h.Close)
	searching := must(h.NewRun(host.RunOptions{Search: true})).Tools()
	compare("A search that matches each of 1,000 tools", "µs", timed("Mooring", time.Microsecond, func() {
		must(searching.Call(context.Background(), "search_tools", []byte(`{"query":"read some text from the harbour log"}`)))
	}))
	b.stop()
	b.footprint("Mooring", built("mooring"), hundred(`"-tools=50"`))
	b.stop()
	b.footprint(theRelease, *release, hundred(`"-tools=50"`))
}

// listing times a host from open to close, less the same for a server with one tool.
func listing(name, hcl string) contender {
	life := func(hcl string) float64 {
		return timed(name, time.Millisecond, func() {
			h := openHost(hcl)
			defer h.Close()
			for _, tool := range must(h.NewRun(host.RunOptions{})).Tools().List() {
				tool.MCP()
			}
		}).turn()
	}
	return contender{name, func() float64 { return life(hcl) - life(entry("s")) }}
}

// footprint measures mooring serve and its plugin, without the servers.
func (b *bench) footprint(name, program, hcl string) {
	cmd := exec.Command(program, "serve", "-c", b.file("many.hcl", hcl))
	banner := bufio.NewScanner(must(cmd.StderrPipe()))
	b.start(cmd)
	for banner.Scan() && !strings.HasSuffix(banner.Text(), ".sock") { //nolint:revive // The last line names the socket.
	}
	pids := withPlugins(cmd)
	memory, cpu := usage(pids)
	time.Sleep(idlePeriod)
	memoryAfter, cpuAfter := usage(pids)
	fmt.Printf("\nHost and plugins of %s (%d processes), 100 stdio servers, 5,000 tools\n  PSS %.1f MiB when ready and %.1f MiB after %v idle, at %.2f%% of a core\n",
		name, len(pids), memory, memoryAfter, idlePeriod, 100*(cpuAfter-cpu).Seconds()/idlePeriod.Seconds())
}

func withPlugins(cmd *exec.Cmd) []int {
	pids := []int{cmd.Process.Pid}
	for pid, line := range await.Descendants(cmd.Process.Pid) {
		if strings.HasPrefix(line, "mooring-plugin-") {
			pids = append(pids, pid)
		}
	}
	return pids
}

func usage(pids []int) (mebibytes float64, cpu time.Duration) {
	for _, pid := range pids {
		for _, thread := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))) {
			cpu += time.Duration(must(strconv.Atoi(strings.Fields(string(must(os.ReadFile(thread))))[0])))
		}
	}
	return memoryOf(pids, "Pss"), cpu
}

// memoryOf sums one line of each process's smaps_rollup.
func memoryOf(pids []int, line string) (mebibytes float64) {
	for _, pid := range pids {
		_, size, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid)))), "\n"+line+":")
		mebibytes += must(strconv.ParseFloat(strings.Fields(size)[0], 64)) / 1024
	}
	return mebibytes
}
