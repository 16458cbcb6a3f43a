package packages

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/mooring/mooring/internal/secret/redact"
)

// A workshop is where a manager's programs run.
type workshop struct {
	store *Store
	entry Entry
	// dir is what they work on. scratch is their home in a sandbox, and is removed afterwards.
	dir, scratch string
}

// access is what a step gets in order to fetch packages, which the server itself does not have.
type access struct {
	// variables go on top of the entry's.
	variables []string
	// reads and addresses are what a sandbox must allow: files of settings, and the URLs of registries.
	reads, addresses []string
}

// A step is one run of npm or uv.
type step struct {
	// name is how an error refers to it.
	name    string
	program string
	args    []string
	access  access
	// asServer gives it the server's own home. Otherwise a step in a sandbox has an empty one,
	// since a server could leave settings in its home that would turn the step's access against the user.
	asServer bool
}

// run returns the end of what the step has printed. An error quotes that, redacted.
func (w *workshop) run(ctx context.Context, s step) (printed string, err error) {
	var out lastBytes
	cmd := exec.Command(s.program, s.args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.dir, w.environment(s), &out, &out
	cmd.WaitDelay = 2 * time.Second // An install script may leave a process that holds the output open.
	w.learnSecrets(s.access)
	if cmd.SysProcAttr = ownGroup(); w.entry.isConfined() {
		err = w.runConfined(ctx, cmd, s)
	} else if err = cmd.Start(); err == nil {
		err = awaitGroup(ctx, cmd.Process, cmd.Wait)
	}
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return string(out), nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	}
	return string(out), w.explain(fmt.Errorf("%s: %w", s.name, err), string(out))
}

// awaitGroup ends a process and all that it has started, when ctx ends or wait returns.
func awaitGroup(ctx context.Context, leader *os.Process, wait func() error) error {
	defer sweepGroup(leader)
	defer context.AfterFunc(ctx, func() { killGroup(leader) })()
	return wait()
}

func (w *workshop) environment(s step) []string {
	switch {
	case s.asServer:
		return withVariables(w.entry.Command.Env, s.access.variables...)
	case !w.entry.isConfined():
		return withVariables(w.entry.OwnEnv, s.access.variables...)
	}
	env := variablesWhere(w.entry.Command.Env, func(name string) bool { return !strings.HasPrefix(name, "XDG_") })
	path := strings.Join(w.entry.searchPath(), string(filepath.ListSeparator))
	env = withVariables(env, "HOME="+w.scratch, "TMPDIR="+w.scratch, "PATH="+path)
	return withVariables(env, s.access.variables...)
}

// redactor keeps what a person has entered from becoming a secret of the whole host.
func (w *workshop) redactor() *redact.Redactor { return w.store.Redactor.For(w.entry.KeysOf) }

func (w *workshop) learnSecrets(a access) {
	for _, variable := range a.variables {
		name, value, _ := strings.Cut(variable, "=")
		if redact.CredentialName(name) {
			w.redactor().Add(name, value)
		}
		w.redactor().AddURL(value)
	}
	for _, address := range a.addresses {
		w.redactor().AddURL(address)
	}
}

func (w *workshop) explain(err error, printed string) error {
	var tail redact.Tail
	for line := range strings.Lines(printed) {
		isNoise := strings.HasPrefix(line, "npm http") || strings.TrimSpace(line) == "npm error" ||
			strings.Contains(line, "A complete log of this run")
		if !isNoise {
			tail.Add(redact.URL(line))
		}
	}
	return tail.Explain(err, w.store.Redactor.ForEverybody()) // Other people may be waiting for the same install.
}

// write makes a file in the workshop's folder. A step that has run there cannot lead it elsewhere by a link.
func (w *workshop) write(name string, data []byte) error {
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.WriteFile(name, data, 0o600)
}

// read is write's counterpart.
func (w *workshop) read(name string) ([]byte, error) {
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.ReadFile(filepath.FromSlash(name))
}

// lastBytes keeps the end of what is written to it.
type lastBytes []byte

func (b *lastBytes) Write(p []byte) (int, error) {
	const kept = 4 << 20
	if *b = append(*b, p...); len(*b) > 2*kept {
		*b = (*b)[len(*b)-kept:]
	}
	return len(p), nil
}
