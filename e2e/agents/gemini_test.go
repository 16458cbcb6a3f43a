//go:build e2e

package agents_test

import (
	"regexp"
	"slices"
	"testing"
)

var serversInstructions = regexp.MustCompile(`provided by the tool server .*?end of server instructions`)

// withSortedInstructions sorts the servers' instructions. Gemini orders its servers as its reads of one file finish,
// before it starts any. That order differs between two direct runs too.
func withSortedInstructions(_ *testing.T, request string) string {
	sorted := slices.Sorted(slices.Values(serversInstructions.FindAllString(request, -1)))
	return serversInstructions.ReplaceAllStringFunc(request, func(string) (next string) {
		next, sorted = sorted[0], sorted[1:]
		return next
	})
}

var geminiComparison = comparison{
	name: "gemini", config: ".gemini/settings.json", api: generateContent, hasInstructions: true, staying: 1,
	inFixedOrder: withSortedInstructions,
	hidden:       []string{"paused_where"},
	env:          []string{"GEMINI_API_KEY=mock", "GOOGLE_GEMINI_BASE_URL=@MODEL@"},
	command:      func(*machine) []string { return []string{abs("node_modules/.bin/gemini"), "--prompt", prompt} },
	steps: []expectation{
		{step{tool: "notes_look", text: "i"}, "DATABASE_URL=" + databaseURL},
		{step{tool: "slow_look", text: "j"}, "DATABASE_URL=, GITHUB_TOKEN=,"},
	},
}

func TestGeminiNoticesNothing(t *testing.T) { geminiComparison.test(t) }

func TestApprovalBesideGemini(t *testing.T) {
	const client = "gemini-cli-mcp-client"
	agent{
		name: "gemini", client: client, config: ".gemini/settings.json", api: generateContent,
		use: func(m *machine, model *model) *terminal {
			m.env = append(m.env, "GEMINI_API_KEY=mock", "GOOGLE_GEMINI_BASE_URL="+model.url)
			// With a prompt on its command line it cannot ask, so it is told to leave that to Mooring.
			term := m.open(abs("node_modules/.bin/gemini"), "--approval-mode", "yolo", "--prompt", prompt)
			m.answerOnPage(client)
			return term
		},
	}.test(t)
}
