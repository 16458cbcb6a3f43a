package merge

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/cmd/mooring/internal/grants"
	"github.com/mooring/mooring/host/config"
)

// A Confinement is an edit to a server's sandbox in one layer. No file is written until Commit.
type Confinement struct {
	// Config has the merged layers as they were read, with only what is trusted. Server is its entry.
	Config *config.Config
	Server config.Server
	// Block is the sandbox that this layer has written for the server, or nil.
	Block *config.Sandbox

	layer   Layer
	file    *edit.File
	content []byte
}

// Confinement reads the layer. For a server of a layer above, the edit goes to a block that adjusts the entry.
func (l Layer) Confinement(server string) (_ *Confinement, err error) {
	c := &Confinement{layer: l}
	if c.Config, err = l.read(); err != nil {
		return nil, err
	}
	var isInConfig, hasBlock bool
	if c.Server, isInConfig = serverNamed(c.Config, server); !isInConfig {
		return nil, unknownServer(c.Config, server)
	} else if c.Server.Command.IsZero() {
		return nil, fmt.Errorf("%q has no command, and only a program on this machine can be confined", server)
	}
	if c.file, hasBlock, err = l.fileOfBlock(c.Config, server); err != nil {
		return nil, err
	}
	c.content, c.Block = l.contentOf(c.file), blockIn(c.file, server).Sandbox
	if !hasBlock && !l.Defines(c.Server) {
		if c.Server.Sandbox.Confines() {
			const message = "%q has its sandbox from a layer above, which this one cannot widen; see: mooring config"
			return nil, fmt.Errorf(message, server)
		}
		c.content = edit.Append(c.content, fmt.Sprintf("server %q {\n}\n", server))
	}
	return c, nil
}

func (c *Confinement) key(name string) edit.InnerKey {
	return edit.InnerKey{Kind: "server", Name: c.Server.Name, Block: "sandbox", Key: name}
}

func (c *Confinement) take(content []byte, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", c.file.Path, err)
	}
	c.content = content
	return nil
}

// Set gives the server a new block with a private home.
func (c *Confinement) Set(s config.Sandbox) error {
	attributes := []edit.Field{{Key: "private_home", Value: "true"}}
	for _, list := range listsOf(s) {
		if list.items != nil {
			attributes = append(attributes, edit.Field{Key: list.key, Value: edit.ListOf(list.items)})
		}
	}
	return c.take(c.key("").SetBlock(c.content, attributes))
}

// Amend changes the block that is there.
func (c *Confinement) Amend(a grants.Amendment) (err error) {
	if a.DroppedHosts != nil {
		err = c.take(c.key("hosts").Drop(c.content, sourcesOf(a.DroppedHosts)))
	}
	for _, list := range listsOf(a.Added) {
		if err == nil && list.items != nil {
			err = c.take(c.key(list.key).Extend(c.content, list.items))
		}
	}
	return err
}

// A sourceList is a key of a sandbox, with the source of each item.
type sourceList struct {
	key   string
	items []string
}

func listsOf(s config.Sandbox) []sourceList {
	var ports []string
	for _, port := range s.TCP {
		ports = append(ports, strconv.Itoa(int(port)))
	}
	return []sourceList{
		{"read", sourcesOf(s.Read)}, {"write", sourcesOf(s.Write)}, {"hosts", sourcesOf(s.Hosts)}, {"tcp", ports},
	}
}

func sourcesOf(texts []string) (sources []string) {
	for _, text := range texts {
		rest, isInProject := strings.CutPrefix(text, grants.Project)
		source := quoted(rest)
		if isInProject {
			source = `"` + grants.Project + source[1:]
		}
		sources = append(sources, source)
	}
	return sources
}

// Result returns Config with the sandbox that the server will have. It fails if a layer above refuses the edit.
func (c *Confinement) Result() (*config.Config, *config.Sandbox, error) {
	after, err := c.layer.preview(c.file.Path, c.content)
	if err != nil {
		return nil, nil, fmt.Errorf("nothing was changed, since the config would no longer be valid:\n%w", err)
	}
	edited, _ := serverNamed(after, c.Server.Name)
	written := blockIn(&edit.File{Path: c.file.Path, Content: c.content}, c.Server.Name)
	if countGrants(edited.Sandbox) < countGrants(written.Sandbox) {
		const message = "nothing was changed, since a layer above gives the program of %q a narrower sandbox, " +
			"which this one cannot widen; see: mooring config"
		return nil, nil, fmt.Errorf(message, c.Server.Name)
	}
	confined, result := c.Server, *c.Config
	confined.Sandbox = edited.Sandbox
	result.Servers = nil
	for _, s := range c.Config.Servers {
		if s.Name == confined.Name {
			s = confined
		}
		result.Servers = append(result.Servers, s)
	}
	return &result, edited.Sandbox, nil
}

func countGrants(s *config.Sandbox) int {
	if s == nil {
		return 0
	}
	return len(s.Read) + len(s.Write) + len(s.Hosts)
}

// Commit writes the file, unless nothing has changed.
func (c *Confinement) Commit(e *edit.Editor) (change edit.Change, err error) {
	change.Path = c.file.Path
	before, after := c.key("").BlockSource(c.file.Content), c.key("").BlockSource(c.content)
	if before == after {
		return change, nil
	} else if before != "" {
		change.Removed = []string{before}
	}
	change.Added = []string{after}
	change.Backup, err = e.Write(c.file, c.content)
	return change, err
}

// Described returns what a server's entry says, with its references filled in. It may ask the config's secret stores.
func (x *Index) Described(s config.Server) grants.Entry {
	text := x.filler(s, grants.Project)
	e := grants.Entry{Words: []string{text(s.Command)}, Env: map[string]string{}, HasProject: s.Scope.HasProject()}
	for _, arg := range s.Args {
		e.Words = append(e.Words, text(arg))
	}
	if s.EnvFile != "" && !config.InProject(s.EnvFile) {
		if file, err := config.ReadDotenv(x.config.Abs(s.EnvFile)); err == nil {
			e.Env = file
		}
	}
	for name, value := range s.Env {
		e.Env[name] = text(value)
	}
	if cwd := text(s.Cwd); !strings.HasPrefix(cwd, grants.Project) && (cwd != "" || !e.HasProject) {
		e.Dir, e.NamesDir = x.config.Abs(cmp.Or(cwd, ".")), cwd != ""
	}
	return e
}
