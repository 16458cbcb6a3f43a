//go:build e2e && linux

package sandbox_test

import (
	"os/exec"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
)

func TestPythonHasSharedMemoryAndATemporaryFolder(t *testing.T) {
	_, shell := confinedShell(t)
	const program = `import multiprocessing as m; m.Lock(); m.Manager().dict(); open("/tmp/f", "w")`
	shell.call("run", script("python3 -c '"+program+"'"))
}

func TestWithoutUserNamespacesTheFailureNamesTheRemedy(t *testing.T) {
	m := newMachine(t)
	m.addShell()
	before := m.read(configFile)
	// The limit is set in a user namespace of the test's own, which then keeps no capability.
	const turnOff = `echo 0 >/proc/sys/user/max_user_namespaces && exec setpriv --inh-caps=-all --ambient-caps=-all "$@"`
	mooring := m.command("sandbox", "shell")
	cmd := exec.Command("unshare", append([]string{"--map-current-user", "--keep-caps", "sh", "-c", turnOff, "sh"}, mooring.Args...)...)
	cmd.Dir, cmd.Env = mooring.Dir, mooring.Env
	printed, err := cmd.CombinedOutput()
	expect.Error(t, err, nil, "exit status 3")
	expect.Contains(t, string(printed), "needs a user namespace", "sysctl -w user.max_user_namespaces=", "Nothing was written")
	expect.Equal(t, m.read(configFile), before)
}
