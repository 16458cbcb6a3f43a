package tooldef

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/text/suggest"
)

// Options say which API the definitions are for.
type Options struct {
	Format Format
	// MaxTools is how many may be defined, in the order given. It defaults to [Format.MaxTools].
	MaxTools int
}

// A Set is some tools in one API's form. It does not change, and may be used concurrently.
type Set struct {
	// Definitions are elements of the request's tools, or for Gemini of a tool's functionDeclarations.
	Definitions []json.RawMessage
	// LeftOut has a note for each tool that has no definition.
	LeftOut []Note
	// Notes say where a definition says less than its tool's schema, or says it in another way.
	Notes []Note

	// tools is keyed by the names in the definitions.
	tools map[string]*definition
}

// A Note is about one tool. It may quote its server's text.
type Note struct {
	Tool string
	// Argument is a path such as edits[].path, or empty for the tool as a whole.
	Argument string
	Reason   string
}

func (n Note) String() string {
	if n.Argument == "" {
		return n.Tool + ": " + n.Reason
	}
	return n.Tool + ", argument " + n.Argument + ": " + n.Reason
}

// Convert defines tools, such as those of [host.Toolset.List]. It fails only for bad options.
// Its time and memory follow the size of the schemas, whatever their references do.
func Convert(tools []host.Tool, opts Options) (*Set, error) {
	api, known := opts.Format.api()
	if !known {
		return nil, suggest.Unknown("format", string(opts.Format), formatNames())
	} else if opts.MaxTools < 0 {
		return nil, errors.New("MaxTools cannot be negative")
	}
	limit := cmp.Or(opts.MaxTools, api.maxTools, len(tools))
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	set, seen := &Set{Definitions: []json.RawMessage{}, tools: map[string]*definition{}}, map[string]bool{}
	for i, name := range api.toolNames.apply(names) {
		var err error
		switch tool := tools[i]; {
		case seen[tool.Name]:
			err = errors.New("an earlier tool has its name")
		case len(set.Definitions) == limit:
			err = fmt.Errorf("a request takes no more than %d tools", limit)
		default:
			err = set.add(api, name, tool)
		}
		if err != nil {
			set.LeftOut = append(set.LeftOut, Note{Tool: tools[i].Name, Reason: err.Error()})
		}
		seen[tools[i].Name] = true
	}
	return set, nil
}

func (s *Set) add(api api, name string, tool host.Tool) error {
	d, err := define(tool, api.dialect)
	if err != nil {
		return err
	}
	if name != tool.Name {
		s.Notes = append(s.Notes, Note{Tool: tool.Name, Reason: "the model knows it as " + name})
	}
	function := rawjson.Object{
		{Key: "name", Value: rawjson.Quote(name)},
		{Key: "description", Value: rawjson.Quote(tool.Description)},
	}
	s.Definitions = append(s.Definitions, api.wrap(function, d.parameters).Bytes())
	s.Notes, s.tools[name] = append(s.Notes, d.notes...), d
	return nil
}

// Restore takes the name and the arguments of a model's call, and returns those for
// [host.Toolset.Call]. What it does not recognise it leaves as it is, for the host or the
// server to refuse. An error matches [host.ErrArguments], and is fit to give to the model.
func (s *Set) Restore(name string, arguments json.RawMessage) (tool string, restored json.RawMessage, err error) {
	d := s.tools[name]
	if d == nil {
		return name, arguments, nil
	}
	if restored, err = d.restore(arguments); err != nil {
		return d.tool, nil, fmt.Errorf("%w for %s: %w", host.ErrArguments, name, err)
	}
	return d.tool, restored, nil
}
