package form

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Set takes a typed answer. An empty one keeps the value that was shown.
func (f *Field) Set(line string) error {
	if line == "" && f.Value == nil {
		return f.Clear()
	} else if line == "" {
		return nil
	}
	value, err := f.parse(line)
	if err == nil {
		f.Value = value
	}
	return err
}

// Clear takes the answer away. A field that is required becomes null, if it may.
func (f *Field) Clear() error {
	switch {
	case !f.Required:
		f.Value = nil
	case f.nullable:
		f.Value = json.RawMessage(null)
	default:
		return errors.New("an answer is required")
	}
	return nil
}

// Choose takes the answer of a field that has options, as their indexes. To choose no option is to give no answer,
// except in a list that is required, or that had a default and may be empty.
func (f *Field) Choose(indexes []int) error {
	picked := []json.RawMessage{}
	for i, o := range f.Options {
		if slices.Contains(indexes, i) {
			picked = append(picked, o.Value)
		}
	}
	switch {
	case f.Type == "array" && (len(picked) > 0 || f.Required || f.Value != nil && f.checkCount(0) == nil):
		f.Value, _ = json.Marshal(picked) // They were read from JSON.
		return f.checkCount(len(picked))
	case len(picked) > 0:
		f.Value = picked[0]
		return nil
	}
	return f.Clear()
}

func (f *Field) parse(line string) (json.RawMessage, error) {
	switch {
	case f.Type == "array":
		return f.parseList(line)
	case f.Options != nil:
		return f.pick(line)
	case f.Type == "boolean":
		return parseYesOrNo(line)
	case f.Type == "number" || f.Type == "integer":
		return f.parseNumber(line)
	case f.Format == "date-time":
		line = withOffset(line)
	}
	if err := f.checkText(line); err != nil {
		return nil, err
	}
	return json.Marshal(line)
}

func parseYesOrNo(line string) (json.RawMessage, error) {
	switch strings.ToLower(line) {
	case "y", "yes", "true":
		return json.RawMessage("true"), nil
	case "n", "no", "false":
		return json.RawMessage("false"), nil
	}
	return nil, errors.New("answer y or n")
}

func (f *Field) parseList(line string) (json.RawMessage, error) {
	picked := []json.RawMessage{}
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ',' }) {
		value, err := f.pick(strings.TrimSpace(word))
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(picked, func(p json.RawMessage) bool { return bytes.Equal(p, value) }) {
			picked = append(picked, value)
		}
	}
	if err := f.checkCount(len(picked)); err != nil {
		return nil, err
	}
	return json.Marshal(picked)
}

// pick finds an option by what the list shows of it, its value, or its number.
func (f *Field) pick(word string) (json.RawMessage, error) {
	options := f.Options
	if i := slices.IndexFunc(options, func(o Option) bool { return strings.EqualFold(word, o.Label()) }); i >= 0 {
		return options[i].Value, nil
	}
	if n, err := strconv.Atoi(word); err == nil && 1 <= n && n <= len(options) {
		return options[n-1].Value, nil
	}
	if i := slices.IndexFunc(options, func(o Option) bool { return word == textOf(o.Value) }); i >= 0 {
		return options[i].Value, nil
	}
	return nil, fmt.Errorf("choose from 1 to %d", len(options))
}
