package merge

import (
	"bytes"
	"cmp"
	"fmt"
	"io"

	"github.com/mooring/mooring/host/config"
)

// An Entry is a server as it would stand in Mooring's config, but with its credentials in place.
type Entry struct {
	config.Server
	from  Source
	owner owner
	notes []string
	// statedPassEnv is the start of PassEnv that the entry's file has.
	statedPassEnv []string
	// hadWholeEnvironment means that the file's owner gave the server all of its variables.
	hadWholeEnvironment bool
	// runsFromFolder means that it names a program of its source's folder by a relative path.
	runsFromFolder bool
}

// NewEntry takes a server of a config that is no agent's own.
func NewEntry(from *config.Config, s config.Server) (Entry, error) {
	return Source{Config: from}.Entry(s)
}

// Entry takes one of the source's servers.
func (src Source) Entry(s config.Server) (e Entry, err error) {
	from := src.Config
	e.from, e.owner = src, ownerOf(src)
	s.Optional, s.Lazy = true, true
	if s.Expose == nil {
		s.Expose = new(true)
	}
	if s.Scope == config.ScopeShared || s.ScopeImplied {
		s.Scope = config.ScopeSession
	}
	hasDeadCwd := src.Agent == "claude-code" && !s.Cwd.IsZero()
	if hasDeadCwd {
		s.Cwd = config.Value{}
	}
	e.runsFromFolder = src.Folder != "" && runsFromProject(s, src.Folder)
	switch {
	case s.ScopeImplied:
	case src.Agent != "":
		s = relativeToProject(s)
	case s.Cwd.IsZero():
		s.Args = withAbsoluteFiles(from, s.Args)
	}
	if isOtherProgramsFile := from.Path != "" && !isHCL(from.Path); isOtherProgramsFile {
		s = withContentOn(e.withOwnersTimeLimits(s))
	}
	if src.Agent != "" {
		// The agent makes its own tools for resources and prompts, and ends an idle entry by itself.
		s.Tools.Resources, s.Tools.Prompts, s.IdleTimeout = false, false, 0
	}
	var block bytes.Buffer
	inPlace := func(_, credential string) config.Value { return config.Text(credential) }
	e.notes, err = from.WriteServerHCL(&block, s, inPlace)
	if err != nil {
		return e, err
	}
	if hasDeadCwd {
		e.notes = append(e.notes, fmt.Sprintf("the cwd of %q is left out, since Claude Code ignores it", s.Name))
	}
	written, err := config.Parse("entry.hcl", block.Bytes())
	if err != nil {
		return e, err
	}
	e.Server = written.Servers[0]
	e.statedPassEnv, e.hadWholeEnvironment = e.PassEnv, s.ScrubbedEnv && e.owner.givesWholeEnvironment
	e.URL = originalIfSame(s.URL, e.URL)
	for name, value := range e.Headers {
		e.Headers[name] = originalIfSame(s.Headers[name], value)
	}
	return e, nil
}

// withOwnersTimeLimits keeps Mooring's defaults from ending what the owner of the entry's file would have waited for.
func (e Entry) withOwnersTimeLimits(s config.Server) config.Server {
	if e.from.Agent == "" {
		s.ConnectTimeout = cmp.Or(s.ConnectTimeout, e.owner.startLimit)
		s.CallTimeout = cmp.Or(s.CallTimeout, untilTheAgentGivesUp)
	} else {
		s.ConnectTimeout = max(s.ConnectTimeout, e.owner.startLimit)
		s.CallTimeout = max(s.CallTimeout, untilTheAgentGivesUp)
	}
	if s.ConnectTimeout == new(config.Server).WithDefaults().ConnectTimeout {
		s.ConnectTimeout = 0
	}
	return s
}

// Source returns where the entry is from.
func (e Entry) Source() Source { return e.from }

// originalIfSame keeps what HCL cannot say of a value: which credentials its format filled into it.
func originalIfSame(original, written config.Value) config.Value {
	if original.String() == written.String() {
		return original
	}
	return written
}

// Credentials returns the literal credentials in configs, and every other text that a server is given in a variable
// or a header.
func Credentials(configs ...*config.Config) (found []string) {
	const shortest = 8 // Shorter text is a switch or a number, unless it is named like a credential.
	for _, cfg := range configs {
		for _, s := range cfg.Servers {
			s.Err = nil
			_, _ = cfg.WriteServerHCL(io.Discard, s, func(_, credential string) config.Value {
				found = append(found, credential)
				return config.Value{}
			})
			for _, values := range []map[string]config.Value{s.Env, s.Headers} {
				for _, v := range values {
					if text, _ := v.Literal(); len(text) >= shortest {
						found = append(found, text)
					}
				}
			}
		}
	}
	return found
}
