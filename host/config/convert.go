package config

import (
	"fmt"
	"io"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/config/internal/paths"
	"github.com/mooring/mooring/host/config/internal/ref"
	"github.com/mooring/mooring/host/config/internal/tree"
)

// WriteHCL writes c in the native format, with the same meaning wherever the result
// is saved. A literal credential becomes a reference, and one of the notes names
// the variable to set. If an entry is bad or HCL cannot say it, WriteHCL writes
// nothing and returns [Problems].
func (c *Config) WriteHCL(w io.Writer) (notes []string, err error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	if len(c.Servers) > decode.MaxServers {
		return nil, fileProblem(c.Path, "a file cannot have more than the limit of %d servers", decode.MaxServers)
	}
	x := &converter{config: c, vault: newVault(c.Variables())}
	x.at = Pos{File: c.Path}
	c.keys().write(x)
	return x.writeTo(w)
}

// WriteServerHCL is [Config.WriteHCL] for one block, whose relative paths start at c.Dir. store is given
// each literal credential, with a name for it in the form of a variable's, and returns what takes its place.
// If c.Dir is ".", relative paths stay as they are.
func (c *Config) WriteServerHCL(
	w io.Writer, s Server, store func(name, credential string) Value,
) (notes []string, err error) {
	x := &converter{config: c, vault: &vault{store: store}}
	x.serverBlock(s)
	return x.writeTo(w)
}

func (x *converter) writeTo(w io.Writer) (notes []string, err error) {
	if len(x.problems) > 0 {
		return nil, x.problems
	}
	text := x.out.Bytes()
	if len(text) <= tree.MaxHCLBytes {
		text = hclwrite.Format(text)
	}
	// What is too large or too deep for HCL shows on parsing it. Parse would put every format's reader
	// into each program that has a Config, since the linker keeps all its exported methods.
	if _, faults := tree.HCL(text); len(faults) > 0 {
		problems := syntaxProblems("converted.hcl", text, faults)
		return nil, fmt.Errorf("this config cannot be written as HCL: %w", problems)
	}
	_, err = w.Write(text)
	return x.vault.notes, err
}

// A converter writes one config as HCL. The table of keys says what it writes.
type converter struct {
	hclWriter
	config *Config
	vault  *vault
}

func (x *converter) serverBlock(s Server) {
	if s.Err != nil && !x.describes {
		x.problems = append(x.problems, s.problems()...)
		return
	}
	outside := x.at
	x.at, x.server, x.vault.owner = s.Pos, s.Name, s.Name
	defer func() { x.at, x.server = outside, "" }()

	switch {
	case x.describes:
	case s.Command.IsZero():
		s.keys().clear(func(k key) bool { return k.needs == aCommand })
	case s.Cwd.IsZero() && !s.Scope.HasProject():
		s.Cwd = Text(".") // The default is the folder of the file, and the new file may be saved elsewhere.
	}
	x.block("server "+x.label(s.Name), func() { s.keys().write(x) })
}

// use writes the block of a plugin. u may be nil.
func (x *converter) use(kind string, u *Use) {
	if u != nil {
		x.block(kind+" "+x.label(u.Plugin), func() { x.settings(u) })
	}
}

func (x *converter) settings(u *Use) {
	for _, key := range sortedKeys(u.Settings) {
		x.set(key, x.setting(key, u.Settings[key]))
	}
}

func (x *converter) setting(key string, s Setting) string {
	switch {
	case s.Value != nil:
		return x.reference(x.vault.named(key, *s.Value))
	case s.List != nil:
		return listText(each(s.List, func(item Setting) string { return x.setting(key, item) }))
	case s.Map != nil:
		return x.object(sortedKeys(s.Map), func(key string) string { return x.setting(key, s.Map[key]) })
	case s.JSON == nil:
		return "null"
	}
	return string(s.JSON)
}

// reference quotes v, with the files that it refers to made absolute.
func (x *converter) reference(v Value) string {
	return x.template(each(v.parts, func(p ref.Part) ref.Part {
		if p.Kind == ref.File {
			p.Text = x.path(p.Text)
		}
		return p
	}))
}

// path makes a path independent of where the config is.
func (x *converter) path(path string) string {
	if x.config.Dir == "." {
		return path
	}
	return paths.Anchor(x.config.Dir, path)
}

// projectPath quotes a path that may start at the project.
func (x *converter) projectPath(path string) string {
	if rest, ok := strings.CutPrefix(path, ref.ProjectFolder); ok {
		return x.reference(valueOf(ref.Part{Kind: ref.Project}, ref.Part{Text: rest}))
	}
	return x.quote(x.path(path))
}

// pathValue is path for a path with references.
func (x *converter) pathValue(v Value) Value {
	if x.config.Dir == "." {
		return v
	}
	return Value{parts: paths.AnchorValue(x.config.Dir, v.parts)}
}

// each maps a slice.
func each[T, U any](list []T, f func(T) U) []U {
	mapped := make([]U, len(list))
	for i, item := range list {
		mapped[i] = f(item)
	}
	return mapped
}
