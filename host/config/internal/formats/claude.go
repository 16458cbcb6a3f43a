package formats

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/config/internal/paths"
	"github.com/mooring/mooring/host/config/internal/ref"
	"github.com/mooring/mooring/host/config/internal/tree"
)

// isClaudeCodes reports whether a user-level file is Claude Code's.
func isClaudeCodes(path string) bool { return isAt(path, ".claude.json", ".config.json") }

// claudePluginRoot returns the folder of the Claude plugin that a file may belong to, or "".
func claudePluginRoot(path string) string {
	dir := filepath.Dir(path)
	if filepath.Base(path) == ".mcp.json" && filepath.Base(dir) != ".claude-plugin" {
		return dir // A plugin needs no manifest.
	}
	return nearestWith(dir, ".claude-plugin")
}

// nearestWith returns the first folder from dir up that holds name, or "".
func nearestWith(dir, name string) string {
	for {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

func hasServersOrProjects(root, servers *tree.Node) bool {
	return servers != nil || slices.ContainsFunc(root.Get("projects").Children(), func(project *tree.Node) bool {
		return project.HasAny("mcpServers")
	})
}

// addClaudeProject applies what ~/.claude.json sets for the project that Mooring runs in.
func addClaudeProject(r *reader, file *decode.Section) {
	projects := file.Get("projects")
	if !projects.Is(tree.Map) {
		return
	}
	dir, _ := os.Getwd() // Without one, no project is the current one.
	current := findProject(projects.Node.Fields, dir)
	for i, project := range projects.Node.Fields {
		for _, f := range project.Value.Fields {
			switch {
			case f.Key != "mcpServers" && f.Key != "disabledMcpServers", len(f.Value.Children()) == 0:
			case i == current:
				r.file.ProjectDir = dir
			default:
				const message = "%s of the project %.200q is ignored: Mooring was started outside it"
				file.Report.Warn(file.Report.Pos(f.At), message, f.Key, project.Key)
			}
		}
	}
	if r.file.ProjectDir != "" {
		addProjectServers(r, projects.Child(projects.Node.Fields[current]).Section(), dir)
	}
}

// findProject returns the index of the project that dir belongs to, or -1.
func findProject(projects []tree.Field, dir string) int {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil || dir == "" {
		return -1
	}
	for _, folder := range []string{mainWorktree(resolved), resolved, dir} {
		i := slices.IndexFunc(projects, func(project tree.Field) bool { return filepath.Clean(project.Key) == folder })
		if i >= 0 {
			return i
		}
	}
	return -1
}

// mainWorktree returns the root of the Git repository that dir is in, or "".
func mainWorktree(dir string) string {
	root := nearestWith(dir, ".git")
	if root == "" {
		return ""
	}
	link := worktreeLink(filepath.Join(root, ".git"))
	main, _, linked := strings.Cut(strings.TrimPrefix(link, "gitdir: "), "/.git/worktrees/")
	if linked {
		return paths.Abs(root, main)
	}
	return root
}

// worktreeLink returns the content of .git, which is a file only in a linked worktree.
func worktreeLink(path string) string {
	const longest = 64 << 10
	if !isRegularFile(path) {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	link, _ := io.ReadAll(io.LimitReader(f, longest)) // What cannot be read links to nothing.
	return string(link)
}

// addProjectServers adds a project's servers, which replace the user's of the same name.
func addProjectServers(r *reader, project *decode.Section, folder string) {
	servers := project.Get("mcpServers")
	own := map[string]bool{}
	if servers.Is(tree.Map) {
		for _, f := range servers.Node.Fields {
			own[f.Key] = true
		}
	}
	r.servers = slices.DeleteFunc(r.servers, func(s server) bool { return own[s.name] })
	first := len(r.servers)
	r.addServers(project, "mcpServers")
	for i := range r.servers[first:] {
		startIn(folder, &r.servers[first+i])
	}
	disableExcluded(r.servers, decode.Field{}, project.Get("disabledMcpServers"))
}

// startIn bases a server's relative paths on folder, in place of the file's workspace.
func startIn(folder string, s *server) {
	if s.command.IsZero() {
		return
	}
	if s.cwd.IsZero() {
		s.cwd = ref.Plain(".")
	}
	s.cwd = paths.AnchorValue(folder, s.cwd)
	if !paths.IsBareName(s.command) {
		s.command = paths.AnchorValue(folder, s.command)
	}
}
