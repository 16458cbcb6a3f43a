package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
)

// catalog measures serve with 50,000 tools of about 1 kB each.
func (b *bench) catalog() {
	const servers, tools, tokens = 50, 1000, 10
	var hcl []byte
	for i := range servers {
		hcl = append(hcl, entry(fmt.Sprint("s", i), fmt.Sprintf(`"-tools=%d"`, tools), `"-padding=6"`)...)
	}
	for i := range tokens {
		hcl = fmt.Appendf(hcl, "client \"c%d\" { token = \"token-number-%[1]d\" }\n", i)
	}
	fmt.Println("\nHost and plugin, 50,000 tools listed by ten tokens at once (MiB, the sum of their peaks)")
	for _, contender := range [][2]string{{"Mooring", built("mooring")}, {theRelease, *release}} {
		address := freeAddress()
		cmd := exec.Command(contender[1], "serve", "-c", b.file("catalog.hcl", string(hcl)), "--listen", address, "--expose", "*")
		b.start(cmd)
		var clients sync.WaitGroup
		for i := range tokens {
			s := b.session(address, fmt.Sprint("token-number-", i))
			clients.Go(func() {
				var list bytes.Buffer
				s.post(&list, []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
				if n := bytes.Count(list.Bytes(), []byte(`"inputSchema"`)); n != servers*tools {
					log.Panicf("%d tools are listed", n)
				}
			})
		}
		clients.Wait()
		fmt.Printf("  %-24s %10.1f\n", contender[0], peakMemory(withPlugins(cmd)))
		b.stop()
	}
}

func peakMemory(pids []int) (mebibytes float64) {
	for _, pid := range pids {
		_, peak, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))), "\nVmHWM:")
		mebibytes += must(strconv.ParseFloat(strings.Fields(peak)[0], 64)) / 1024
	}
	return mebibytes
}
