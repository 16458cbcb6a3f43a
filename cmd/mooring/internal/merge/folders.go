package merge

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/mooring/mooring/host/config"
)

// FolderSources returns the entries that Claude Code's file has for single folders, in the order of the folders' paths.
func FolderSources(agent, path string, content []byte) (sources []Source, _ error) {
	if !bytes.Contains(content, []byte(`"projects"`)) {
		return nil, nil
	}
	content = slices.Concat(bytes.TrimPrefix(content, []byte("\ufeff")), []byte("\n"))
	root, err := hujson.Parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: it is not valid JSON", path)
	}
	for _, project := range membersOf(root.Find("/projects")) {
		servers := project.Value.Find("/mcpServers")
		if len(membersOf(servers)) == 0 {
			continue
		}
		// The entries are read as if they were the file's only ones. They keep their lines, for the sake of errors.
		above := strings.Repeat("\n", bytes.Count(content[:servers.StartOffset], []byte("\n")))
		part := fmt.Appendf(nil, `{"mcpServers":%s%s}`, above, content[servers.StartOffset:servers.EndOffset])
		cfg, err := config.Parse(path, part)
		if err != nil {
			return nil, err
		}
		disabled := textsOf(project.Value.Find("/disabledMcpServers"))
		for i := range cfg.Servers {
			s := &cfg.Servers[i]
			s.Disabled = s.Disabled || slices.Contains(disabled, s.Name)
		}
		folder, _ := project.Name.Value.(hujson.Literal)
		sources = append(sources, Source{Config: cfg, Agent: agent, Folder: folder.String()})
	}
	slices.SortStableFunc(sources, func(a, b Source) int { return strings.Compare(a.Folder, b.Folder) })
	return sources, nil
}

// membersOf is empty for anything but an object.
func membersOf(v *hujson.Value) []hujson.ObjectMember {
	if v == nil {
		return nil
	} else if object, isObject := v.Value.(*hujson.Object); isObject {
		return object.Members
	}
	return nil
}

// textsOf is empty for anything but a list of texts.
func textsOf(v *hujson.Value) (texts []string) {
	if v != nil {
		list := v.Clone()
		list.Standardize()
		_ = json.Unmarshal(list.Pack(), &texts)
	}
	return texts
}
