//go:build unix

package host_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testplugin"
	"github.com/mooring/mooring/internal/testing/testserver"
)

// A folderStore has a file for each secret, and notes each fetch.
type folderStore struct {
	t   *testing.T
	dir string
}

func (f folderStore) block() string {
	return fmt.Sprintf(`secrets "command" "files" { run = ["sh", "-c", "cd $0; echo $1 >> fetched; cat $1", %q] }`+"\n", f.dir)
}

func (f folderStore) set(key, value string) {
	expect.Written(f.t, filepath.Join(f.dir, key), value+"\n")
}

func (f folderStore) fetched() string {
	return strings.Join(strings.Fields(expect.File(f.t, filepath.Join(f.dir, "fetched"))), " ")
}

func TestASecretIsFetchedOnceForAConnectionAndNeverShown(t *testing.T) {
	t.Parallel()
	store, s := folderStore{t, t.TempDir()}, testserver.Start(t, testserver.Stdio)
	store.set("path", "an-unguessable-value")
	const uses = `env = { ONE = "${secret("files", "path")}", TWO = "x${secret("files", "path")}" }`
	config := store.block() + s.Entry("s", uses) + s.Entry("off", "enabled = false", `env = { A = "${secret("files", "unused")}" }`) +
		"audit {\npath = \"audit.log\"\narguments = true\n}"
	r := open(t, config)
	expect.Contains(t, fmt.Sprint(r.inspect("s").Env), "ONE=an-unguessable-value", "TWO=xan-unguessable-value")
	expect.Equal(t, store.fetched(), "path")
	failure := r.call("s_fail", `{"text":"$ONE an-unguessable-value"}`).Text()
	expect.Lacks(t, failure+r.log.String()+fmt.Sprint(r.Servers())+expect.File(t, filepath.Join(filepath.Dir(r.path), "audit.log")), "unguessable")
}

func TestAReloadGivesAChildItsNewSecretAndAnEditAsksNoStore(t *testing.T) {
	t.Parallel()
	store, s := folderStore{t, t.TempDir()}, testserver.Start(t, testserver.Stdio)
	store.set("key", "the-first-value")
	hcl := store.block() + s.Entry("s", `env = { KEY = "${secret("files", "key")}" }`)
	r := open(t, hcl)
	expect.Equal(t, r.reload(hcl).Unchanged, []string{"s"})

	store.set("key", "the-second-value")
	before := store.fetched()
	commit := expect.Value(r.PrepareEdit(t.Context(), expect.Value(config.Load(r.path))(t)))(t)
	expect.Equal(t, expect.Value(commit())(t).Unchanged, []string{"s"})
	expect.Equal(t, store.fetched(), before)

	expect.Equal(t, r.reload(hcl).Restarted, []string{"s"})
	expect.Contains(t, fmt.Sprint(r.inspect("s").Env), "KEY=the-second-value")

	store.set("key", "") // To this store, that is a secret which has been deleted.
	_, err := r.Reload(t.Context(), expect.Value(config.Load(r.path))(t))
	expect.Error(t, err, host.ErrUnavailable, "mooring secret set")
	expect.Contains(t, fmt.Sprint(r.inspect("s").Env), "KEY=the-second-value")
}

func TestAReloadTakesUpAServersNewCertificateOnlyIfThatWorks(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(testserver.Start(t, testserver.HTTP))
	t.Cleanup(server.Close)
	authority := testserver.SaveCertificate(t, server)
	hcl := fmt.Sprintf("server \"s\" {\nurl = \"%s/mcp\"\ntls { ca_file = %q }\n}", server.URL, authority)
	r, good := open(t, hcl), expect.File(t, authority)

	expect.Written(t, authority, "half a file")
	_, err := r.Reload(t.Context(), expect.Value(config.Load(r.path))(t))
	expect.Error(t, err, host.ErrUnavailable, "holds no PEM certificate")
	expect.Equal(t, r.call("s_echo", "{}").IsError, false)

	expect.Written(t, authority, good+good)
	expect.Equal(t, r.reload(hcl).Restarted, []string{"s"})
}

func TestARotatedSecretIsPickedUpAfterOneRefusal(t *testing.T) {
	t.Parallel()
	testserver.Each(t, func(t *testing.T, kind testserver.Kind) {
		store, s := folderStore{t, t.TempDir()}, testserver.Start(t, kind)
		var valid atomic.Value
		var refused atomic.Int32
		s.Intercept(func(w http.ResponseWriter, req *http.Request, m jsonrpc.Message) bool {
			if m.Method != "tools/call" || req.Header.Get("Authorization") == valid.Load() {
				return false
			}
			refused.Add(1)
			w.WriteHeader(http.StatusUnauthorized)
			return true
		})
		rotate := func(token string) {
			store.set("token", token)
			valid.Store("Bearer " + token)
		}
		rotate("the-first-token")
		r := open(t, store.block()+s.Entry("s", `headers = { Authorization = "Bearer ${secret("files", "token")}" }`))
		r.call("s_echo", "")
		rotate("the-second-token")
		r.call("s_echo", "")
		expect.Equal(t, fmt.Sprint(refused.Load(), s.Count("call echo"), " ", store.fetched()), "1 2 token token")

		valid.Store("none")
		r.fails("s_echo", "", host.ErrUnavailable, "401")
		expect.Equal(t, refused.Load(), 3)
	}, testserver.HTTP, testserver.HTTPModern, testserver.SSE)
}

func TestAStoreThatFailsOrHangsFailsOnlyItsServers(t *testing.T) {
	t.Parallel()
	store, s := folderStore{t, t.TempDir()}, testserver.Start(t, testserver.HTTP)
	config := store.block() + `secrets "command" "hung" { run = ["sh", "-c", "exec sleep 600"] }` + "\n" + s.Entry("plain") +
		s.Entry("missing", `headers = { A = "${secret("files", "absent")}" }`) +
		s.Entry("slow", `connect_timeout = "3s"`, `headers = { A = "${secret("hung", "a")}", B = "${secret("hung", "b")}" }`)
	r := open(t, config)
	r.call("plain_echo", "")
	r.fails("missing_echo", "", host.ErrUnavailable, `the secret "absent" in the store "files"`, "No such file")
	r.fails("slow_echo", "", host.ErrUnavailable, `the store "hung"`, "if it is locked, unlock it")
}

func TestAPathGivesTheNameOfABundledStoreToAnOperatorsPlugin(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTP)
	own := fmt.Sprintf("plugin \"secrets-command\" { path = %q }\n", testplugin.Link(t, t.TempDir(), "good"))
	r := open(t, own+s.Entry("s", `auth "secrets-command" { token = "its-own-token" }`))
	expect.Equal(t, r.inspect("s").Header["Authorization"], []string{"its-own-token"})
}
