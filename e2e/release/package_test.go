//go:build e2e && linux

// Package release_test installs Mooring as a stranger would, and uses it outside
// the checkout. It expects a snapshot for this machine in dist.
package release_test

import (
	"debug/elf"
	"encoding/json"
	"runtime"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
)

func snapshotVersion(t *testing.T) string {
	var metadata struct{ Version string }
	expect.OK(t, json.Unmarshal([]byte(expect.File(t, inCheckout(t, "dist/metadata.json"))), &metadata))
	return "v" + metadata.Version
}

func TestTheArchive(t *testing.T) {
	t.Parallel()
	s := newUser(t)
	s.run("tar", "--strip-components=1", "-xf", inCheckout(t, "dist/mooring_*_linux_"+runtime.GOARCH+".tar.gz"))

	mooring := s.path("mooring")
	doesTheMainJob(t, mooring)
	hasVersion(t, mooring, snapshotVersion(t))
	hasCompletions(t, mooring, s.path("completions"), map[string]string{
		"bash": "mooring.bash", "zsh": "mooring.zsh", "fish": "mooring.fish", "powershell": "mooring.ps1",
	})
	expect.Contains(t, expect.File(t, s.path("LICENSE")), "Apache License")
	expect.Contains(t, expect.File(t, s.path("docs/config.md")), "connect_timeout")

	binary := expect.Value(elf.Open(mooring))(t)
	defer binary.Close()
	expect.Equal(t, expect.Value(binary.ImportedLibraries())(t), nil)
}

func TestTheDebianPackage(t *testing.T) {
	t.Parallel()
	s := newUser(t)
	deb := inCheckout(t, "dist/mooring_*_"+runtime.GOARCH+".deb")
	expect.Equal(t, s.run("dpkg-deb", "--field", deb, "Package"), "mooring")
	s.run("dpkg-deb", "--extract", deb, "root")

	mooring := s.path("root/usr/bin/mooring")
	doesTheMainJob(t, mooring)
	hasVersion(t, mooring, snapshotVersion(t))
	hasCompletions(t, mooring, s.path("root/usr/share"), map[string]string{
		"bash": "bash-completion/completions/mooring", "zsh": "zsh/vendor-completions/_mooring", "fish": "fish/vendor_completions.d/mooring.fish",
	})
	expect.Contains(t, expect.File(t, s.path("root/usr/share/doc/mooring/copyright")), "Apache License")
	expect.Contains(t, expect.File(t, s.path("root/usr/share/mooring/apparmor-profile")), "profile mooring /usr/bin/mooring", "userns,")
	expect.Contains(t, s.run("dpkg-deb", "--info", deb, "postinst"), "/usr/share/mooring/apparmor-profile")
}
