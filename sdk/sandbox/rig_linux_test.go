package sandbox

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/sdk"
)

// onEachKernel runs a test as this kernel is, and as older ones are: 6.12, 6.8, 6.1 and 5.15.
func onEachKernel(t *testing.T, test func(*testing.T)) {
	err := Run(t.Context(), exec.Command("true"), &sdk.Sandbox{Hosts: []string{}}, Options{})
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("this system cannot enforce a whole sandbox: %v", err)
	}
	expect.OK(t, err)
	actual := expect.Value(landlockABI())(t)
	older := slices.DeleteFunc([]int{1, 2, 4, 6}, func(abi int) bool { return abi >= actual || testing.Short() })
	for _, abi := range append(older, actual) {
		t.Run(fmt.Sprint("ABI ", abi), func(t *testing.T) {
			pretendABI(t, abi)
			test(t)
		})
	}
}

func pretendABI(t *testing.T, abi int) {
	actual := landlockABI
	landlockABI = func() (int, error) { return abi, nil }
	t.Cleanup(func() { landlockABI = actual })
}

// A probe is the test's own program, confined.
type probe struct {
	t       *testing.T
	orders  io.Writer
	answers *bufio.Scanner

	mu       sync.Mutex
	contacts []sdk.Contact
}

func startProbe(t *testing.T, sandbox *sdk.Sandbox, opts Options) *probe {
	t.Helper()
	p := &probe{t: t}
	opts.Contact = func(c sdk.Contact) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.contacts = append(p.contacts, c)
	}
	stdin, orders, inErr := os.Pipe()
	answers, stdout, outErr := os.Pipe()
	expect.OK(t, inErr)
	expect.OK(t, outErr)
	defer stdin.Close()
	defer stdout.Close()
	cmd := exec.Command(expect.Value(os.Executable())(t))
	cmd.Env, cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = []string{"PROBE=1"}, "/", stdin, stdout, os.Stderr
	process := expect.Value(Start(t.Context(), cmd, sandbox, opts))(t)
	t.Cleanup(func() {
		_ = orders.Close()
		expect.OK(t, process.Wait())
		_ = answers.Close()
	})
	p.orders, p.answers = orders, bufio.NewScanner(answers)
	return p
}

func (p *probe) try(attempt string) (answer string) {
	fmt.Fprintln(p.orders, attempt)
	if !p.answers.Scan() {
		p.t.Fatalf("%s: the probe has ended", attempt)
	}
	return p.answers.Text()
}

func (p *probe) can(attempts ...string) {
	p.t.Helper()
	for _, attempt := range attempts {
		if answer := p.try(attempt); answer != "yes" {
			p.t.Errorf("%s: %s", attempt, answer)
		}
	}
}

func (p *probe) cannot(attempts ...string) {
	p.t.Helper()
	for _, attempt := range attempts {
		if p.try(attempt) == "yes" {
			p.t.Errorf("%s: it was permitted", attempt)
		}
	}
}

// reported returns the hosts that have been reported since the last call, each once.
func (p *probe) reported(refused bool) (hosts []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.contacts {
		if c.Refused == refused && !slices.Contains(hosts, c.Host) {
			hosts = append(hosts, c.Host)
		}
	}
	p.contacts = nil
	return hosts
}

// folderWith returns a new folder with these files in it. Its path is short enough for a socket.
func folderWith(t *testing.T, files string) string {
	dir := expect.Value(os.MkdirTemp("", "box"))(t) //nolint:usetesting // That path has the test's name in it.
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	for name := range strings.FieldsSeq(files) {
		put(t, filepath.Join(dir, name))
	}
	return dir
}

func put(t *testing.T, path string) {
	expect.OK(t, os.MkdirAll(filepath.Dir(path), 0o700))
	expect.Written(t, path, "content")
}

// listen returns the address of a listener that greets each client.
func listen(t *testing.T, network, address string) string {
	l := expect.Value(net.Listen(network, address))(t)
	var greeting sync.WaitGroup
	greeting.Go(func() { greet(l) })
	t.Cleanup(func() {
		_ = l.Close()
		greeting.Wait()
	})
	return l.Addr().String()
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}
