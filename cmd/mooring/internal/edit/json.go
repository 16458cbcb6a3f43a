package edit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// JSON may have comments and trailing commas.
type JSON struct{}

func (JSON) parse(t text) (parsed object, _ error) {
	if hasNoValue(t) {
		return nil, nil
	}
	standard, err := hujson.Standardize([]byte(t + "\n"))
	if err != nil {
		var line int
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &line)
		return nil, syntaxError("JSON", line)
	}
	decoder := json.NewDecoder(bytes.NewReader(standard))
	decoder.UseNumber()
	if decoder.Decode(&parsed) != nil || parsed == nil {
		return nil, errors.New("it is not a JSON object")
	}
	return parsed, nil
}

// hasNoValue is true of a text that is empty, or all comments.
func hasNoValue(t text) bool {
	_, err := hujson.Parse([]byte("0 " + t + "\n"))
	return err == nil
}

// A node is an object in a text that parses.
type node struct {
	// start is the offset of its brace.
	start   int
	members []hujson.ObjectMember
}

func nodeOf(v hujson.Value) (n node) {
	if o, ok := v.Value.(*hujson.Object); ok {
		n.members = o.Members
	}
	n.start = v.StartOffset
	return n
}

func rootOf(t text) node {
	v, _ := hujson.Parse([]byte(t + "\n"))
	return nodeOf(v)
}

func nameOf(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

// find returns the index of the member that counts, which is the last, or -1.
func (n node) find(name string) int {
	for i, m := range slices.Backward(n.members) {
		if nameOf(m) == name {
			return i
		}
	}
	return -1
}

// step returns one level of the text's indentation, which is that of the first line to start with a key.
func step(t text) string {
	for line := range strings.Lines(string(t)) {
		if rest := strings.TrimLeft(line, " \t"); rest != line && strings.HasPrefix(rest, `"`) {
			return line[:len(line)-len(rest)]
		}
	}
	return "  "
}

func (JSON) format(t text, _, name string, fields []Field) string {
	lines, indentation := make([]string, len(fields)), step(t)
	for i, f := range fields {
		lines[i] = fmt.Sprintf("%s%s: %s", indentation, rawjson.Quote(f.Key), f.Value)
	}
	return fmt.Sprintf("%s: {\n%s\n}\n", rawjson.Quote(name), strings.Join(lines, ",\n"))
}

func (JSON) add(t text, key string, sources []string) text {
	if hasNoValue(t) {
		t = t.appendBlock("{}\n")
	}
	if root := rootOf(t); root.find(key) < 0 {
		t = prepend(t, root, fmt.Sprintf("%s: {}", rawjson.Quote(key)))
	}
	root := rootOf(t)
	entries := root.members[root.find(key)].Value
	if t[entries.StartOffset] != '{' { // It is null.
		t = t[:entries.StartOffset] + "{}" + t[entries.EndOffset:]
	}
	members := make([]string, len(sources))
	for i, source := range sources {
		members[i] = strings.TrimRight(source, "\r\n")
	}
	return prepend(t, nodeOf(entries), strings.Join(members, ",\n"))
}

// prepend makes a member the first, so that no other line needs a comma.
func prepend(t text, n node, member string) text {
	inside, outer, comma := n.start+1, t.indentation(n.start), ","
	indentation := outer + step(t)
	if n.members == nil {
		comma = ""
	} else if first := n.members[0].Name.StartOffset; t.lineStart(first) > n.start {
		indentation = t.indentation(first)
	}
	member = strings.TrimSuffix(reindent(member, "", indentation), "\n") + comma
	switch rest := strings.TrimSpace(string(t[inside:t.nextLine(inside)])); {
	case rest == "" || strings.HasPrefix(rest, "//"):
		return t.insert(t.nextLine(inside), member+"\n")
	case n.members == nil:
		return t.insert(inside, "\n"+member+"\n"+outer)
	}
	return t.insert(inside, strings.TrimLeft(member, " \t"))
}

func (JSON) cut(t text, key string, names []string) (text, map[string]string) {
	root := rootOf(t)
	return cutMembers(t, nodeOf(root.members[root.find(key)].Value), names)
}

func (JSON) replace(t text, key string, entries []Entry) text {
	root, sources, end := rootOf(t), sourcesByName(entries), t.lineEnd()
	var splices []splice
	for _, m := range nodeOf(root.members[root.find(key)].Value).members {
		if source, isWanted := sources[nameOf(m)]; isWanted {
			start := m.Name.StartOffset
			source = strings.TrimSpace(reindent(source, "", t.indentation(start)))
			splices = append(splices, splice{span{start, m.Value.EndOffset}, end.apply(source)})
		}
	}
	return t.spliced(splices)
}

// amend adds before it cuts, so that the new members are laid out like the old.
func (JSON) amend(_ string, entry Entry, dropped []string, fields []Field) string {
	t := text("{" + strings.TrimSpace(entry.Source) + "}")
	body := func() node { return nodeOf(rootOf(t).members[0].Value) }
	old := body()
	dropped = slices.DeleteFunc(slices.Clone(dropped), func(key string) bool { return old.find(key) < 0 })
	for _, f := range slices.Backward(fields) {
		t = prepend(t, body(), fmt.Sprintf("%s: %s", rawjson.Quote(f.Key), f.Value))
	}
	t, _ = cutMembers(t, body(), dropped)
	return string(t[1:len(t)-1]) + "\n"
}

func (JSON) cutKey(t text, key string) text {
	t, _ = cutMembers(t, rootOf(t), []string{key})
	return t
}

// cutMembers takes the last member of each name, which is the one that counts.
func cutMembers(t text, n node, names []string) (_ text, sources map[string]string) {
	wanted, sources := setOf(names), map[string]string{}
	var spans []span
	// A member that becomes the last loses its comma, unless the object had a trailing one.
	dropsComma := false
	for _, m := range slices.Backward(n.members) {
		name, start, end := nameOf(m), m.Name.StartOffset, m.Value.EndOffset
		comma := end + len(m.Value.AfterExtra)
		hasComma := t[comma] == ','
		if hasComma && (wanted[name] || dropsComma) {
			spans = append(spans, span{comma, comma + 1})
		}
		if !wanted[name] {
			dropsComma = false
			continue
		}
		delete(wanted, name)
		dropsComma = dropsComma || !hasComma
		sources[name] = reindent(string(t[start:end]), t.indentation(start), "")
		after := strings.TrimPrefix(strings.TrimSpace(string(t[end:t.nextLine(end)])), ",")
		if t[t.lineStart(start):start].isBlank() && after == "" {
			start, end = t.lineStart(start), t.nextLine(end)
		}
		spans = append(spans, span{start, end})
	}
	t = t.without(spans)
	if rest := strings.TrimLeft(string(t[n.start+1:]), " \t\r\n"); strings.HasPrefix(rest, "}") {
		t = t[:n.start+1] + text(rest)
	}
	return t, sources
}
