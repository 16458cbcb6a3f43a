package merge

import (
	"errors"
	"fmt"
	"os"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
)

// Admit returns a new entry as the layers above would have it, with its credentials in place. It fails if one of those
// layers refuses the entry, or if the project has a block of that name which waits for trust.
func (t *Target) Admit(e Entry) (config.Server, error) {
	switch {
	case e.runsFromFolder && !t.Layer.IsProject():
		const text = "server %q runs a program of %s by a relative path, which in another folder would be another " +
			"program; make that path absolute, or import without -c"
		return e.Server, fmt.Errorf(text, e.Name, e.from.Folder)
	case len(t.Config.Layers()) < 2 && !t.Layer.IsProject():
		return e.Server, nil
	case Waits(t.Config, e.Name):
		const text = "%s has a server %q that waits for trust; choose another name, or first run mooring trust"
		return e.Server, fmt.Errorf(text, t.file.Path, e.Name)
	}
	inPlace := func(_, credential string) config.Value { return config.Text(credential) }
	block, err := t.block(e.Server, inPlace)
	if err != nil {
		return e.Server, err
	}
	merged, err := t.Layer.preview(t.file.Path, edit.Append(t.content, block))
	if err != nil {
		return e.Server, err
	}
	s, isInConfig := serverNamed(merged, e.Name)
	if isInConfig && t.Layer.Defines(s) {
		if err := t.Index.Refusal(s); err != nil {
			return s, fmt.Errorf("server %q: %w", e.Name, err)
		}
		return s, nil
	}
	reason := fmt.Sprintf("a layer above leaves no room for the server %q", e.Name)
	for _, refusal := range merged.Layering.Refused {
		if refusal.Server == e.Name {
			reason = refusal.Message
		}
	}
	return e.Server, errors.New(reason)
}

// Refusal returns why the layers above a server's own do not let it run, or nil. It may ask the config's secret stores.
// A reference that cannot be filled in here counts as it is written.
func (x *Index) Refusal(s config.Server) error {
	if s.Err != nil || len(x.config.Layers()) < 2 {
		return s.Err
	}
	project, _ := os.Getwd() // Without a working folder, the reference counts as it is written.
	text := x.filler(s, project)
	if s.Command.IsZero() {
		return x.config.CheckAddress(s, config.Address{URL: text(s.URL)})
	}
	words := []string{text(s.Command)}
	for _, arg := range s.Args {
		words = append(words, text(arg))
	}
	return x.config.CheckAddress(s, config.Address{Command: words})
}

// filler returns a function that fills in a value of a server, or leaves it as it is written.
func (x *Index) filler(s config.Server, project string) func(config.Value) string {
	references := x.config.Resolver(nil)
	references.Secret, references.Layer, references.Project = x.secret, s.Layer, project
	return func(v config.Value) string {
		if resolved, err := v.Resolve(references); err == nil {
			return resolved
		}
		return v.String()
	}
}
