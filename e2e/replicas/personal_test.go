//go:build e2e && unix

package replicas_test

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/e2e/oauth/rig"
	"github.com/mooring/mooring/internal/testing/expect"
)

const annsKey, annsNextKey, bobsKey, wrongKey = "key-7f3a91c2e5", "key-0b64d8a7f1", "key-c95e20d4b8", "key-that-is-wrong"

// startMaps returns the entry of a server that knows people by their API keys. Its tool blurt quotes the key.
func startMaps(t *testing.T) (entry string, revoke func(key string)) {
	owners := map[string]string{"Bearer " + annsKey: "ann", "Bearer " + annsNextKey: "ann again", "Bearer " + bobsKey: "bob"}
	var revoked sync.Map
	server := mcp.NewServer(&mcp.Implementation{Name: "maps"}, nil)
	for _, name := range []string{"whoami", "blurt"} {
		mcp.AddTool(server, &mcp.Tool{Name: name, Description: "Names the user."},
			func(_ context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
				key := req.Extra.Header.Get("Authorization")
				if name == "blurt" {
					return nil, nil, fmt.Errorf("denied to %s", key)
				}
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "for " + owners[key] + "."}}}, nil, nil
			})
	}
	endpoint := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	gate := rig.NewGate(t)
	gate.Open(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key := r.Header.Get("Authorization")
		if _, isRevoked := revoked.Load(key); isRevoked || owners[key] == "" {
			http.Error(w, "nobody has "+key, http.StatusUnauthorized)
			return
		}
		endpoint.ServeHTTP(w, r)
	}))
	entry = fmt.Sprintf("server \"maps\" {\nurl = %q\nscope = \"user\"\nheaders = { Authorization = \"Bearer ${personal(\"MAPS_KEY\")}\" }\n}\n", gate.URL)
	return entry, func(key string) { revoked.Store("Bearer "+key, true) }
}

// enterKey uses the keyboard alone.
func (p person) enterKey(key string, words ...string) {
	p.t.Helper()
	p.do("tabTo", "key.MAPS_KEY", "reached")
	p.do("type", key)
	p.do("enter", "", words...)
	expectNoKey(p.t, p.do("markup", "")+p.do("address", ""))
}

func expectNoKey(t *testing.T, text string) {
	t.Helper()
	expect.Lacks(t, text, annsKey, annsNextKey, bobsKey, wrongKey)
}

func expectNoKeyBelow(t *testing.T, dir string) {
	expect.OK(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			expectNoKey(t, string(content))
		}
		return err
	}))
}

func TestTwoPeopleUseTheirOwnKeysAtTwoReplicas(t *testing.T) {
	t.Parallel()
	o, pg := newOffice(t), startPostgres(t)
	maps, revoke := startMaps(t)
	config := fmt.Sprintf("store = %q\naudit {\npath = \"audit.jsonl\"\narguments = true\n}\n", databaseURL(pg.address)) + o.config(everybody+maps)
	addresses, machines := []string{freeAddress(t), freeAddress(t)}, []*rig.Machine{rig.NewMachine(t, config), rig.NewMachine(t, config)}
	var replicas []*daemon
	for i, m := range machines {
		replicas = append(replicas, o.start(m, addresses[i], "--log-level", "trace"))
	}
	startBalancer(t, o.address, append(addresses, addresses[0]))
	ann, bob := o.person("ann"), o.person("bob")
	everywhere := func(p person, tool, words string) {
		t.Helper()
		for _, address := range addresses {
			rig.Await(t, words, func() bool {
				answer := callAs(t, address, p.do("token", "access"), tool)
				expectNoKey(t, answer)
				return strings.Contains(answer, words)
			})
		}
	}

	ann.do("connect", "legacy", "connected")
	expect.Equal(t, ann.do("list", ""), "maps_sign_in")
	link := regexp.MustCompile(`http\S+`).FindString(ann.do("call", "maps_sign_in", "/account/link/"))
	bob.do("connect", "modern", "connected")
	bob.do("open", link, "This link is for somebody else")
	ann.do("open", link, "Needs your key")
	ann.look("key-asked")
	ann.enterKey("short", "Nothing was saved")
	ann.enterKey(annsKey, "Your key for maps is saved", "2 tools")
	everywhere(ann, "maps_whoami", "for ann.")
	expect.Equal(t, bob.do("list", ""), "maps_sign_in")

	bob.do("open", o.page, "Needs your key")
	bob.enterKey(wrongKey, "Your key is not accepted")
	bob.look("key-refused")
	everywhere(bob, "maps_sign_in", "/account/link/")
	bob.enterKey(bobsKey, "Key saved")
	everywhere(bob, "maps_whoami", "for bob.")
	for range 4 {
		expect.Equal(t, ann.do("call", "maps_whoami")+bob.do("call", "maps_whoami"), "for ann.for bob.")
	}
	everywhere(ann, "maps_blurt", "denied to Bearer REDACTED")

	ann.do("visit", o.page)
	ann.do("tabTo", "Replace your key", "reached")
	ann.do("press", "Enter")
	ann.enterKey(annsNextKey, "is saved")
	everywhere(ann, "maps_whoami", "for ann again.")
	ann.do("click", "Remove key maps", "Needs your key")
	everywhere(ann, "maps_whoami", "/account/link/")
	everywhere(bob, "maps_whoami", "for bob.")
	revoke(bobsKey)
	everywhere(bob, "maps_whoami", "/account/link/")
	bob.do("visit", o.page, "Your key is not accepted")

	expectNoKey(t, pg.query("SELECT string_agg(encode(name || sealed, 'escape'), '') FROM mooring_state"))
	for i, m := range machines {
		for _, command := range []string{"status", "logs", "history"} {
			expectNoKey(t, m.Expect(0, "maps", command))
		}
		replicas[i].stop(syscall.SIGTERM)
		expectNoKey(t, replicas[i].printed())
		expectNoKeyBelow(t, m.Dir)
	}
}

func TestAKeyInAFileOutlastsARestart(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	maps, _ := startMaps(t)
	config := o.config(everybody + o.entry("notes", `scopes = ["openid", "notes"]`) + o.entry("calendar", "") + maps)
	o.serve(config)
	ann := o.person("ann")
	ann.do("connect", "modern", "connected")
	ann.do("open", o.page)
	ann.do("click", "Link notes")
	ann.do("allow", "ann@example.com", "notes is linked")
	ann.look("account-page") // The manual has this picture.
	ann.enterKey(annsKey, "is saved")
	o.serve(config)
	expect.Equal(t, ann.do("call", "maps_whoami"), "for ann.")
	expectNoKeyBelow(t, o.machine.Dir)
}
