package gateway_test

import (
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

func TestAReadOfOneServerKeepsWhatThatServerSaysOfItselfAndOfCaches(t *testing.T) {
	t.Parallel()
	const public, identity = `"cacheScope":"public"`, `"io.modelcontextprotocol/serverInfo":{"name":"own","version":"1"}`
	content := &testserver.Content{Caching: public + `,"_meta":{` + identity + `}`}
	g := newGateway(t, testserver.Offering(t, testserver.HTTPModern, content.Text("x://a", "text")).Entry("s"))
	const read = `"uri":"x://a",` + modernMeta

	expect.Contains(t, string(connectToOnly(t, g).request("resources/read", read).Body), public, identity)
	combined := string(connect(t, g).request("resources/read", read).Body)
	expect.Contains(t, combined, `"cacheScope":"private"`)
	expect.Lacks(t, combined, identity)
}
