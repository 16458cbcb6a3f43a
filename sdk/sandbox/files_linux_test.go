package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/sdk"
)

// in puts a folder in the place of each @.
func in(folder string, attempts ...string) []string {
	for i := range attempts {
		attempts[i] = strings.ReplaceAll(attempts[i], "@", folder+"/")
	}
	return attempts
}

func TestOnlyTheGrantedFilesAreReached(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		dir := folderWith(t, "readable/f writable/f private/f private/one")
		expect.OK(t, os.Symlink(dir+"/private/f", dir+"/writable/link"))
		p := startProbe(t, &sdk.Sandbox{Read: in(dir, "@readable", "@private/one"), Write: in(dir, "@writable")}, Options{})
		p.can(in(dir, "read /etc/passwd", "write /dev/null", "read @readable/f", "read @private/one",
			"write @writable/f", "write @writable/new", "rename @writable/new @writable/newer")...)
		p.cannot(in(dir, "write @readable/f", "read @private/f", "read @writable/link", "write @private/one",
			"truncate @readable/f", "empty @readable/f", "link @private/f @writable/hard", "write /dev/shm/x",
			"getenv MOORING_SANDBOX_SHIM")...)
		expect.Equal(t, string(expect.Value(os.ReadFile(dir+"/readable/f"))(t)), "content")
	})
}

func TestHiddenPathsStayHiddenInsideAWiderGrant(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		dir := folderWith(t, "notes work/f .ssh/key .token .config/app/f .config/gh/hosts .profile state/homes/own/f "+
			"state/homes/other/f elsewhere/aws/key .kube/config")
		expect.OK(t, os.Symlink("elsewhere/aws", dir+"/.aws"))
		p := startProbe(t, &sdk.Sandbox{
			Write: []string{dir}, Read: in(dir, "@.kube"), Home: dir + "/state/homes/own",
			Hidden:  in(dir, "@.ssh", "@.token", "@.config/gh", "@.later", "@state", "@.aws", "@.kube"),
			Guarded: in(dir, "@.profile"),
		}, Options{})
		p.can(in(dir, "sees @ notes", "read @notes", "write @notes", "write @work/new", "write @.config/app/f",
			"read @.profile", "read @.kube/config", "write @state/homes/own/new")...)
		p.cannot(in(dir, "read @.ssh/key", "sees @.ssh key", "write @.ssh/new", "read @.token", "write @.token",
			"remove @.token", "rename @.config @work/config", "rename @notes @.later", "link @.token @work/token",
			"read @.config/gh/hosts", "write @.profile", "remove @.profile", "write @.kube/config",
			"read @state/homes/other/f", "sees @state/homes other", "read @.aws/key", "read @elsewhere/aws/key",
			"remove @.aws", "mkdir @.later")...)

		// A mount alone would not hold for a path that is made later, or for a file that is replaced.
		put(t, dir+"/.later/key")
		put(t, dir+"/draft")
		expect.OK(t, os.Rename(dir+"/draft", dir+"/.token"))
		expect.OK(t, os.Rename(dir+"/.ssh", dir+"/.old"))
		put(t, dir+"/.ssh/key")
		p.cannot(in(dir, "read @.later/key", "read @.token", "write @.token", "read @.ssh/key", "read @.old/key")...)
		expect.Value(os.Stat(dir + "/state/homes/own/new"))(t)
	})
}

func TestAGrantOfTheRootLeavesOutTheDevices(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		dir := folderWith(t, "f")
		p := startProbe(t, &sdk.Sandbox{Read: []string{"/"}}, Options{})
		p.can("read "+dir+"/f", "write /dev/null")
		p.cannot("write "+dir+"/f", "empty /dev/ptmx")
	})
}

func TestReadOnlyPathsLeaveTheirFolderWritable(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		dir := folderWith(t, ".git/config .git/hooks/pre-commit .git/index shared/settings")
		expect.OK(t, os.Symlink("shared/settings", dir+"/.mcp.json"))
		sandbox := &sdk.Sandbox{Write: []string{dir}, ReadOnly: in(dir, "@.git/config", "@.git/hooks", "@.mcp.json", "@none")}
		p := startProbe(t, sandbox, Options{})
		p.can(in(dir, "write @new", "write @.git/index.lock", "rename @.git/index.lock @.git/index", "read @.mcp.json")...)
		p.cannot(in(dir, "write @.git/config", "remove @.git/config", "write @.git/hooks/pre-push", "rename @.git @old",
			"rename @.git/hooks @.git/old", "write @.mcp.json", "remove @.mcp.json", "rename @new @.mcp.json",
			"rename @shared @old", "link @.git/config @hard")...)
	})
}

func TestAHomeComesWithTemporaryFoldersOfItsOwn(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		shared := expect.Value(os.CreateTemp("/dev/shm", "box"))(t)
		t.Cleanup(func() { _ = os.Remove(shared.Name()) })
		home := folderWith(t, "")
		p := startProbe(t, &sdk.Sandbox{Home: home}, Options{})
		p.can("write "+home+"/f", "write $TMPDIR/f", "write "+shared.Name()+".own")
		p.cannot("read " + shared.Name())
		_, err := os.Stat(shared.Name() + ".own")
		expect.Error(t, err, os.ErrNotExist)
	})
}

func TestAProgramThatItsSandboxCanRewriteOpensNoOtherFile(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		dir := folderWith(t, "own/f other/node_modules/f")
		other := dir + "/other/node_modules/tool"
		expect.OK(t, os.WriteFile(other, []byte("#!/bin/sh\n"), 0o700))
		expect.OK(t, os.WriteFile(dir+"/own/server", []byte("#!"+other+"\n"), 0o700))
		expect.OK(t, os.Symlink(other, dir+"/own/link"))
		for _, program := range in(dir, "@own/server", "@own/link") {
			expect.OK(t, Run(t.Context(), exec.Command(program), &sdk.Sandbox{}, Options{}))
			err := Run(t.Context(), exec.Command(program), &sdk.Sandbox{Write: in(dir, "@own")}, Options{})
			expect.Error(t, err, nil, "permission denied")
		}
	})
}

func TestOnlyAShimOfMiseReadsItsSettings(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		home := folderWith(t, ".config/mise/config.toml .local/share/mise/shims/f .tool-versions project/f")
		cat := expect.Value(os.ReadFile("/bin/cat"))(t)
		expect.OK(t, os.WriteFile(home+"/project/mise", cat, 0o700))
		expect.OK(t, os.Symlink(home+"/project/mise", home+"/.local/share/mise/shims/cat"))
		read := func(program string) error {
			cmd := exec.Command(home+program, in(home, "@.config/mise/config.toml", "@.tool-versions")...)
			cmd.Env, cmd.Dir = []string{"HOME=" + home}, home+"/project"
			return Run(t.Context(), cmd, &sdk.Sandbox{}, Options{})
		}
		expect.OK(t, read("/.local/share/mise/shims/cat"))
		expect.Error(t, read("/project/mise"), nil, "exit status 1")
	})
}

func TestAProgramIsFoundThroughALinkInAHiddenFolder(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		dir := folderWith(t, "hidden/secret")
		expect.OK(t, os.Symlink(filepath.Dir(expect.Value(exec.LookPath("cat"))(t)), dir+"/hidden/bin"))
		sandbox := &sdk.Sandbox{Read: []string{dir}, Hidden: in(dir, "@hidden")}
		expect.OK(t, Run(t.Context(), exec.Command(dir+"/hidden/bin/cat", "/dev/null"), sandbox, Options{}))
		expect.Error(t, Run(t.Context(), exec.Command(dir+"/hidden/bin/cat", dir+"/hidden/secret"), sandbox, Options{}), nil, "exit status 1")
	})
}

func TestAProgramReadsItsInstallationAndNothingBesideIt(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		dir := folderWith(t, "nvm/include/node/node.h nvm/lib/node_modules/npm/f nvm/secret app/node_modules/dep/f app/.env "+
			"venv/pyvenv.cfg venv/lib/f venv/secret private/f")
		shell := expect.Value(os.ReadFile("/bin/sh"))(t)
		script := "#!/usr/bin/env -S sh -e\nfor f; do if cat $f >/dev/null 2>&1; then echo ${f#" + dir + "/}; fi; done\n"
		for path, content := range map[string]string{
			"nvm/bin/sh": string(shell), "app/node_modules/server/main": script, "venv/bin/server": script,
		} {
			expect.OK(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
			expect.OK(t, os.WriteFile(filepath.Join(dir, path), []byte(content), 0o700))
		}
		expect.OK(t, os.Symlink("../private", dir+"/venv/lib64"))
		readBy := func(program string) []string {
			var output strings.Builder
			cmd := exec.Command(dir+"/"+program, in(dir, "@nvm/lib/node_modules/npm/f", "@nvm/secret",
				"@app/node_modules/dep/f", "@app/.env", "@venv/lib/f", "@venv/secret", "@private/f")...)
			cmd.Env, cmd.Stdout, cmd.Stderr = []string{"PATH=" + dir + "/nvm/bin:/bin:/usr/bin"}, &output, &output
			expect.OK(t, Run(t.Context(), cmd, &sdk.Sandbox{}, Options{}))
			return strings.Fields(output.String())
		}
		expect.Equal(t, readBy("app/node_modules/server/main"), []string{"nvm/lib/node_modules/npm/f", "app/node_modules/dep/f"})
		expect.Equal(t, readBy("venv/bin/server"), []string{"nvm/lib/node_modules/npm/f", "venv/lib/f"})
	})
}
