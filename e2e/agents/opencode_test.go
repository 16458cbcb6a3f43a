//go:build e2e

package agents_test

import (
	"testing"
)

var opencodeOffline = []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1"}

func opencode(m *machine) string { return native(m.t, "opencode-linux-%s/bin/opencode") }

var opencodeComparison = comparison{
	name: "opencode", config: ".config/opencode/opencode.jsonc", api: messages, hasInstructions: true,
	env:     opencodeOffline,
	command: func(m *machine) []string { return []string{opencode(m), "run", prompt} },
	steps: []expectation{
		{step{tool: "special_where", text: "i"}, "ran special_where"},
		{step{tool: "github_look", text: "j"}, "GITHUB_TOKEN=" + githubToken},
	},
}

func TestOpencodeNoticesNothing(t *testing.T) { opencodeComparison.test(t) }

func TestApprovalBesideOpencode(t *testing.T) {
	const client = "opencode"
	agent{
		name: "opencode", client: client, config: ".config/opencode/opencode.jsonc", api: messages,
		use: func(m *machine, _ *model) *terminal {
			m.env = append(m.env, opencodeOffline...)
			term := m.open(opencode(m), "run", prompt)
			m.answerOnPage(client)
			return term
		},
	}.test(t)
}
