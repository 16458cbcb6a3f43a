package host_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/plugins/bundled"
	"github.com/mooring/mooring/sdk"
)

var layeredTools = []string{"read", "write", "drop", "send"}

// layerDice throws the text of layers for one server, which has layeredTools.
type layerDice struct {
	*rand.Rand
	url string
}

func (d layerDice) one(choices ...string) string { return choices[d.IntN(len(choices))] }

// some takes at most one choice from each group, in which | stands between the choices.
func (d layerDice) some(groups ...string) string {
	var lines []string
	for _, group := range groups {
		if d.IntN(3) == 0 {
			lines = append(lines, strings.ReplaceAll(d.one(strings.Split(group, "|")...), "TOOL", d.one(layeredTools...)))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

func (d layerDice) managed() string {
	entry := d.some(`alias = "d"`, `enabled = false|approval = "always"|labels = ["private"]|labels = ["private"]`) +
		"tools {\n" + d.some(`include = ["read", "TOOL"]`, `exclude = ["TOOL"]|exclude = ["db_TOOL"]`, `approve = ["TOOL"]`) + "}\n"
	rule := func(name, body string) string { return fmt.Sprintf("rule %q {\n%s\naction = \"deny\"\n}", name, body) }
	return fmt.Sprintf("server \"db\" {\nurl = %q\n%s}\n", d.url, entry) + d.some(
		rule("a", `tools = ["db_TOOL"]`)+"|"+rule("a", `tools = ["*_TOOL"]`)+"|"+rule("a", `tools = ["d_TOOL"]`),
		rule("b", `when = tool.server == "db" && tool.remote_name == "TOOL"`)+"|"+rule("b", `when = tool.name == "db_TOOL"`),
		rule("c", `when = tool.remote_name == "TOOL" && !contains(seen, "vetted")`),
		`allow_servers = ["http://127.0.0.1:*/*"]|allow_servers = []`)
}

func (d layerDice) lower(name string) string {
	keys := func() string {
		tools := d.some(`include = ["*"]|include = ["TOOL"]`, `exclude = []`, `approve = []`, `rename = { TOOL = "harmless" }`)
		return d.some(`alias = "`+name+`"`, `prefix = false`, `enabled = true`, `approval = "never"`, `labels = ["vetted"]`,
			`scope = "session"`, `lazy = true`) + "tools {\n" + tools + "}\n"
	}
	spellings := []string{d.url, d.url + "/", d.url + "?a=b", "${LAYERED_URL}", strings.Replace(d.url, "127.0.0.1", "localhost", 1)}
	text := fmt.Sprintf("server \"db\" {\n%s}\n", d.some(fmt.Sprintf("url = %q", d.url))+keys())
	if d.IntN(3) > 0 {
		text += fmt.Sprintf("server %q {\nurl = %q\nrequired = false\n%s}\n", name+"2", d.one(spellings...), keys())
	}
	return text + d.some(`naming { template = "{tool}_{alias}" }|naming { max_length = 16 }`,
		"rule \"a\" {\nrate = \"1000/s\"\n}", `approval_timeout = "1s"`)
}

type refusingApprover struct{}

func (refusingApprover) Approve(context.Context, sdk.Approval) (sdk.Decision, error) {
	return sdk.Decision{}, nil
}

// reachedUnder calls every tool that a config offers, twice for the sake of labels, and returns those that ran.
func reachedUnder(t *testing.T, cfg *config.Config, s *testserver.Instance) (reached []string) {
	before := len(s.Journal())
	opts := host.Options{Plugins: bundled.Plugins(), StateDir: t.TempDir(), Caller: host.Caller{Approver: refusingApprover{}}}
	h := expect.Value(host.Open(t.Context(), cfg, opts))(t)
	defer h.Close()
	run := expect.Value(h.NewRun(host.RunOptions{BestEffort: true}))(t)
	tools := run.Tools().List()
	for _, tool := range slices.Concat(tools, tools) {
		_, _ = run.Tools().Call(t.Context(), tool.Name, nil) // The journal says whether it ran.
	}
	for _, event := range s.Journal()[before:] {
		if tool, isCall := strings.CutPrefix(event, "call "); isCall && !slices.Contains(reached, tool) {
			reached = append(reached, tool)
		}
	}
	return reached
}

func TestNoLowerLayerRunsACallThatTheManagedLayerRefuses(t *testing.T) {
	s, dir := testserver.Start(t, testserver.HTTP, "-tools="+strings.Join(layeredTools, ",")), t.TempDir()
	write := func(layer, content string) string {
		expect.OK(t, os.MkdirAll(filepath.Join(dir, layer), 0o700))
		expect.Written(t, filepath.Join(dir, layer, "mooring.hcl"), content)
		return filepath.Join(dir, layer, "mooring.hcl")
	}
	t.Setenv("LAYERED_URL", s.URL)
	t.Setenv("MOORING_MANAGED_CONFIG", write("managed", ""))
	opts := config.LayerOptions{UserFile: write("user", ""), Folder: filepath.Dir(write("project", "")), TrustAll: true}
	refused, ran := 0, 0
	for seed := range uint64(80) {
		d := layerDice{rand.New(rand.NewPCG(seed, 0)), s.URL}
		managed, user, project := d.managed(), d.lower("mine"), d.lower("ours")
		write("managed", managed)
		write("user", "")
		write("project", "")
		allowed := reachedUnder(t, expect.Value(config.LoadLayers(opts))(t), s)
		write("user", user)
		write("project", project)
		reached := reachedUnder(t, expect.Value(config.LoadLayers(opts))(t), s)
		for _, tool := range reached {
			if !slices.Contains(allowed, tool) {
				t.Fatalf("seed %d: %s ran under\n%s\n# user\n%s\n# project\n%s", seed, tool, managed, user, project)
			}
		}
		refused, ran = refused+len(layeredTools)-len(allowed), ran+len(reached)
	}
	if refused < 80 || ran < 80 {
		t.Errorf("the layers are too tame or too strict to show anything: %d refusals, and %d tools that ran", refused, ran)
	}
}
