package stdio

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/mooring/mooring/sdk"
)

func TestMain(m *testing.M) {
	spawner()
	goleak.VerifyTestMain(m, goleak.IgnoreCurrent())
}

// Package sandbox has the tests of what a sandbox allows.
func TestAServerWithASandboxRunsInsideItOrNotAtAll(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "ran")
	command := script("echo >" + outside + "; echo {}")
	command.Sandbox = &sdk.Sandbox{}
	if c, err := connect(t, command, 1000); err != nil && !strings.Contains(err.Error(), "its sandbox") {
		t.Fatal(err)
	} else if err == nil && (c.read() != "{}" || !c.Conn.(*conn).Traits().Sandboxed) {
		t.Error("the server did not run, or its sandbox is not confirmed")
	}
	if _, err := os.Stat(outside); err == nil {
		t.Error("the server wrote outside its sandbox")
	}
}

func TestADescendantOutsideTheGroupCannotHoldTheConnection(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Fatal(err)
	}
	c := shell(t, `setsid sh -c 'echo "[$$]"; exec sleep 100' & read line; exit 4`)
	pid := c.readPID()
	defer func() { _ = syscall.Kill(pid, syscall.SIGKILL) }()
	if err := c.Write(t.Context(), frameOf(10)); err != nil {
		t.Fatal(err)
	}
	if _, err := c.Read(t.Context()); err == nil || !strings.Contains(err.Error(), "status 4") {
		t.Errorf("Read = %v", err)
	}
}
