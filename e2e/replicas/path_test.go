//go:build e2e && unix

package replicas_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
)

func TestAGatewayBelowAPath(t *testing.T) {
	certificate, key := selfSigned(t, t.TempDir())
	t.Setenv("NODE_EXTRA_CA_CERTS", certificate)
	for _, strips := range []string{"false", "true"} {
		t.Run("the proxy strips it: "+strips, func(t *testing.T) {
			front, address := freeAddress(t), freeAddress(t)
			c := startCompany(t, "https://"+front+"/teams/ai")
			c.serve(c.config, address)
			both := filepath.Join(t.TempDir(), "both.pem")
			expect.Written(t, both, expect.File(t, certificate)+expect.File(t, key))
			proxy := exec.Command("haproxy", "-db", "-f", "haproxy-path.cfg")
			proxy.Env = append(os.Environ(), "FRONT="+front, "MOORING="+address, "CERTIFICATE="+both, "STRIPS="+strips)
			metadata := func() string {
				resp, err := insecureClient().Get("https://" + front + "/.well-known/oauth-protected-resource/teams/ai/mcp")
				if err != nil {
					return ""
				}
				defer resp.Body.Close()
				return string(expect.Value(io.ReadAll(resp.Body))(t))
			}
			startDaemon(t, proxy, syscall.SIGTERM).await("the metadata at the address of RFC 9728", func() bool {
				return strings.Contains(metadata(), `"resource":"`+c.origin+`/mcp"`)
			})

			ann, _ := c.signInAndLink()
			ann.do("open", c.origin, "Linked", c.origin+"/mcp")
			ann.look("below-a-path")
			for _, match := range regexp.MustCompile(`(?:href|src|action)="(/[^"]*)`).FindAllStringSubmatch(ann.do("markup", ""), -1) {
				expect.Contains(t, "^"+match[1], "^/teams/ai/account")
			}
			expect.Equal(t, regexp.MustCompile(`__Secure-mooring-session-\w+ at /teams/ai/`).MatchString(ann.do("cookies", "")), true)
			ann.do("click", "Unlink notes", "notes is unlinked")
			ann.do("click", "Sign out", "You are signed out")
			ann.do("click", "Sign in")
			ann.do("allow", "ann", "Not linked")
		})
	}
}
