package approvalweb

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"
)

const (
	// A list or an object past either limit is shown as JSON.
	maxDepth, maxValues = 32, 5000
	// An argument of more rows than maxRows is folded. A row is taken to have rowLength characters.
	maxRows, rowLength = 12, 70
	// maxBrief is the length of the longest argument that is repeated beside the buttons.
	maxBrief = 120
)

// A value is one among a call's arguments.
type value struct {
	// Key is its name, if it is a member of an object.
	Key string
	// Kind is "object", "list", "text" or "literal".
	Kind    string
	Text    string
	Members []value
}

// layOut keeps the order of keys and the spelling of numbers.
func layOut(arguments json.RawMessage) value {
	if !json.Valid(arguments) {
		return value{Kind: "text", Text: string(arguments)}
	}
	left := maxValues
	return valueOf(bytes.TrimSpace(arguments), 0, &left)
}

// valueOf takes valid JSON. left counts the values that may still be laid out.
func valueOf(raw json.RawMessage, depth int, left *int) value {
	switch raw[0] {
	case '"':
		v := value{Kind: "text"}
		_ = json.Unmarshal(raw, &v.Text)
		return v
	case '{', '[':
	default:
		return value{Kind: "literal", Text: string(raw)}
	}
	keys, members := split(raw, *left+1)
	switch {
	case len(members) == 0:
		return value{Kind: "literal", Text: string(raw[0]) + string(raw[len(raw)-1])}
	case depth >= maxDepth || len(members) > *left:
		return value{Kind: "text", Text: indented(raw)}
	}
	*left -= len(members)
	v := value{Kind: "list", Members: make([]value, len(members))}
	for i, member := range members {
		if v.Members[i] = valueOf(member, depth+1, left); keys != nil {
			v.Kind, v.Members[i].Key = "object", keys[i]
		}
	}
	return v
}

// split returns the first members of a valid list or object, up to limit. Those of a list have no keys.
func split(raw json.RawMessage, limit int) (keys []string, members []json.RawMessage) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	opening, _ := decoder.Token()
	for decoder.More() && len(members) < limit {
		if opening == json.Delim('{') {
			token, _ := decoder.Token()
			key, _ := token.(string)
			keys = append(keys, key)
		}
		var member json.RawMessage
		_ = decoder.Decode(&member)
		members = append(members, member)
	}
	return keys, members
}

// indented puts each value on a line. Where there could be deep nesting it indents none, since
// that would swell the text many times over.
func indented(raw json.RawMessage) string {
	const maxContainers = 1000
	indent := "  "
	if bytes.Count(raw, []byte("["))+bytes.Count(raw, []byte("{")) > maxContainers {
		indent = ""
	}
	var b bytes.Buffer
	if json.Indent(&b, raw, "", indent) != nil {
		return string(raw)
	}
	return b.String()
}

func (v value) rows() (n int) {
	for line := range strings.Lines(v.Text) {
		n += 1 + utf8.RuneCountInString(line)/rowLength
	}
	for _, member := range v.Members {
		if n += member.rows(); member.Members != nil && v.Kind == "object" {
			n++
		}
	}
	return max(n, 1)
}

// IsLong reports whether it is folded at first.
func (v value) IsLong() bool { return v.rows() > maxRows }

// Lines counts those of a text.
func (v value) Lines() int { return strings.Count(strings.TrimSuffix(v.Text, "\n"), "\n") + 1 }

// Characters counts those of a text.
func (v value) Characters() int { return utf8.RuneCountInString(v.Text) }

// HasCRLF reports whether a text has line breaks of the kind that Windows writes.
func (v value) HasCRLF() bool { return strings.Contains(v.Text, "\r\n") }

// Brief returns the short members of an object, if the object is long enough for them to scroll out of view.
func (v value) Brief() (brief []value) {
	if v.Kind != "object" || !v.IsLong() {
		return nil
	}
	for _, member := range v.Members {
		if member.Members == nil && member.Characters() <= maxBrief && !strings.Contains(member.Text, "\n") {
			brief = append(brief, member)
		}
	}
	return brief
}
