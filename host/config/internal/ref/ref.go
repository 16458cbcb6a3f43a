// Package ref splits a string into text and references, in the syntax of each
// config format.
package ref

import (
	"errors"
	"regexp"
	"strings"
)

// Kind says what a [Part] stands for.
type Kind uint8

// The kinds of part.
const (
	Text Kind = iota
	Variable
	File
	Home
	// Project is the folder of an instance, and ProjectName the last part of that.
	Project
	ProjectName
	Secret
	// Personal is a key that each person enters for themselves.
	Personal
)

// Part is a run of text, or one reference.
type Part struct {
	Kind Kind
	// Text is the text itself, the file's path, the secret's key, or the name of a variable or a personal key.
	Text string
	// Store is that of a secret.
	Store string
	// Default stands in for a variable that is unset or empty, if HasDefault.
	Default    string
	HasDefault bool
}

// String returns p in the [Native] syntax.
func (p Part) String() string {
	switch {
	case p.Kind == Text:
		return strings.ReplaceAll(p.Text, "${", "$${")
	case p.Kind == File:
		return "${file:" + p.Text + "}"
	case p.Kind == Secret:
		return "${secret:" + p.Store + ":" + p.Text + "}"
	case p.Kind == Personal:
		return "${personal:" + p.Text + "}"
	case p.Kind != Variable:
		return "${" + functions()[p.Kind] + "()}"
	case p.HasDefault:
		return "${" + p.Text + ":-" + p.Default + "}"
	}
	return "${" + p.Text + "}"
}

// functions has the name of each kind that is written as a call without arguments.
func functions() map[Kind]string {
	return map[Kind]string{Home: "home", Project: "project", ProjectName: "project_name"}
}

// Function returns the reference that a call without arguments stands for, if there is one of that name.
func Function(name string) (Part, bool) {
	for kind, known := range functions() {
		if name == known {
			return Part{Kind: kind}, true
		}
	}
	return Part{}, false
}

// Join merges neighbouring text and drops empty text, so that values with one
// meaning are equal.
func Join(parts ...Part) Value {
	var joined Value
	var text strings.Builder
	flush := func() {
		if text.Len() > 0 {
			joined = append(joined, Part{Text: text.String()})
			text.Reset()
		}
	}
	for _, p := range parts {
		if p.Kind == Text {
			text.WriteString(p.Text)
			continue
		}
		flush()
		joined = append(joined, p)
	}
	flush()
	return joined
}

// Syntax is one format's way of writing references. The zero Syntax has none.
type Syntax struct {
	// read interprets what stands between "${" and "}".
	read func(body string) (Part, error)
	// escapes makes "$${" a literal "${".
	escapes bool
	// other finds references of other forms in the remaining text, and readOther interprets its groups.
	other     *regexp.Regexp
	readOther func(groups []string) (Part, error)
}

var (
	errUnclosed = errors.New(`a reference is missing its closing "}"`)
	errNested   = errors.New("a reference cannot hold another reference")
)

// Parse splits s. Its errors never quote s, which may hold a credential.
func (x Syntax) Parse(s string) (Value, error) {
	braced, err := x.parseBraced(s)
	if err != nil || x.other == nil {
		return braced, err
	}
	var parts []Part
	for _, p := range braced {
		if p.Kind != Text {
			parts = append(parts, p)
			continue
		}
		found, err := x.parseOther(p.Text)
		if err != nil {
			return nil, err
		}
		parts = append(parts, found...)
	}
	return Join(parts...), nil
}

func (x Syntax) parseOther(s string) ([]Part, error) {
	var parts []Part
	for {
		at := x.other.FindStringIndex(s)
		if at == nil {
			return append(parts, Part{Text: s}), nil
		}
		part, err := x.readOther(x.other.FindStringSubmatch(s[at[0]:at[1]]))
		if err != nil {
			return nil, err
		}
		parts, s = append(parts, Part{Text: s[:at[0]]}, part), s[at[1]:]
	}
}

func (x Syntax) parseBraced(s string) (Value, error) {
	var parts []Part
	for x.read != nil {
		before, after, found := strings.Cut(s, "${")
		if !found {
			break
		}
		if x.escapes && strings.HasSuffix(before, "$") {
			parts, s = append(parts, Part{Text: before + "{"}), after
			continue
		}
		body, rest, closed := strings.Cut(after, "}")
		if !closed {
			return nil, errUnclosed
		}
		if strings.Contains(body, "${") {
			return nil, errNested
		}
		part, err := x.read(body)
		if err != nil {
			return nil, err
		}
		parts, s = append(parts, Part{Text: before}, part), rest
	}
	return Join(append(parts, Part{Text: s})...), nil
}

// Named returns a reference to the variable name.
func Named(name string) (Part, error) {
	if name == "" {
		return Part{}, errors.New("a reference needs a variable's name, as in ${TOKEN}")
	}
	// Parentheses are for Windows, which has ProgramFiles(x86).
	odd := func(r rune) bool { return !isWord(r) && !strings.ContainsRune(".-()", r) }
	if strings.ContainsFunc(name, odd) || name[0] != '_' && !isLetter(rune(name[0])) {
		return Part{}, errors.New("a reference names a variable with letters, digits and _, as in ${API_TOKEN}")
	}
	return Part{Kind: Variable, Text: name}, nil
}

// ToFile returns a reference to the content of a file.
func ToFile(path string) (Part, error) {
	if path == "" {
		return Part{}, errors.New("a reference to a file needs a path")
	}
	return Part{Kind: File, Text: path}, nil
}

// DefaultStore is that of a secret which names none.
const DefaultStore = "keychain"

// ToSecret returns a reference to a key in a store.
func ToSecret(store, key string) (Part, error) {
	if store == "" || key == "" {
		return Part{}, errors.New("a reference to a secret needs a key, and its store cannot be empty")
	}
	return Part{Kind: Secret, Store: store, Text: key}, nil
}

// ToPersonal returns a reference to each person's own key of some name.
func ToPersonal(name string) (Part, error) {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return !isWord(r) && r != '-' }) {
		return Part{}, errors.New(`a personal key is named with letters, digits, - and _, as in personal("API_KEY")`)
	}
	return Part{Kind: Personal, Text: name}, nil
}

// VariableName spells s as a variable: in upper case, with _ for all but
// letters and digits.
func VariableName(s string) string {
	return strings.ToUpper(strings.Map(func(r rune) rune {
		if isWord(r) {
			return r
		}
		return '_'
	}, s))
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

func isWord(r rune) bool { return isLetter(r) || '0' <= r && r <= '9' || r == '_' }
