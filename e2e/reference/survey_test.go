//go:build e2e

package reference_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

var (
	clockTime = regexp.MustCompile(`\d+:\d\d:\d\d\s?[AP]M`)
	blob      = regexp.MustCompile(`"blob":"[^"]*"`)
)

// survey returns what came of each step of survey.mjs, without the prefix, Mooring's own _meta and the time of day.
func survey(t *testing.T, p project, prefix string, client ...string) map[string]any {
	printed := output(t, p.command("node", append([]string{abs("survey.mjs"), prefix}, client...)...), 0)
	printed = blob.ReplaceAllStringFunc(printed, func(member string) string {
		return `"blob":` + string(rawjson.Quote(string(expect.Value(base64.StdEncoding.DecodeString(strings.Split(member, `"`)[3]))(t))))
	})
	printed = clockTime.ReplaceAllString(strings.ReplaceAll(printed, `"name":"everything_`, `"name":"`), "NOW")
	var seen map[string]any
	expect.OK(t, json.Unmarshal([]byte(printed), &seen))
	tools := map[string]any{} // Mooring sorts them, as it does prompts.
	for _, tool := range seen["tools"].([]any) {
		fields := tool.(map[string]any)
		if meta, ok := fields["_meta"].(map[string]any); ok && len(meta) == 1 && meta["mooring/origin"] != nil {
			delete(fields, "_meta")
		}
		tools[fields["name"].(string)] = fields
	}
	seen["tools"] = tools
	slices.SortFunc(seen["prompts"].([]any), func(a, b any) int {
		return strings.Compare(a.(map[string]any)["name"].(string), b.(map[string]any)["name"].(string))
	})
	return seen
}

// withoutEra removes what only one era has, from the survey of either.
func withoutEra(seen map[string]any) map[string]any {
	for _, step := range seen {
		if result, ok := step.(map[string]any); ok {
			for _, key := range []string{"ttlMs", "cacheScope", "resultType"} {
				delete(result, key)
			}
		}
	}
	for _, tool := range seen["tools"].(map[string]any) {
		delete(tool.(map[string]any), "execution")
	}
	delete(seen, "logs of the subscription") // In the modern era only a request has log messages.
	delete(seen, "roots")                    // And only a request can ask for roots, which this server does outside one.
	return seen
}

func expectSame(t *testing.T, through, direct map[string]any) {
	t.Helper()
	if diff := cmp.Diff(direct, through); diff != "" {
		t.Errorf("-directly +through serve:\n%s", diff)
	}
}

func TestAClientGetsThroughServeWhatItGetsDirectly(t *testing.T) {
	// Another server with resources is beside it, so that reads must be routed.
	config := fmt.Sprintf(`
server "everything" {
  command = %q
  roots {}
  sampling { enabled = true }
}
`, reference("everything")) + testserver.Offering(t, testserver.StdioModern, new(testserver.Content), "-tools=,").Entry("other")
	direct := func(t *testing.T, client string) map[string]any {
		return survey(t, project{t, t.TempDir()}, "", client, reference("everything"))
	}
	through := func(t *testing.T, client, endpoint string) map[string]any {
		p := project{t, t.TempDir()}
		expect.Written(t, p.path("mooring.hcl"), config)
		target := []string{abs("../../bin/mooring"), "serve", "--stdio", "--no-worker", "--expose", "*"}
		if endpoint == "http" {
			target = []string{daemon(t, p.mooring("serve", "--listen", "127.0.0.1:0", "--expose", "*"), `MCP at (\S+),`)}
		}
		seen := survey(t, p, "everything_", append([]string{client}, target...)...)
		heading, instructions, _ := strings.Cut(seen["instructions"].(string), "here.\n\n")
		expect.Contains(t, heading, "# everything\n")
		seen["instructions"] = instructions
		return seen
	}
	for _, endpoint := range []string{"stdio", "http"} {
		t.Run("2025-11-25/"+endpoint, func(t *testing.T) {
			t.Parallel()
			want := direct(t, "1")
			expect.Contains(t, fmt.Sprint(want["task result"], want["roots"]), "python (snake)", "file:///project")
			expectSame(t, through(t, "1", endpoint), want)
		})
		// The server has only the older era, and this client has no tasks in that.
		t.Run("2026-07-28/"+endpoint, func(t *testing.T) {
			t.Parallel()
			want := withoutEra(direct(t, "2-legacy"))
			want["task result"] = direct(t, "1")["task result"]
			expectSame(t, withoutEra(through(t, "2", endpoint)), want)
		})
	}
}
