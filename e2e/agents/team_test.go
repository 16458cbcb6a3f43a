//go:build e2e

package agents_test

import (
	"os"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
)

const teamRule = `
rule "no-looking" {
  tools  = ["*_look"]
  action = "deny"
  reason = "This project does not look around."
}
`

var (
	ownLook   = step{tool: "notes_look", text: "a"}
	teamWhere = step{tool: "team_where", text: "b"}
	teamLook  = step{tool: "team_look", text: "c"}
)

// Claude Code has a section for each project. Codex stands for the agents that have none.
func TestASecondPersonGetsTheRuleAtOnceAndTheServerAfterTrust(t *testing.T) {
	for _, c := range []comparison{claudeComparison, codexComparison} {
		t.Run(c.name, func(t *testing.T) {
			m, model := secondPerson(t, c, firstPerson(t))
			// The other project has a server of the same name, which this agent has never been given.
			other := m.root + "/other"
			expect.OK(t, os.Mkdir(other, 0o700))
			expect.Written(t, other+"/mooring.hcl", m.fill(`server "team" {
  command = "@SERVER@"
  args    = ["-mcp-server", "private", "@JOURNAL@"]
  env     = { API_KEY = "@KEY@" }
}`))
			m.mooringIn(other, "trust", "--yes")
			elsewhere := c.converse(m, model, other, []step{ownLook})
			expect.Contains(t, model.result(ownLook), "arguments")

			expect.Lacks(t, c.converse(m, model, m.project, []step{ownLook}).request, "[team_where]")
			expect.Contains(t, model.result(ownLook), "does not look around")

			m.mooringIn(m.project, "trust", "--yes")
			expectTeamServer(m, model, c, m.project)
			c.converse(m, model, other, []step{ownLook}).expectSame(t, elsewhere)

			m.mooringIn(m.project, "trust", "--revoke")
			expect.Lacks(t, expect.File(t, m.home+"/"+c.config), `"team"`)
		})
	}
}

func TestAnAgentsCommittedFileWorksInAClone(t *testing.T) {
	for _, c := range []comparison{claudeComparison, codexComparison, geminiComparison, opencodeComparison} {
		t.Run(c.name, func(t *testing.T) {
			m, model := secondPerson(t, c, firstPerson(t, "agent", "install", c.name, "--project"))
			expect.Lacks(t, c.converse(m, model, m.project, nil).request, "[team_where]")
			m.mooringIn(m.project, "trust", "--yes")
			expect.Lacks(t, expect.File(t, m.home+"/"+c.config), `"team"`)
			expectTeamServer(m, model, c, m.project)
		})
	}
}

func TestClaudeCodeHasAProjectsServerInASubfolderAndInAWorktree(t *testing.T) {
	c := claudeComparison
	m, model := secondPerson(t, c, firstPerson(t))
	worktree := m.root + "/worktree"
	m.run(m.project, "git", "worktree", "add", worktree)
	m.mooringIn(worktree, "trust", "--yes")
	expectTeamServer(m, model, c, worktree)
	expect.Lacks(t, c.converse(m, model, m.project, nil).request, "[team_where]")
	m.mooringIn(m.project+"/tools", "trust", "--yes")
	expectTeamServer(m, model, c, m.project+"/tools")
}

func TestClaudeCodeOpensAProjectWhoseSectionTrustHasMade(t *testing.T) {
	m, _ := secondPerson(t, claudeComparison, firstPerson(t))
	m.mooringIn(m.project, "trust", "--yes")
	// This stands for the answer to Claude Code's own question about a new folder.
	file, section := m.home+"/.claude.json", `"`+m.project+`": {`
	expect.Contains(t, expect.File(t, file), section)
	expect.Written(t, file, strings.Replace(expect.File(t, file), section, section+`"hasTrustDialogAccepted": true,`, 1))
	m.open(claudeCode(m), "/mcp").see("✔ team")
}

func expectTeamServer(m *machine, model *model, c comparison, folder string) {
	m.t.Helper()
	journal := c.converse(m, model, folder, []step{teamWhere, teamLook}).journal
	expect.Equal(m.t, journal, []string{ran("team_where", teamWhere.text, folder)})
	expect.Contains(m.t, model.result(teamLook), "does not look around")
}

// firstPerson commits a server and a rule, and returns the repository. Any further words are a command that the
// person runs before the commit.
func firstPerson(t *testing.T, command ...string) string {
	m := newMachine(t)
	m.run(m.project, "git", "init")
	expect.OK(t, os.Mkdir(m.project+"/tools", 0o700))
	script := m.fill("#!/bin/sh\nAPI_KEY=@KEY@ exec @SERVER@ -mcp-server team \"$HOME/../journal\"\n")
	expect.OK(t, os.WriteFile(m.project+"/tools/team", []byte(script), 0o700))
	m.mooringIn(m.project, "add", "--project", "team", "--", "./tools/team")
	config := m.project + "/mooring.hcl"
	expect.Written(t, config, expect.File(t, config)+teamRule)
	if command != nil {
		m.mooringIn(m.project, command...)
	}
	m.run(m.project, "git", "add", ".")
	m.run(m.project, "git", "-c", "user.name=First", "-c", "user.email=first@example.com", "commit", "-m", "Share")
	expect.Lacks(t, m.run(m.project, "git", "show"), m.root)
	return m.project
}

// secondPerson has servers of their own behind Mooring, and an agent that asks about no call. They clone a repository.
func secondPerson(t *testing.T, c comparison, repository string) (*machine, *model) {
	m, model := newMachine(t), newModel(t, c.api)
	m.words["@MODEL@"] = model.url
	m.furnish("testdata/"+c.name+"/home", m.home)
	change := func(file, old, with string) {
		expect.Written(t, m.home+"/"+file, strings.Replace(expect.File(t, m.home+"/"+file), old, with, 1))
	}
	switch c.name {
	case "claude-code":
		m.env = append(m.env, "CLAUDE_CODE_MCP_STARTUP_WAIT_MS=30000")
		expect.OK(t, os.Mkdir(m.root+"/extra", 0o700))
		change(".claude/settings.json", `"mcp__files"]`, `"mcp__files", "mcp__team"]`)
		change(c.config, m.project, m.root+"/older") // Claude Code has never seen the clone.
	case "codex":
		change(c.config, "", "approval_policy = 'never'\nsandbox_mode = 'danger-full-access'\n")
	case "gemini":
		expect.OK(t, os.Mkdir(m.home+"/.gemini/policies", 0o700))
		const allowAll = "[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 100\n"
		expect.Written(t, m.home+"/.gemini/policies/all.toml", allowAll)
		fallthrough
	default:
		for _, variable := range c.env {
			m.env = append(m.env, m.fill(variable))
		}
	}
	m.mooring("import", "--secrets", "file")
	m.mooring("agent", "install", c.name)
	m.run(m.root, "git", "clone", repository, m.project)
	return m, model
}
