package approvaltty

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/mooring/mooring/plugins/internal/display"
	"github.com/mooring/mooring/plugins/internal/form"
	"github.com/mooring/mooring/sdk"
)

func (a *approver) Elicit(ctx context.Context, question sdk.Elicitation) (sdk.Answer, error) {
	var (
		answer   sdk.Answer
		site     string
		warnings []string
		fields   []form.Field
		err      error
	)
	if question.URL == "" {
		if fields, err = form.Parse(question.Schema); err != nil {
			return answer, err
		}
	} else if site, warnings, err = display.Site(question.URL); err != nil {
		return answer, err
	}
	err = a.converse(ctx, func(d *dialog) (err error) {
		d.say("\nThe server " + display.Escape(question.Server) + " asks:")
		d.quote(question.Message)
		d.field("Caller", question.Caller)
		d.field("Person", cmp.Or(question.SubjectName, question.Subject))
		d.field("Agent", question.Client)
		d.field("Project", question.Project)
		if question.URL != "" {
			answer.Action, err = d.offerPage(question.URL, site, warnings)
		} else {
			answer, err = d.fillForm(fields)
		}
		return err
	})
	switch {
	case errors.Is(err, io.EOF):
		return sdk.Answer{Action: sdk.Cancel}, nil
	case err != nil:
		return sdk.Answer{}, err
	}
	return answer, nil
}

// offerPage shows an address and asks for consent. The person opens it, in the
// browser and on the machine of their choice.
func (d *dialog) offerPage(address, site string, warnings []string) (sdk.Action, error) {
	d.field("Address", address)
	d.field("Site", site)
	for _, warning := range warnings {
		d.say("  Warning: " + warning)
	}
	return d.consent("Will you open it in your browser?")
}

func (d *dialog) consent(question string) (sdk.Action, error) {
	choice, err := d.choose(question+" [y] yes, [N] decline, [c] cancel: ", "no", "yes", "cancel")
	return map[string]sdk.Action{"no": sdk.Decline, "yes": sdk.Accept, "cancel": sdk.Cancel}[choice], err
}

// fillForm asks for each field, and lets the person review the answers before they go.
func (d *dialog) fillForm(fields []form.Field) (sdk.Answer, error) {
	question := "Accept?"
	if len(fields) > 0 {
		question = "Fill in its form? Never give it a password or key."
	}
	if action, err := d.consent(question); err != nil || action != sdk.Accept {
		return sdk.Answer{Action: action}, err
	}
	for len(fields) > 0 {
		for i := range fields {
			if err := d.fillField(&fields[i]); err != nil {
				return sdk.Answer{}, err
			}
		}
		d.say("Your answers:")
		d.quoteJSON(form.Content(fields))
		const prompt = "Send them? [Y] yes, [e] edit, [n] decline, [c] cancel: "
		choice, err := d.choose(prompt, "yes", "edit", "no", "cancel")
		switch {
		case err != nil, choice == "cancel":
			return sdk.Answer{Action: sdk.Cancel}, err
		case choice == "no":
			return sdk.Answer{Action: sdk.Decline}, nil
		case choice == "yes":
			return sdk.Answer{Action: sdk.Accept, Content: form.Content(fields), AsShown: true}, nil
		}
	}
	return sdk.Answer{Action: sdk.Accept, Content: form.Content(nil)}, nil
}

// clearing is the answer that takes a field's value away.
const clearing = "-"

func (d *dialog) fillField(f *form.Field) error {
	d.say("")
	d.quote(f.Description)
	for i, o := range f.Options {
		d.say(fmt.Sprintf("  %d) %s", i+1, display.Escape(o.Label())))
	}
	for {
		line, err := d.ask(promptFor(f))
		if err != nil {
			return err
		}
		var problem error
		if line == clearing && f.Value != nil {
			problem = f.Clear()
		} else {
			problem = f.Set(line)
		}
		if problem == nil {
			return nil
		}
		d.say("  " + display.Escape(problem.Error()))
	}
}

func promptFor(f *form.Field) string {
	kind := cmp.Or(f.Format, f.Type, "string")
	switch {
	case f.Type == "array":
		kind = "choose any, with commas between"
	case f.Options != nil:
		kind = "choose one"
	case f.Type == "boolean":
		kind = "y or n"
	}
	if !f.Required {
		kind += ", optional"
	}
	if !f.Required && f.Value != nil {
		kind += ", " + clearing + " for none"
	}
	prompt := display.Escape(fmt.Sprintf("%s (%s)", cmp.Or(f.Title, f.Name), kind))
	if f.Value != nil {
		value, _ := json.Marshal(f.Value) // It was read from JSON.
		prompt += " [" + display.EscapeJSON(string(value)) + "]"
	}
	return prompt + ": "
}
