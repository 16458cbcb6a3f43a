package edit

import (
	"strings"
)

// This file is for JSON that has whole documents inside it, as ~/.claude.json has one for each folder.
// Each function takes content that parses.

// Parts returns the objects that are the members of a key at the top, by name.
func Parts(content []byte, key string) map[string][]byte {
	t, _ := textOf(content)
	parts := map[string][]byte{}
	for name, at := range partsOf(t, key) {
		parts[name] = []byte(t[at.start:at.end])
	}
	return parts
}

// WithParts returns content in which some of the [Parts] have been replaced.
func WithParts(content []byte, key string, parts map[string][]byte) []byte {
	t, mark := textOf(content)
	spans, end := partsOf(t, key), t.lineEnd()
	var splices []splice
	for name, part := range parts {
		if at := spans[name]; string(part) != string(t[at.start:at.end]) {
			splices = append(splices, splice{at, end.apply(string(part))})
		}
	}
	return []byte(mark + string(t.spliced(splices)))
}

func partsOf(t text, key string) map[string]span {
	spans := map[string]span{}
	if root := rootOf(t); root.find(key) >= 0 {
		for _, m := range nodeOf(root.members[root.find(key)].Value).members {
			if t[m.Value.StartOffset] == '{' {
				spans[nameOf(m)] = span{m.Value.StartOffset, m.Value.EndOffset}
			}
		}
	}
	return spans
}

// WithoutKey returns JSON less a member at its top, and with each line still in its place.
func WithoutKey(content []byte, key string) []byte {
	t, _ := textOf(content)
	root := rootOf(t)
	i := root.find(key)
	if i < 0 {
		return content
	}
	v := root.members[i].Value
	lines := strings.Repeat("\n", strings.Count(string(t[v.StartOffset:v.EndOffset]), "\n"))
	return []byte(t[:v.StartOffset] + "{" + text(lines) + "}" + t[v.EndOffset:])
}

// WithNewPart returns content in which a key at the top has a further member, an empty object.
func WithNewPart(content []byte, key, name string) ([]byte, error) {
	d, err := Open(JSON{}, content, key)
	if err != nil {
		return nil, err
	}
	err = d.AddAll([]Entry{{Name: name, Source: d.Format(name, nil)}})
	return d.Bytes(), err
}
