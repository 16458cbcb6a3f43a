package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/state/layers"
)

// A Project is a folder with a config of its own, whose servers an installed agent gets in that project alone.
type Project struct {
	// Folder has the project's file. Root is that of its repository, or else Folder.
	Folder, Root string
	// Installation has the layers of that folder, with only what is trusted. Its Program is not used.
	Installation Installation
	// IsRevoked means that nothing in the project is trusted.
	IsRevoked bool
}

// ownServer reports whether the project's layer defines a server, and that is trusted.
func (pr Project) ownServer(name string) (config.Server, bool) {
	i := slices.IndexFunc(pr.ownServers(), func(s config.Server) bool { return s.Name == name })
	if i < 0 {
		return config.Server{}, false
	}
	return pr.ownServers()[i], true
}

func (pr Project) ownServers() []config.Server {
	cfg := pr.Installation.Config
	layer := cfg.ProjectLayer()
	return slices.DeleteFunc(slices.Clone(cfg.Servers), func(s config.Server) bool {
		return layer == nil || s.Layer != layer.Path
	})
}

// covers reports whether a folder of an agent's file has this project's layer.
func (pr Project) covers(folder string) bool {
	return folder != "" && sameFile(filepath.Dir(layers.NewProjectFile(folder)), pr.Folder)
}

// sectionKey returns the folder under which Claude Code keeps a project's entries. That is the root of the repository,
// and for a worktree the root of the repository that the worktree belongs to.
func (pr Project) sectionKey() string {
	link, _ := os.ReadFile(filepath.Join(pr.Root, ".git")) // It is a file only in a worktree or a submodule.
	gitDir := filepath.ToSlash(strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")))
	if main, _, isWorktree := strings.Cut(gitDir, "/.git/worktrees/"); isWorktree && filepath.IsAbs(main) {
		return main
	}
	return filepath.ToSlash(pr.Root)
}

// InProject returns the agent with its file in a project in place of the user's own files. What is installed there
// has no path, and so can be committed.
func (a Agent) InProject(folder string) (Agent, error) {
	if a.projectFiles == nil {
		return a, fmt.Errorf("%s has no file of servers in a project; install it without --project", a.Title)
	}
	a.files = nil
	for _, name := range a.projectFiles {
		a.files = append(a.files, filepath.Join(folder, name))
	}
	for _, path := range a.files {
		if f, err := edit.Read(path); err == nil && f.Target() != path {
			return a, fmt.Errorf("%s is behind a link, which could lead anywhere; make it a plain file", path)
		}
	}
	// What is committed must not depend on the person's own settings, nor on their other projects.
	a.project, a.projectsKey, a.settings = folder, "", settingsFiles{user: a.settings.user, pins: a.settings.pins}
	if a.dialect.keepsUnsetReferences {
		a.passes = nil
	}
	return a, nil
}

// HasProjectFile reports whether [Agent.InProject] knows a file of the agent's.
func (a Agent) HasProjectFile() bool { return a.projectFiles != nil }

// hasInProjectFile reports whether the agent's own file in a project has a server, directly or through Mooring.
func (a Agent) hasInProjectFile(pr Project, s config.Server) bool {
	inProject, err := a.InProject(pr.Folder)
	if err != nil {
		return false
	}
	files, _ := inProject.readFiles() // The agent could not read them either.
	c := takeCensus(files, pr.Installation.Index)
	_, hasStranger := c.strangers[endpointOf(s)]
	covers := func(e entry) bool { return e.isCombined() && e.launch.covers(s) }
	return hasStranger || c.byServer[s.Name] != nil || c.names[entryNameFor(s.Name)] > 0 ||
		slices.ContainsFunc(entriesOf(files), covers)
}

// ProjectFolders returns the projects for which the agent has entries of Mooring's in the user's own files.
func (a Agent) ProjectFolders() (folders []string) {
	files, _ := a.readFiles() // Install says what is wrong with them.
	for _, e := range entriesOf(files) {
		folders = append(folders, e.launch.onlyIn...)
	}
	return distinct(folders)
}

// ServersIn returns those of a project's own servers that the agent gets there through Mooring.
func (a Agent) ServersIn(cfg *config.Config) (names []string) {
	if cfg.ProjectLayer() == nil {
		return nil
	}
	pr := Project{Folder: filepath.Dir(cfg.ProjectLayer().Path), Installation: Installation{Config: cfg}}
	files, _ := a.readFiles() // Status says what is wrong with them.
	if inProject, err := a.InProject(pr.Folder); err == nil {
		committed, _ := inProject.readFiles()
		files = append(files, committed...)
	}
	for _, s := range pr.ownServers() {
		gives := func(e entry) bool {
			isHere := e.section.folder == "" || pr.covers(e.section.folder) || e.launch.onlyIn != nil
			return e.isMooring && !e.server.Disabled && isHere && e.launch.reaches(pr.Folder) && e.launch.covers(s)
		}
		if a.mayHave(s) && slices.ContainsFunc(entriesOf(files), gives) {
			names = append(names, s.Name)
		}
	}
	return names
}
