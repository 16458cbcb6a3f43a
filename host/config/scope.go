package config

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config/internal/paths"
	"github.com/mooring/mooring/host/config/internal/ref"
)

// Scope says who shares an instance of a server.
type Scope int

// The scopes. Each has a case in the host's internal/fleet/scope.go, which tells its instances apart.
const (
	// ScopeShared has one instance, for everybody.
	ScopeShared Scope = iota
	// ScopeProject has one for each folder, which is its default Cwd, its root and ${project()}.
	ScopeProject
	// ScopeUser has one for each person, with that person's own login.
	ScopeUser
	// ScopeSession has one for each client, which runs in that client's folder and with its environment and roots.
	ScopeSession
)

// scopeNames is indexed by [Scope].
func scopeNames() []string { return []string{"shared", "project", "user", "session"} }

func (s Scope) isValid() bool { return s >= 0 && int(s) < len(scopeNames()) }

// HasProject reports whether each instance of the scope has a folder of its caller's.
func (s Scope) HasProject() bool { return s == ScopeProject || s == ScopeSession }

// String returns the scope as a config spells it.
func (s Scope) String() string {
	if !s.isValid() {
		return "invalid"
	}
	return scopeNames()[s]
}

var errNoProject = errors.New(`only an entry with scope = "session" or "project" has a project`)

// InProject reports whether a path of the config starts at the project.
func InProject(path string) bool { return strings.HasPrefix(path, ref.ProjectFolder) }

// Abs makes a path of the config absolute: ~/ is the home folder, and a
// relative path starts at c.Dir. An empty path stays empty.
func (c *Config) Abs(path string) string { return paths.Abs(c.Dir, path) }

// Abs is [Config.Abs], and also fills in a leading ${project()}.
func (r Resolver) Abs(path string) string {
	if rest, ok := strings.CutPrefix(path, ref.ProjectFolder); ok && r.Project != "" {
		path = r.Project + rest
	}
	return paths.Abs(r.Dir, path)
}

func (v Value) usesProject() bool {
	isProject := func(p ref.Part) bool { return p.Kind == ref.Project || p.Kind == ref.ProjectName }
	return slices.ContainsFunc(v.parts, isProject)
}

func anyUsesProject(values []Value) bool { return slices.ContainsFunc(values, Value.usesProject) }

func (s *Server) usesProject() bool {
	files := []string{s.EnvFile}
	if s.Sandbox != nil {
		files = slices.Concat(files, s.Sandbox.Read, s.Sandbox.Write)
	}
	return anyUsesProject(valuesIn(s)) || slices.ContainsFunc(files, InProject)
}

func (s *Server) scopeFaults() (fs faults) {
	switch {
	case !s.Scope.isValid():
		fs.add("scope must be shared, session, project or user")
	case !s.Scope.HasProject() && s.usesProject():
		fs.add("it refers to the project, and %v", errNoProject)
	case s.Scope == ScopeShared && s.MaxInstances != 0:
		fs.addFor("max_instances", `max_instances needs scope = "session", "project" or "user"`)
	}
	return fs
}

// implyProjectScope is for an entry of a user-level file, whose owner starts it in each project.
// The relative paths of its command start at the project, as they do for the owner.
func (s *Server) implyProjectScope() {
	s.Scope, s.ScopeImplied = ScopeProject, true
	s.Cwd = anchoredAtProject(s.Cwd)
	if !paths.IsBareName(s.Command.parts) {
		s.Command = anchoredAtProject(s.Command)
	}
}

func anchoredAtProject(v Value) Value {
	if v.IsZero() || v.parts[0].Kind != ref.Text {
		return v
	}
	if start := v.parts[0].Text; paths.StartsAtHome(start) || filepath.IsAbs(start) {
		return v
	}
	return Value{parts: v.parts.WithPrefix(ref.Part{Kind: ref.Project}, ref.Part{Text: string(filepath.Separator)})}
}
