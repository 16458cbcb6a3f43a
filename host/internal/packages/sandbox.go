package packages

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/mooring/mooring/internal/hostrule"
	"github.com/mooring/mooring/internal/text/printable"
	"github.com/mooring/mooring/sdk"
	"github.com/mooring/mooring/sdk/sandbox"
)

// These are where npm and uv go unless they are told otherwise.
const (
	npmRegistry      = "https://registry.npmjs.org"
	pythonIndex      = "https://pypi.org"
	pythonIndexFiles = "https://files.pythonhosted.org"
)

// runConfined runs a step in the entry's sandbox, with the step's access added. An error names a refused host.
func (w *workshop) runConfined(ctx context.Context, cmd *exec.Cmd, s step) error {
	policy := granting(w.entry.Command.Sandbox, s.access.reads, w.dir, w.scratch)
	if !s.asServer && policy.Home != "" {
		policy.Home = w.scratch
	}
	allowRegistries(ctx, policy, s.access.addresses, cmd.Env)
	var lastRefused atomic.Pointer[string]
	note := func(contact sdk.Contact) {
		if contact.Refused {
			lastRefused.Store(&contact.Host)
		}
	}
	process, err := sandbox.Start(ctx, cmd, policy, sandbox.Options{Proxy: w.entry.Proxy, Contact: note})
	if err != nil {
		return err
	}
	err = awaitGroup(ctx, process.Cmd.Process, process.Wait)
	if refused := lastRefused.Load(); err != nil && refused != nil {
		const message = "%w; its sandbox refused %s; to allow that, run: %s --host %[2]s"
		return fmt.Errorf(message, err, printable.Word(*refused), w.entry.SandboxCommand)
	}
	return err
}

// granting returns a copy of a sandbox that also has these paths. It leaves out reads that do not exist.
func granting(s *sdk.Sandbox, reads []string, writes ...string) *sdk.Sandbox {
	wider := *s
	isMissing := func(path string) bool { return !exists(path) }
	wider.Read = slices.Concat(s.Read, slices.DeleteFunc(slices.Clone(reads), isMissing))
	wider.Write = slices.Concat(s.Write, writes)
	return &wider
}

// allowRegistries opens the hosts of some URLs. In a sandbox that knows no hosts, it opens their ports.
func allowRegistries(ctx context.Context, s *sdk.Sandbox, addresses, env []string) {
	if s.Hosts == nil { // The command then goes by itself to a proxy that env names.
		for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
			addresses = append(slices.Clip(addresses), getenv(env, name))
		}
	}
	for _, address := range addresses {
		host, port, ok := hostAndPort(address)
		if !ok {
			continue
		} else if s.Hosts == nil {
			s.TCP = append(slices.Clip(s.TCP), port)
			continue
		}
		hosts := []string{host}
		if !slices.Contains([]string{npmRegistry, pythonIndex, pythonIndexFiles}, address) {
			// A company's registry may have a private address, which a sandbox must be given as such.
			found, _ := net.DefaultResolver.LookupHost(ctx, host)
			hosts = append(hosts, found...)
		}
		for _, host := range hosts {
			rule := net.JoinHostPort(host, strconv.Itoa(int(port)))
			if _, err := hostrule.Parse(rule); err == nil && !slices.Contains(s.Hosts, rule) {
				s.Hosts = append(slices.Clip(s.Hosts), rule)
			}
		}
	}
}

func hostAndPort(address string) (host string, port uint16, ok bool) {
	if !strings.Contains(address, "://") { // A proxy's scheme is optional.
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || strings.Contains(u.Hostname(), "*") {
		return "", 0, false
	}
	usual := "80"
	if u.Scheme == "https" {
		usual = "443"
	}
	number, err := strconv.ParseUint(cmp.Or(u.Port(), usual), 10, 16)
	return u.Hostname(), uint16(number), err == nil
}

// certificateFiles returns those that the entry's variables name, with which a manager checks a registry.
func certificateFiles(e Entry) (paths []string) {
	for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"} {
		paths = append(paths, e.abs(getenv(e.OwnEnv, name)))
	}
	return paths
}
