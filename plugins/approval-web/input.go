package approvalweb

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mooring/mooring/plugins/internal/form"
)

// maxInputLength is the length of the longest default that a control of one line can show on a phone.
const maxInputLength = 40

// An input is a field as the page has it. The value of an option is its index.
type input struct {
	Name, Label, Description string
	// Control is textarea, or the type of an HTML input. Keyboard is its inputmode.
	Control, Keyboard string
	Required          bool
	Options           []option
	// Text is the default.
	Text string
}

type option struct {
	Label  string
	Chosen bool
}

func controlName(index int) string { return "f" + strconv.Itoa(index) }

func inputsOf(fields []form.Field) []input {
	inputs := make([]input, len(fields))
	for i, f := range fields {
		f = withChoices(f)
		in := input{Name: controlName(i), Label: cmp.Or(f.Title, f.Name)}
		in.Description, in.Required = f.Description, f.Required
		in.Control, in.Keyboard = controlOf(f)
		chosen := f.Chosen()
		for j, o := range f.Options {
			in.Options = append(in.Options, option{o.Label(), slices.Contains(chosen, j)})
		}
		if f.Options == nil {
			in.Text = f.Text()
		}
		inputs[i] = in
	}
	return inputs
}

// withChoices makes a yes or no a choice between two options.
func withChoices(f form.Field) form.Field {
	if f.Type == "boolean" && f.Options == nil {
		f.Options = []form.Option{{Value: []byte("true"), Title: "Yes"}, {Value: []byte("false"), Title: "No"}}
	}
	return f
}

// controlOf uses no input of the types number, email or url, since a browser changes or drops what is typed into those.
func controlOf(f form.Field) (control, keyboard string) {
	switch text := f.Text(); {
	case f.Type == "array":
		return "checkbox", ""
	case f.Options != nil:
		return "radio", ""
	case f.Type != "string":
		return "text", "" // A phone's keyboard for numbers may lack the minus sign.
	case f.Format == "date":
		return "date", ""
	case f.Format == "date-time":
		return "datetime-local", ""
	case f.Format == "email":
		return "text", "email"
	case f.Format == "uri":
		return "text", "url"
	case strings.ContainsAny(text, "\r\n") || len(text) > maxInputLength:
		return "textarea", ""
	}
	return "text", ""
}

// HasChoice reports whether any option is chosen.
func (in input) HasChoice() bool {
	return slices.ContainsFunc(in.Options, func(o option) bool { return o.Chosen })
}

// fill returns the content of a posted form, or else the problems by the names of their controls.
func fill(fields []form.Field, posted url.Values) (_ json.RawMessage, problems map[string]string) {
	filled, problems := make([]form.Field, len(fields)), map[string]string{}
	for i, f := range fields {
		filled[i] = withChoices(f)
		if err := fillField(&filled[i], posted[controlName(i)]); err != nil {
			problems[controlName(i)] = err.Error()
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return form.Content(filled), nil
}

func fillField(f *form.Field, values []string) error {
	if f.Options != nil {
		var chosen []int
		for _, value := range values {
			if index, err := strconv.Atoi(value); err == nil {
				chosen = append(chosen, index)
			}
		}
		return f.Choose(chosen)
	}
	switch text := asBrowserHasIt(strings.Join(values, "")); {
	case text == "" && (!f.Required || string(f.Value) != `""`):
		return f.Clear()
	case text == asBrowserHasIt(f.Text()):
		return nil // The default is sent as it was.
	case strings.Contains(f.Text(), "\r\n"):
		return f.Set(strings.ReplaceAll(text, "\n", "\r\n"))
	default:
		return f.Set(text)
	}
}

// asBrowserHasIt makes the changes that a browser makes to the text of a control.
func asBrowserHasIt(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD").Replace(text)
}
