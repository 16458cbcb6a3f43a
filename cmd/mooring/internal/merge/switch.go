package merge

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/suggest"
)

// A Switch turns a server on or off.
type Switch struct {
	Server string
	On     bool
	// Agent is empty if the switch is for all.
	Agent string
}

// Switch edits the server's block in this layer. For a server of a layer above, it writes or removes a block that
// adjusts the entry. It returns the config as it was, with only what is trusted.
func (l Layer) Switch(e *edit.Editor, to Switch) (change edit.Change, was *config.Config, err error) {
	if was, err = l.read(); err != nil {
		return change, nil, err
	}
	s, isInConfig := serverNamed(was, to.Server)
	if !isInConfig {
		return change, was, unknownServer(was, to.Server)
	}
	file, hasBlock, err := l.fileOfBlock(was, s.Name)
	if err != nil {
		return change, was, err
	}
	content, key := l.contentOf(file), to.keyFor(blockIn(file, s.Name))
	switch {
	case key.Key == "":
	case hasBlock || l.Defines(s):
		if content, change, err = edit.SetAttribute(content, "server", s.Name, key); err != nil {
			return change, was, fmt.Errorf("%s: %w", file.Path, err)
		}
		content = withoutEmptyBlock(content, s.Name)
	default:
		block := fmt.Sprintf("server %q {\n  %s = %s\n}\n", s.Name, key.Key, key.Value)
		content, change.Added = edit.Append(content, block), []string{block}
	}
	if change.Path = file.Path; change.IsZero() && !to.On {
		return change, was, nil
	}
	after, err := l.preview(file.Path, content)
	if err != nil {
		return change, was, fmt.Errorf("nothing was changed, since the config would no longer be valid:\n%w", err)
	} else if err := to.checkOn(after, blockIn(file, s.Name)); err != nil || change.IsZero() {
		return change, was, err
	}
	change.Backup, err = e.Write(file, content)
	return change, was, err
}

func unknownServer(cfg *config.Config, name string) error {
	if Waits(cfg, name) {
		return fmt.Errorf("%q waits for your trust; first run: mooring trust", name)
	}
	var names []string
	for _, s := range cfg.Servers {
		names = append(names, s.Name)
	}
	return suggest.Unknown("server", name, names)
}

// ErrOffForAll means that a server cannot be enabled for one agent, since its own block disables it for all.
var ErrOffForAll = errors.New("it is disabled for all")

// checkOn fails if a server that is to be on would still be off. own is its block before the edit.
func (to Switch) checkOn(after *config.Config, own config.Server) error {
	s, _ := serverNamed(after, to.Server)
	switch {
	case !to.On:
	case to.Agent != "" && own.Disabled:
		return ErrOffForAll
	case s.Disabled || slices.Contains(s.DisabledFor, to.Agent):
		return fmt.Errorf("a layer above disables %q, and this one cannot enable it; see: mooring config", s.Name)
	}
	return nil
}

// keyFor returns the key of the server's block that has to change, if any. An empty value takes the key away.
func (to Switch) keyFor(s config.Server) edit.Field {
	off := slices.DeleteFunc(slices.Clone(s.DisabledFor), func(agent string) bool { return agent == to.Agent })
	switch isForAll := to.Agent == ""; {
	case isForAll && to.On && s.Disabled:
		return edit.Field{Key: "enabled"} // The agents that it was off for before stay so.
	case isForAll && to.On:
		off = nil
	case isForAll && s.Disabled:
		return edit.Field{}
	case isForAll:
		return edit.Field{Key: "enabled", Value: "false"}
	case !to.On:
		off = append(off, to.Agent)
	}
	if len(off) == len(s.DisabledFor) {
		return edit.Field{}
	} else if len(off) == 0 {
		return edit.Field{Key: "disabled_for"}
	}
	names, _ := json.Marshal(off) // It is a list of text.
	return edit.Field{Key: "disabled_for", Value: strings.ReplaceAll(string(names), `","`, `", "`)}
}

// withoutEmptyBlock removes a block that no longer adjusts anything.
func withoutEmptyBlock(content []byte, server string) []byte {
	rest, source, _ := edit.CutBlock(content, "server", server) // The content has just been parsed.
	_, body, _ := strings.Cut(source, "{")
	if strings.TrimSpace(body) == "}" {
		return rest
	}
	return content
}
