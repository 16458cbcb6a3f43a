package edit

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/text/lazyregexp"
)

// YAML is edited where its entries are in block style.
type YAML struct{}

func (YAML) parse(t text) (parsed object, _ error) {
	if err := yaml.Unmarshal([]byte(t), &parsed); err != nil {
		line := 1
		_, _ = fmt.Sscanf(regexp.MustCompile(`line \d+`).FindString(err.Error()), "line %d", &line)
		return nil, syntaxError("YAML", line)
	}
	return parsed, nil
}

// locate returns the start of the line of a key at the top, and its value, which is nil if there is none.
func locate(t text, key string) (start int, value *yaml.Node) {
	var document yaml.Node
	if yaml.Unmarshal([]byte(t), &document) != nil || len(document.Content) == 0 {
		return 0, nil
	}
	for pair := range slices.Chunk(document.Content[0].Content, 2) {
		if len(pair) == 2 && pair[0].Value == key {
			for range pair[0].Line - 1 {
				start = t.nextLine(start)
			}
			return start, pair[1]
		}
	}
	return 0, nil
}

func (YAML) format(_ text, _, name string, fields []Field) string {
	var source strings.Builder
	source.WriteString(yamlKey(name) + ":\n")
	for _, f := range fields {
		source.WriteString("  " + yamlField(f))
	}
	return source.String()
}

func yamlField(f Field) string { return yamlKey(f.Key) + ": " + f.Value + "\n" }

// plainYAMLKey and notText together match the keys that every version of YAML reads as text without quotes.
var (
	plainYAMLKey = lazyregexp.New(`^[A-Za-z_][\w-]*$`)
	notText      = lazyregexp.New(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
)

func yamlKey(key string) string {
	if plainYAMLKey().MatchString(key) && !notText().MatchString(key) {
		return key
	}
	return string(rawjson.Quote(key))
}

func (YAML) add(t text, key string, sources []string) text {
	source := strings.Join(sources, "")
	start, entries := locate(t, key)
	if entries == nil {
		return t.appendBlock(key + ":\n" + reindent(source, "", "  "))
	}
	next, indentation := t.nextLine(start), "  "
	line := t[start:next]
	if len(entries.Content) > 0 {
		indentation = strings.Repeat(" ", entries.Content[0].Column-1)
	} else {
		line = text(regexp.MustCompile(`: +(\{ *\}|null|~)`).ReplaceAllString(string(line), ":"))
	}
	if source = reindent(source, "", indentation); !line.endsLine() {
		source = "\n" + strings.TrimSuffix(source, "\n")
	}
	return t[:start] + line + t.lines(source) + t[next:]
}

// linesOf returns the lines of the named members of a key, by name. A member that a merge key has brought has none.
func linesOf(t text, key string, names []string) map[string]span {
	lines, wanted := map[string]span{}, setOf(names)
	_, members := locate(t, key)
	if members == nil || members.Kind != yaml.MappingNode {
		return lines
	}
	line, start := 1, 0
	for pair := range slices.Chunk(members.Content, 2) {
		for ; line < pair[0].Line; line++ {
			start = t.nextLine(start)
		}
		if name := pair[0].Value; wanted[name] {
			lines[name] = span{start, endOfEntry(t, start)}
		}
	}
	return lines
}

func (YAML) replace(t text, key string, entries []Entry) text {
	sources, end := sourcesByName(entries), t.lineEnd()
	var splices []splice
	for name, lines := range linesOf(t, key, slices.Collect(maps.Keys(sources))) {
		splices = append(splices, splice{lines, end.apply(reindent(sources[name], "", t.indentation(lines.start)))})
	}
	return t.spliced(splices).endingLike(t)
}

func (s YAML) amend(_ string, entry Entry, dropped []string, fields []Field) string {
	t := text(entry.Source)
	var added []string
	for _, f := range fields {
		added = append(added, yamlField(f))
	}
	old := linesOf(t, entry.Name, dropped)
	if added != nil {
		// The fields go directly below the name, and so move each old line down by the same amount.
		longer := s.add(t, entry.Name, added)
		for key, lines := range old {
			old[key] = span{lines.start + len(longer) - len(t), lines.end + len(longer) - len(t)}
		}
		t = longer
	}
	return string(t.without(slices.Collect(maps.Values(old))))
}

func (YAML) cut(t text, key string, names []string) (_ text, sources map[string]string) {
	sources = map[string]string{}
	var spans []span
	for name, lines := range linesOf(t, key, names) {
		spans = append(spans, lines)
		sources[name] = reindent(string(t[lines.start:lines.end]), t.indentation(lines.start), "")
	}
	t = t.withoutLines(spans...)
	if start, entries := locate(t, key); entries != nil && entries.Tag == "!!null" {
		t = t.insert(start+strings.Index(string(t[start:]), ":")+1, " {}")
	}
	return t, sources
}

// endOfEntry returns the end of the lines that belong to the key at start. The items of its list need no indentation.
func endOfEntry(t text, start int) int {
	depth, end := len(t.indentation(start)), t.nextLine(start)
	belongs := func(line int) bool {
		own := len(t.indentation(line))
		isItem := own == depth && strings.HasPrefix(string(t[line+own:]), "- ")
		return own > depth || isItem || t.beforeComments(line, t.nextLine(line)) == line
	}
	for end < len(t) && belongs(end) {
		end = t.nextLine(end)
	}
	return t.beforeComments(start, end)
}

func (YAML) cutKey(t text, key string) text {
	start, _ := locate(t, key)
	return t.cutBlock(start, t.nextLine(start))
}
