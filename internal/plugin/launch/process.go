// Package launch finds, verifies, starts, watches and stops plugin processes.
package launch

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/state/folders"
	"github.com/mooring/mooring/sdk"
)

const (
	startTimeout = 10 * time.Second
	// stopTimeout is a little more than a plugin gives its connections to close.
	stopTimeout = 4500 * time.Millisecond
	// A plugin has hung when it misses two health checks in a row. One alone
	// could be the host's own suspension.
	healthInterval = 3 * time.Second
)

// Spec says how to start a plugin.
type Spec struct {
	Name string
	Path string
	Args []string
	Env  []string
	// SHA256 is checked at every launch, unless it is empty.
	SHA256 string
	// Build tells a file that has no SHA256 from one that has replaced it, so that each gets a process of its own.
	Build string
	// FromSource means that mooring plugin sync installs the file.
	FromSource bool
	// Bundled means that Path is the host's own program, which needs no vetting.
	Bundled bool
	// Foreground keeps the plugin in the host's process group, where it may use the terminal.
	Foreground bool
	// Sandbox confines the plugin, unless it is nil. Proxy is its way to the hosts that it is allowed.
	Sandbox *sdk.Sandbox
	Proxy   sdk.Proxy
}

// GoString is the same for equal specs, wherever their sandboxes are stored. It holds secrets.
func (s Spec) GoString() string {
	type fields Spec
	sandbox := s.Sandbox
	s.Sandbox = nil
	return fmt.Sprintf("%#v %#v", fields(s), sandbox)
}

// String names the plugin, and its file if it has one of its own.
func (s Spec) String() string {
	if s.Bundled {
		return fmt.Sprintf("plugin %q", s.Name)
	}
	return fmt.Sprintf("plugin %q (%s)", s.Name, s.Path)
}

// Process is a running plugin.
type Process struct {
	Spec        Spec
	Conn        *grpc.ClientConn
	Description wire.Description

	child    *child
	redactor *redact.Redactor
	stopped  chan struct{}
	sockets  atomic.Uint64

	mu     sync.Mutex
	groups map[int]bool
	hung   bool
}

// Start launches a plugin and asks what it offers. ctx bounds only the launch.
func Start(ctx context.Context, spec Spec, log hclog.Logger, redactor *redact.Redactor) (*Process, error) {
	if !spec.Bundled {
		if err := spec.Verify(); err != nil {
			return nil, fmt.Errorf("%v: %w", spec, err)
		}
	}
	sockets, err := socketRoot()
	if err != nil {
		return nil, fmt.Errorf("%v: %w", spec, err)
	}
	c := newChild(spec, newOutput(log.With("plugin", spec.Name), redactor))
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  wire.Handshake,
		Plugins:          plugin.PluginSet{},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		GRPCDialOptions:  wire.DialOptions(),
		SkipHostEnv:      true,
		StartTimeout:     startTimeout,
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: sockets},
		// A private folder guards a Unix socket at no cost. Windows uses TCP.
		AutoMTLS:   runtime.GOOS == "windows",
		Logger:     hclog.New(&hclog.LoggerOptions{Level: hclog.Off}), // so that go-plugin parses no line
		Stderr:     c.output.stream(),
		SyncStderr: c.output.stream(),
		SyncStdout: c.output.stream(),
		RunnerFunc: func(_ hclog.Logger, handshake *exec.Cmd, socketDir string) (runner.Runner, error) {
			c.handshakeEnv, c.socketDir = handshake.Env, socketDir
			return c, nil
		},
	})
	p := &Process{Spec: spec, child: c, redactor: redactor, stopped: make(chan struct{}), groups: map[int]bool{}}

	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout-time.Second, errStartTimeout)
	defer cancel()
	abandon := context.AfterFunc(ctx, c.kill)
	err = p.handshake(ctx, client)
	if !abandon() {
		err = context.Cause(ctx)
	}
	if err != nil {
		c.kill()
		p.release(client)
		return nil, fmt.Errorf("%v: %w", spec, c.output.tail.Explain(c.diagnose(err), redactor))
	}
	c.output.log.Debug("started", "pid", c.ID(), "version", p.Description.Version)
	go p.watch(client)
	return p, nil
}

func (p *Process) handshake(ctx context.Context, client *plugin.Client) error {
	connection, err := client.Client()
	if err != nil {
		return err
	}
	grpcClient, ok := connection.(*plugin.GRPCClient)
	if !ok {
		return errors.ErrUnsupported
	}
	p.Conn = grpcClient.Conn
	p.Description, err = wire.Describe(ctx, p.Conn)
	return err
}

// socketRoot keeps a socket's path within the limit of about 100 bytes.
func socketRoot() (string, error) {
	dir, err := folders.Temp()
	if len(dir) > 60 && runtime.GOOS != "windows" {
		return "/tmp", nil
	}
	return dir, err
}

// watch kills a plugin that hangs, and cleans up after one that has exited.
func (p *Process) watch(client *plugin.Client) {
	defer close(p.stopped)
	ticker := time.NewTicker(healthInterval)
	defer ticker.Stop()
	for missed := 0; ; {
		select {
		case <-ticker.C:
			if missed++; p.healthy() {
				missed = 0
			} else if missed == 2 {
				p.mu.Lock()
				p.hung = true
				p.mu.Unlock()
				p.child.kill()
			}
		case <-p.child.exited:
			p.release(client)
			return
		}
	}
}

// healthy takes any answer for a sign of life, so a plugin need not have the service.
func (p *Process) healthy() bool {
	ctx, cancel := context.WithTimeout(context.Background(), healthInterval)
	defer cancel()
	request := &grpc_health_v1.HealthCheckRequest{Service: plugin.GRPCServiceName}
	_, err := grpc_health_v1.NewHealthClient(p.Conn).Check(ctx, request)
	return status.Code(err) != codes.DeadlineExceeded && status.Code(err) != codes.Unavailable
}

// release frees all that a dead plugin left behind.
func (p *Process) release(client *plugin.Client) {
	p.mu.Lock()
	for group := range p.groups {
		killGroup(group)
	}
	clear(p.groups)
	p.mu.Unlock()
	if p.Conn != nil {
		_ = p.Conn.Close()
	}
	client.Kill()
	p.child.output.flush()
	p.child.cleanUp()
}

// Adopt makes the host answerable for a process group that the plugin started.
// Call disown when the plugin has closed it in good order; if the plugin died
// first, call disown with false, which kills the group.
func (p *Process) Adopt(group int) (disown func(closed bool)) {
	if group <= 1 {
		return func(bool) {}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.groups[group] = true
	return func(closed bool) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.groups[group] && !closed {
			killGroup(group)
		}
		delete(p.groups, group)
	}
}

// NewSocketPath returns a free path in the private folder of the plugin's sockets.
func (p *Process) NewSocketPath() string {
	return filepath.Join(p.child.socketDir, strconv.FormatUint(p.sockets.Add(1), 36))
}

// Exited reports whether the process is gone.
func (p *Process) Exited() bool {
	select {
	case <-p.child.exited:
		return true
	default:
		return false
	}
}

// Explain names the plugin in err and, if err is [wire.ErrPluginLost], says how it ended.
func (p *Process) Explain(err error) error {
	if !errors.Is(err, wire.ErrPluginLost) {
		return fmt.Errorf("%v: %w", p.Spec, err)
	}
	// A plugin whose connection is gone is of no use, even if it still runs.
	timer := time.AfterFunc(time.Second, p.child.kill)
	defer timer.Stop()
	<-p.stopped
	how := p.child.state.String()
	if p.hung {
		how = "it hung, and was killed"
	}
	return p.child.output.tail.Explain(fmt.Errorf("%v: %w (%s)", p.Spec, err, how), p.redactor)
}

// Stop ends the plugin by cutting its lifeline, kills it if it lingers, and waits.
// It reports whether the plugin went by itself.
func (p *Process) Stop() (willingly bool) {
	_ = p.child.lifeline.Close()
	timer := time.AfterFunc(stopTimeout, p.child.kill)
	<-p.stopped
	return timer.Stop()
}
