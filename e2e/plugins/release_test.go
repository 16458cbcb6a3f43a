//go:build unix && !race && e2e

package plugins_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
)

func TestExampleReleaseIsSignedWithMinisignAndSyncedInAFreshHome(t *testing.T) {
	if runtime.GOOS+"/"+runtime.GOARCH != "linux/amd64" {
		t.Skip("the test takes the first of the guide's two systems for its own")
	}
	const key = "0123456789abcdef"
	url := guarded(t, overHTTP(), withHeader("X-Api-Key", key))
	firstPlugin := section(t, "writing-plugins.md", "Write an auth plugin")
	publishing := section(t, "writing-plugins.md", "Publish a plugin")
	installing := section(t, "plugins.md", "Install a vendor's release")

	vendor := newMachine(t)
	vendor.withGo()
	vendor.followText(firstPlugin+publishing, url, nil)
	site := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(vendor.dir, "dist"))))
	defer site.Close()
	publicKey := strings.TrimSpace(vendor.run("tail -1 minisign.pub", 0))
	installing = regexp.MustCompile(`RWQA+`).ReplaceAllLiteralString(installing, publicKey)

	first := newMachine(t)
	first.env = append(first.env, "ACME_KEY="+key)
	first.followText(strings.ReplaceAll(installing, "https://downloads.example.com", site.URL), url, nil)
	first.run("mooring lock", 0)

	const call = "ACME_KEY=" + key + " mooring call acme_greet name=Ada"
	second := newMachine(t)
	second.run(fmt.Sprintf("cp %q/mooring.hcl %[1]q/mooring.lock.json .", first.dir), 0)
	second.run(call, 3, "mooring plugin sync")
	second.run("mooring plugin sync && ACME_KEY="+key+" mooring lock --check && "+call, 0, "Hello, Ada!")
	expect.Equal(t, expect.File(t, second.lockPath()), expect.File(t, first.lockPath()))

	second.run("sed -i.old s/1.0.0/1.1.0/ mooring.hcl", 0)
	const archive = "dist/1.1.0/apikey_linux_amd64.tar.gz"
	const sign = "minisign -S -t 'apikey 1.1.0' -m " + archive + " -s "
	for _, c := range []struct{ step, refusal string }{
		{"cp -r dist/1.0.0 dist/1.1.0", `it was signed as "apikey 1.0.0", and not as "apikey 1.1.0"`},
		{"minisign -G -W -p other.pub -s other.key && " + sign + "other.key", "it was signed with another key"},
		{sign + "minisign.key && echo >> " + archive, "it does not match its signature"},
		{"cp dist/1.0.0/apikey_darwin_arm64.tar.gz " + archive + " && " + sign + "minisign.key", "it is a program for darwin/arm64"},
	} {
		vendor.run(c.step, 0)
		second.refuses("mooring plugin sync", 1, c.refusal)
	}
	second.run("mv mooring.hcl.old mooring.hcl && "+call, 0, "Hello, Ada!")
}
