package edit

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// TOML has a table for each entry.
type TOML struct{}

func (TOML) parse(t text) (parsed object, _ error) {
	err := toml.Unmarshal([]byte(t), &parsed)
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		return nil, syntaxError("TOML", line)
	} else if err != nil {
		return nil, errors.New("it is not valid TOML: a key is defined twice")
	}
	return parsed, nil
}

func (TOML) format(_ text, key, name string, fields []Field) string {
	return tomlHeader(key, name) + tomlFields(fields)
}

func (TOML) add(t text, _ string, sources []string) text {
	return t.appendBlock(strings.Join(sources, "\n"))
}

// A statement is a header, or a key with its value.
type statement struct {
	// start is that of its first line.
	start    int
	path     []string
	isHeader bool
}

func statements(t text) (all []statement) {
	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(t)); parser.NextExpression(); {
		e := parser.Expression()
		s := statement{isHeader: e.Kind != unstable.KeyValue}
		if !s.isHeader {
			s.path = slices.Clone(table)
		}
		for key := e.Key(); key.Next(); {
			s.path, s.start = append(s.path, string(key.Node().Data)), t.lineStart(int(key.Node().Raw.Offset))
		}
		if all = append(all, s); s.isHeader {
			table = s.path
		}
	}
	return all
}

// entry returns the name of the entry below key that the statement belongs to, if there is one.
func (s statement) entry(key string) (name string, belongs bool) {
	if len(s.path) < 2 || s.path[0] != key {
		return "", false
	}
	return s.path[1], true
}

// A run is the lines of statements that follow one another, and belong to one entry.
type run struct {
	name      string
	lines     span
	hasHeader bool
}

// runsOf returns those of the named entries, in the order of the text.
func runsOf(t text, key string, names []string) (runs []run) {
	all, wanted := statements(t), setOf(names)
	for next := 0; next < len(all); {
		first := all[next]
		name, belongs := first.entry(key)
		for next++; belongs && next < len(all); next++ {
			if other, ok := all[next].entry(key); !ok || other != name {
				break
			}
		}
		if belongs && wanted[name] {
			runs = append(runs, run{name, span{first.start, endBefore(t, first, all[next:])}, first.isHeader})
		}
	}
	return runs
}

// endBefore returns the end of the lines from first on, less the comments that belong to the following statements.
func endBefore(t text, first statement, following []statement) int {
	if len(following) == 0 {
		return t.beforeComments(first.start, len(t))
	}
	return t.beforeComments(first.start, following[0].start)
}

func (s TOML) cut(t text, key string, names []string) (_ text, sources map[string]string) {
	blocks, lacksHeader := map[string][]string{}, map[string]bool{}
	var spans []span
	for _, r := range runsOf(t, key, names) {
		spans = append(spans, t.block(r.lines.start, r.lines.end))
		blocks[r.name] = append(blocks[r.name], reindent(string(t[r.lines.start:r.lines.end]), "", ""))
		lacksHeader[r.name] = lacksHeader[r.name] || !r.hasHeader
	}
	parsed, _ := s.parse(t)
	entries, _ := parsed[key].(object)
	sources = map[string]string{}
	for name, own := range blocks {
		sources[name] = strings.Join(own, "\n")
		if lacksHeader[name] { // Dotted keys and inline tables would mean something else at the end of the file.
			sources[name] = tomlHeader(key, name) + comments(strings.Join(own, "")) +
				tomlFields(valuesOf(entries[name]).Fields())
		}
	}
	return t.withoutLines(spans...), sources
}

// replace puts an entry at its first header. One without a header moves to the end, where it can have one.
func (s TOML) replace(t text, key string, entries []Entry) text {
	sources, end := sourcesByName(entries), t.lineEnd()
	var splices []splice
	for _, r := range runsOf(t, key, slices.Collect(maps.Keys(sources))) {
		if source, isDue := sources[r.name]; isDue && r.hasHeader {
			splices = append(splices, splice{r.lines, end.apply(source)})
			delete(sources, r.name)
		} else {
			splices = append(splices, splice{span: t.block(r.lines.start, r.lines.end)})
		}
	}
	var moved []string
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		moved = append(moved, sources[name])
	}
	if t = t.spliced(splices).endingLike(t); moved != nil {
		return s.add(t, key, moved)
	}
	return t
}

// amend puts the fields where the last dropped key was, so that the comments above that key stay inside the entry.
// A dropped table goes with its comments.
func (TOML) amend(key string, entry Entry, dropped []string, fields []Field) string {
	t := text(entry.Source)
	all, added := statements(t), t.lines(tomlFields(fields))
	insertion := splice{with: t.lines(tomlHeader(key, entry.Name)) + added}
	var splices []splice
	previousEnd, inSubtable := 0, false
	for i, s := range all {
		end := endBefore(t, s, all[i+1:])
		if s.isHeader {
			inSubtable = len(s.path) > 2
		}
		switch {
		case len(s.path) <= 2:
			insertion = splice{span{end, end}, added}
		case !slices.Contains(dropped, s.path[2]):
		case inSubtable:
			splices = append(splices, splice{span: span{previousEnd, end}})
		default:
			splices, insertion = append(splices, splice{span: span{s.start, end}}), splice{span{end, end}, added}
		}
		previousEnd = end
	}
	return string(t.spliced(append([]splice{insertion}, splices...)))
}

// comments returns those beside and between statements, a line each.
func comments(source string) string {
	var lines strings.Builder
	parser := unstable.Parser{KeepComments: true}
	for parser.Reset([]byte(source)); parser.NextExpression(); {
		for node := parser.Expression(); node != nil; node = node.Next() {
			if node.Kind == unstable.Comment {
				lines.WriteString(strings.TrimSpace(string(node.Data)) + "\n")
			}
		}
	}
	return lines.String()
}

// cutKey has nothing to do, since add writes no header for the key alone.
func (TOML) cutKey(t text, _ string) text { return t }
