package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/mooring/mooring/internal/hostrule"
	"github.com/mooring/mooring/internal/secret/environ"
	"github.com/mooring/mooring/sdk"
	"github.com/mooring/mooring/sdk/sandbox/internal/broker"
	"github.com/mooring/mooring/sdk/sandbox/internal/egress"
	"github.com/mooring/mooring/sdk/sandbox/internal/layout"
	"github.com/mooring/mooring/sdk/sandbox/internal/shim"
)

var landlockABI = ll.LandlockGetABIVersion

// A launch is one command on its way into its sandbox.
type launch struct {
	cmd     *exec.Cmd
	sandbox *sdk.Sandbox
	opts    Options
	hosts   hostrule.List
	abi     shim.ABI
}

func start(ctx context.Context, cmd *exec.Cmd, sandbox *sdk.Sandbox, opts Options) (*Process, error) {
	abi, err := landlockABI()
	if err != nil || abi < 1 {
		return nil, errNoLandlock
	}
	hosts, err := hostrule.ParseList(sandbox.Hosts)
	if err != nil {
		return nil, err
	}
	l := launch{cmd: cmd, sandbox: sandbox, opts: opts, hosts: hosts, abi: shim.ABI(abi)}
	p, err := l.try(ctx, true)
	if _, lacks := errors.AsType[*shim.NamespaceError](err); !lacks {
		return p, err
	} else if l.needsNamespaces() {
		return nil, fmt.Errorf("its sandbox needs a user namespace, and got none (%w); %s", err, namespaceRemedy())
	}
	return l.try(ctx, false)
}

func (l launch) needsNamespaces() bool {
	return l.sandbox.Isolated || l.sandbox.Hosts != nil || !l.abi.ScopesSignals()
}

func (l launch) try(ctx context.Context, mayMount bool) (*Process, error) {
	orders, err := l.orders(mayMount)
	if err != nil {
		return nil, err
	}
	cmd, handover, err := shim.Start(ctx, l.cmd, orders, l.opts.Start)
	if err != nil {
		return nil, err
	}
	p := &Process{Cmd: cmd}
	rules := broker.Rules{
		TCP: l.sandbox.TCP, AnyTCP: l.sandbox.AnyTCP,
		Sockets: orders.Files.Sockets, OwnFolders: orders.Files.OwnFolders,
	}
	if orders.OwnNetwork {
		gate := egress.Open(egress.Options{
			Hosts: l.hosts, Proxy: l.opts.Proxy, Contact: l.opts.Contact, Log: l.opts.Log,
			DNS: handover.DNS, Listeners: handover.Listeners,
		})
		rules.Gate, p.stops = gate, append(p.stops, gate.Close)
	}
	if orders.Brokered {
		p.stops = slices.Insert(p.stops, 0, broker.Serve(handover.Calls, rules))
	}
	return p, nil
}

func (l launch) orders(mayMount bool) (shim.Orders, error) {
	dir, err := filepath.Abs(l.cmd.Dir)
	if err != nil {
		return shim.Orders{}, err
	}
	program := layout.Program{Path: l.cmd.Path, Dir: dir, Env: l.cmd.Env}
	files, err := layout.Of(program, l.sandbox, mayMount)
	if err != nil {
		return shim.Orders{}, err
	}
	o := shim.Orders{
		Path: l.cmd.Path, Args: l.cmd.Args, Env: slices.Clone(l.cmd.Env), Dir: dir,
		ABI: l.abi, Files: files, TCP: l.sandbox.TCP, AnyTCP: l.sandbox.AnyTCP,
		OwnMounts:    l.needsNamespaces() || files.NeedsMounts(),
		OwnProcesses: l.needsNamespaces() || files.OwnFolders != nil,
		OwnNetwork:   l.sandbox.Hosts != nil,
		Ports:        l.hosts.Ports(),
	}
	// A browser sets up its own sandbox through these files. Root could change the whole system through them.
	if o.OwnProcesses && os.Geteuid() != 0 {
		o.Files.Rules = append(o.Files.Rules, layout.Rule{Path: "/proc", Access: layout.Write, IsDir: true})
	}
	if _, isSet := environ.LookupIn(o.Env)("TMPDIR"); !isSet && files.Temp != "" {
		o.Env = append(o.Env, "TMPDIR="+files.Temp)
	}
	// A broker is left out where Landlock is enough, since containers often forbid the calls that it makes.
	o.Brokered = o.OwnNetwork || files.Sockets != nil ||
		!l.abi.LimitsTCP() && !o.AnyTCP || !l.abi.LimitsUnixSockets() && (files.OwnFolders != nil || l.opts.Listens)
	if o.Brokered {
		err = broker.Check()
	}
	if err == nil && files.Temp != "" && !slices.Contains(files.Fresh, files.Temp) {
		err = os.MkdirAll(files.Temp, 0o700)
	}
	return o, err
}
