package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/config/internal/tree"
)

// A part is what a file says under one key at its top level, or in one block of a kind that it may
// repeat. Layers are merged, and a project is trusted, part by part. A part is never changed.
type part struct {
	// key names its row in the table. name adds a block's labels, as in: server "db".
	key, name string
	pos       Pos
	// content has the part, and nothing else.
	content *Config
	origins origins
	// source is the part as it is written, without its layout and comments.
	source string
	// problems fail the config.
	problems Problems
}

func (p part) row() key { return p.content.keys().named(p.key) }

// origins has where each key is set, by its path. A path is the names of the blocks around
// the key and then its own, with / between them, as in: server "db"/tools/exclude.
type origins map[string][]Pos

// sets reports whether the key at a path is written, even if with its default.
func (o origins) sets(path string) bool { return o[path] != nil }

// isBelow reports whether a key is the one at a path, with any labels, or is inside it.
func isBelow(key, path string) bool {
	rest, starts := strings.CutPrefix(key, path)
	return starts && (path == "" || rest == "" || rest[0] == '/' || rest[0] == ' ')
}

// readParts leaves only warnings in the report.
func readParts(report *decode.Report, root *tree.Node) (parts []part) {
	for _, fields := range groupFields(root.Fields) {
		p := part{key: rowOf(fields[0].Key), name: headerOf(fields[0]), content: new(Config), origins: origins{}}
		p.pos = Pos(report.Pos(fields[0].At))
		node := &tree.Node{At: root.At, Kind: tree.Map, Fields: fields}
		p.content.keys().readBlock(report.Root(node).Section())
		p.source = p.origins.note(report, "", node)
		p.problems, report.Errors = append(problemsOf(report.Errors), p.content.entryProblems()...), nil
		if isNull := len(p.origins) == 0; !isNull || p.problems != nil {
			parts = append(parts, p)
		}
	}
	return parts
}

// groupFields returns the fields of each part. The keys that are in no row are one part, which is refused.
func groupFields(fields []tree.Field) (groups [][]tree.Field) {
	keys, groupOf := new(Config).keys(), map[string]int{}
	for _, f := range fields {
		row := keys.named(rowOf(f.Key))
		if i, isKnown := groupOf[row.name]; isKnown && !row.repeats {
			groups[i] = append(groups[i], f)
			continue
		}
		groupOf[row.name] = len(groups)
		groups = append(groups, []tree.Field{f})
	}
	return groups
}

// rowOf returns the name of a top-level key's row. The keys of the database have one row together.
func rowOf(name string) string {
	if new(Database).keys().named(name).name != "" {
		return "store"
	}
	return name
}

func headerOf(f tree.Field) string {
	return strings.Join(append([]string{f.Key}, each(f.Labels, strconv.Quote)...), " ")
}

// note adds the keys of a section, and returns the section's source.
func (o origins) note(report *decode.Report, prefix string, section *tree.Node) string {
	var source strings.Builder
	for _, f := range section.Fields {
		path := prefix + headerOf(f)
		if f.Value.Kind != tree.Null {
			o[path] = append(o[path], Pos(report.Pos(f.At)))
		}
		if prefix != "" && len(f.Labels) > 0 { // The table knows auth "oauth" as auth.
			o[prefix+f.Key] = o[path]
		}
		fmt.Fprintf(&source, "%q %q {%s}", headerOf(f), f.Value.Source, o.note(report, path+"/", f.Value))
	}
	return source.String()
}

// partsOfForeign splits the config of another program's file. err is that of reading it.
func partsOfForeign(c *Config, err error) (parts []part) {
	whole := part{key: "include", content: new(Config)}
	whole.problems, _ = errors.AsType[Problems](err)
	parts = []part{whole}
	for _, s := range c.Servers {
		name := fmt.Sprintf("server %q", s.Name)
		content := &Config{Servers: []Server{s}}
		from := origins{name: {s.Pos}}
		parts = append(parts, part{key: "server", name: name, pos: s.Pos, content: content, origins: from})
	}
	for _, k := range slices.DeleteFunc(c.keys(), func(k key) bool { return k.name == "server" || !k.field.isSet() }) {
		p := part{key: k.name, name: k.name, pos: Pos{File: c.Path}, content: new(Config)}
		p.row().field.take(k.field)
		parts = append(parts, p)
	}
	return parts
}
