package agents

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/environ"
	"github.com/mooring/mooring/internal/state/layers"
)

// A Status is what an agent's files say of Mooring.
type Status struct {
	Name      string `json:"name"`
	Path      string `json:"path"`
	Found     bool   `json:"found"`
	Installed bool   `json:"installed"`
	// Form is empty unless it is installed.
	Form Form `json:"form"`
	// Config is the one that its entries name.
	Config string `json:"config"`
	// Servers are those of that config that the agent gets through Mooring, in any folder.
	Servers  []string `json:"servers"`
	Problems []string `json:"problems"`
}

// Status starts nothing.
func (a Agent) Status() Status {
	s := Status{Name: a.Name, Path: a.Path(), Found: a.Found(), Servers: []string{}, Problems: []string{}}
	files, err := a.readFiles()
	if err != nil {
		s.Problems = append(s.Problems, err.Error())
		return s
	}
	own := slices.DeleteFunc(entriesOf(files), func(e entry) bool { return !e.isMooring })
	if s.Installed = len(own) > 0; !s.Installed {
		return s
	}
	s.Form, s.Config = Entries, own[0].launch.config
	for _, e := range own {
		if e.isCombined() {
			s.Form = e.launch.form()
		}
	}
	c := checkup{agent: a, reinstall: "run: mooring agent install " + a.Name, configs: map[string]*checkedConfig{}}
	if a.project != "" {
		c.reinstall += " --project"
	}
	if s.Form != Entries {
		c.reinstall += " --" + string(s.Form)
	}
	for _, e := range own {
		for _, server := range c.check(e) {
			if e.launch.config == s.Config {
				s.Servers = append(s.Servers, server.Name)
			}
		}
	}
	slices.Sort(s.Servers)
	s.Servers, s.Problems = slices.Compact(s.Servers), append(s.Problems, c.problems...)
	return s
}

// A checkup finds what is wrong with the entries of one agent that start Mooring.
type checkup struct {
	agent     Agent
	reinstall string
	// configs has nil for a path that cannot be read.
	configs  map[string]*checkedConfig
	problems []string
}

type checkedConfig struct {
	config    *config.Config
	servers   map[string]config.Server
	forwarder forwarder
	variables merge.Variables
}

func (c *checkup) add(format string, args ...any) {
	if problem := fmt.Sprintf(format, args...); !slices.Contains(c.problems, problem) {
		c.problems = append(c.problems, problem)
	}
}

// check returns the servers that the agent gets through an entry.
func (c *checkup) check(e entry) []config.Server {
	switch {
	case e.server.Err != nil:
		c.add("%v", e.server.Err)
		return nil
	case e.server.Disabled && e.isCombined():
		c.add("its entry is switched off, or is not among those that the file allows")
		return nil
	case e.server.Disabled:
		return nil
	}
	if _, err := exec.LookPath(e.launch.program); err != nil && e.launch.program != "" {
		c.add("it starts %s, which is not there any more; %s", e.launch.program, c.reinstall)
	}
	if e.launch.onlyIn != nil { // Its server is a project's, which mooring list shows in that project.
		return nil
	}
	cfg := c.load(e)
	if cfg == nil {
		return nil
	}
	servers := c.serversOf(e, cfg)
	c.checkVariables(e, cfg, servers)
	c.checkApproval(cfg.config, servers)
	return servers
}

func (c *checkup) load(e entry) *checkedConfig {
	path := e.launch.config
	if known, isKnown := c.configs[path]; isKnown {
		return known
	}
	c.configs[path] = nil
	switch cfg, err := e.launch.load(e.project()); {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, config.ErrNoLayers):
		c.add("its config %s is not there any more; %s", cmp.Or(path, layers.FileName), c.reinstall)
	case err != nil:
		c.add("its config is not valid; see: %s", e.launch.validation())
	default:
		c.configs[path] = &checkedConfig{cfg, serversByName(cfg), newForwarder(c.agent, cfg), merge.VariablesOf(cfg)}
	}
	return c.configs[path]
}

func (c *checkup) serversOf(e entry, cfg *checkedConfig) (servers []config.Server) {
	if e.isCombined() {
		isExposeFlag := func(arg string) bool { return strings.HasPrefix(arg, "--expose") }
		if !slices.ContainsFunc(e.launch.others, isExposeFlag) && !slices.ContainsFunc(cfg.config.Servers, IsExposed) {
			c.add("no server of its config has expose = true")
		}
		servers = slices.DeleteFunc(Exposed(cfg.config), func(s config.Server) bool { return !e.launch.covers(s) })
	} else if s, isInConfig := cfg.servers[e.launch.server]; isInConfig {
		servers = []config.Server{s}
	} else if !merge.Waits(cfg.config, e.launch.server) {
		c.add("its config has no server %q for the entry %v; %s", e.launch.server, e, c.reinstall)
	}
	return slices.DeleteFunc(servers, func(s config.Server) bool { return !c.agent.mayHave(s) })
}

func (c *checkup) checkVariables(e entry, cfg *checkedConfig, servers []config.Server) {
	var withheld []string
	if recorded := e.recorded(); recorded != nil {
		withheld = recorded.Withheld
	}
	needed, remedy := cfg.forwarder.needsOf(servers, withheld), c.reinstall
	if !c.agent.dialect.canForward() {
		needed.required = append(needed.required, slices.DeleteFunc(needed.passed, isIncidental)...)
		remedy = "use the keychain (mooring secret set) or a variables_file"
	}
	if lost := slices.DeleteFunc(cfg.forwarder.stripped(needed.required), e.forwards); len(lost) > 0 {
		c.add("%s would strip %s from the environment; %s", c.agent.Title, strings.Join(lost, ", "), remedy)
	}
	isAskedFor := func(name string) bool { return inputsOf(e.values())[name] != "" }
	if unset := slices.DeleteFunc(cfg.variables.Unset(servers...), isAskedFor); len(unset) > 0 {
		c.add("its config needs %s, which is not set here", strings.Join(unset, ", "))
	}
}

// isIncidental is true of what entries pass on in case it is wanted. No secret store can stand in for such a variable.
func isIncidental(variable string) bool {
	return environ.IsLocation(variable) || variable == environ.SSHAgent || isGlob(variable)
}

func (c *checkup) checkApproval(cfg *config.Config, servers []config.Server) {
	ruleAsks := func(r config.Rule) bool { return r.Ask }
	serverAsks := func(s config.Server) bool { return s.Approval != config.ApproveNever || len(s.Tools.Approve) > 0 }
	if !slices.ContainsFunc(cfg.Rules, ruleAsks) && !slices.ContainsFunc(servers, serverAsks) {
		return
	}
	a := c.agent
	if !a.asks && cfg.Approver == nil {
		c.add(`%s may be unable to ask for approval, and such calls are then denied; `+
			`add approver "approval-web" {} to the config`, a.Title)
	}
}
