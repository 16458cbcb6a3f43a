package agents_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/internal/testing/expect"
)

// Each file has a plain entry for a, a restricted one for b under another name, and one that was never imported.
var filesToInstallInto = map[string]string{
	"codex": "# x\n[mcp_servers.a]\ncommand = 'a'\n\n[mcp_servers.mine]\ncommand = 'b'\ndisabled_tools = ['t']\n\n" +
		"[mcp_servers.other]\ncommand = 'other'\n",
	"gemini": `// x
{"mcpServers": {"a": {"command": "a"}, "mine": {"command": "b", "excludeTools": ["t"]}, "other": {"command": "other"}}}`,
	"hermes": "# x\nmcp_servers:\n  a:\n    command: a\n  mine:\n    command: b\n    tools: {exclude: [t]}\n" +
		"  other: {command: other}\n",
}

// timesServed counts the entries through which an agent reaches a server of the config.
func timesServed(commandLines lines, server string) (times int) {
	for _, line := range commandLines {
		words := strings.Fields(line)
		listed := func(flag string) (isGiven, hasServer bool) {
			at := slices.Index(words, flag)
			return at >= 0, at >= 0 && slices.Contains(strings.Split(words[at+1], ","), server)
		}
		isSingle, isThatServer := listed("--server")
		isNarrowed, isChosen := listed("--only")
		_, isExcepted := listed("--except")
		isCombined := words[0] == "mooring" && !isSingle
		if line == server || isThatServer || isCombined && !isExcepted && (!isNarrowed || isChosen) {
			times++
		}
	}
	return times
}

// A history is the commands that have been run on one agent.
type history struct {
	machine     *machine
	random      *rand.Rand
	agent, path string
	// servers are those in the config, and chosen is the last --servers.
	servers, chosen, steps []string
}

func (h *history) step() {
	m, forms := h.machine, []agents.Form{agents.Entries, agents.Replace, agents.Search}
	switch kind := h.random.IntN(6); {
	case kind < 3 || h.steps == nil:
		choice := [][]string{nil, nil, {"*"}, {"b"}, {"a", "b", "d"}}[h.random.IntN(5)]
		if choice != nil {
			h.chosen = choice
		}
		h.steps = append(h.steps, fmt.Sprint("install ", forms[kind%3], choice))
		m.install(h.agent, forms[kind%3], choice...)
		expect.Equal(m.t, len(m.install(h.agent, forms[kind%3]).Changes), 0)
	case kind < 5:
		server := []string{"c", "d"}[h.random.IntN(2)]
		if at := slices.Index(h.servers, server); at >= 0 {
			h.servers = slices.Delete(h.servers, at, at+1)
		} else {
			h.servers = append(h.servers, server)
		}
		h.steps = append(h.steps, "add or remove "+server)
		m.write("mooring.hcl", exposed(h.servers...))
		expect.Equal(m.t, m.agent(h.agent).Uses(filepath.Join(m.home, "mooring.hcl")), true)
		m.update(h.agent, server)
	default:
		h.steps = append(h.steps, "edit by hand")
		m.edit(h.path, " x", " xx")
	}
}

func TestNoSequenceOfCommandsLosesOrDoublesAServer(t *testing.T) {
	for agent, original := range filesToInstallInto {
		for seed := range uint64(4) {
			t.Run(fmt.Sprint(agent, seed), func(t *testing.T) {
				h := history{agent: agent, random: rand.New(rand.NewPCG(seed, 0)), chosen: []string{"*"}}
				h.servers = []string{"a", "b", "c"}
				h.machine = newMachine(t, exposed(h.servers...))
				m := h.machine
				h.path = m.withFile(agent, original)
				before := m.commandLines(agent)
				for range 8 {
					h.step()
					now := m.commandLines(agent)
					for _, server := range h.servers {
						isDue := server == "a" || h.chosen[0] == "*" || slices.Contains(h.chosen, server)
						if times := timesServed(now, server); times > 1 || isDue != (times == 1) {
							t.Fatalf("%s is served %d times after %q: %q", server, times, h.steps, now)
						}
					}
					expect.Equal(t, now["mine"], "mooring --server b")
				}
				m.uninstall(agent)
				expect.Equal(t, m.commandLines(agent), before)
				if !slices.Contains(h.steps, "edit by hand") {
					expect.Equal(t, expect.File(t, h.path), original)
				}
			})
		}
	}
}
