package testserver

import (
	"context"
	"os"
	"os/exec"
	"testing"

	"github.com/mooring/mooring/sdk"
	"github.com/mooring/mooring/sdk/sandbox"
)

// PerUser is Entry with scope = "user". A child gets no sandbox, since its journal lies outside its home.
func (i *Instance) PerUser(name string, lines ...string) string {
	if lines = append(lines, `scope = "user"`); i.URL == "" {
		lines = append(lines, "sandbox { enabled = false }")
	}
	return i.Entry(name, lines...)
}

// WhyNoSandbox returns nil if this machine can enforce a whole sandbox.
func WhyNoSandbox() error {
	return sandbox.Run(context.Background(), exec.Command("true"), &sdk.Sandbox{Hosts: []string{}}, sandbox.Options{})
}

// NeedSandbox skips a test on a developer's machine that cannot enforce a whole sandbox. In CI it fails the test.
func NeedSandbox(t testing.TB) {
	t.Helper()
	if err := WhyNoSandbox(); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}
