package approvaltty

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/mooring/mooring/plugins/internal/display"
)

// A dialog is one conversation at the terminal. Once a write has failed nothing can
// be answered, since the person has not seen all of the question.
type dialog struct {
	ctx   context.Context
	tty   *terminal
	asked bool
	// number, if set, must follow the next choice. An answer that was meant for an earlier question lacks it.
	number string
	err    error
}

func (d *dialog) print(text string) {
	if d.err == nil {
		d.err = d.tty.write(d.ctx, text)
	}
}

// say prints a line whose foreign parts are already escaped.
func (d *dialog) say(line string) { d.print(line + "\n") }

// field prints one foreign value, if there is one, on a line of its own.
func (d *dialog) field(label, value string) {
	if value != "" {
		d.say(fmt.Sprintf("  %-10s %s", label+":", display.Escape(value)))
	}
}

// quote prints foreign text behind a margin, so that none of it passes for ours.
func (d *dialog) quote(text string) { d.print(behindMargin(text, display.Escape)) }

func (d *dialog) quoteJSON(raw json.RawMessage) {
	d.print(behindMargin(layOut(raw), display.EscapeJSON))
}

func behindMargin(text string, escape func(line string) string) string {
	var b strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(text, "\r\n", "\n")) {
		b.WriteString("  | " + escape(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return b.String()
}

// ask returns the next line. The first question of a dialog discards what was
// typed before it, as late as it can.
func (d *dialog) ask(prompt string) (string, error) {
	if !d.asked && d.err == nil {
		d.asked, d.err = true, d.tty.discardInput()
	}
	if d.print(prompt); d.err != nil {
		return "", d.err
	}
	line, err := d.tty.readLine(d.ctx)
	return strings.TrimSpace(line), err
}

// choose asks until it gets one of words or its initial. No answer is the first.
func (d *dialog) choose(prompt string, words ...string) (string, error) {
	for {
		if d.number != "" {
			const text = "The last question ended unanswered, and this is another. Add %s to your answer, as in y%[1]s."
			d.say(fmt.Sprintf(text, d.number))
		}
		line, err := d.ask(prompt)
		if err != nil {
			return "", err
		}
		line, namesQuestion := strings.CutSuffix(line, d.number)
		line = strings.TrimSpace(line)
		for _, word := range words {
			if namesQuestion && (line == "" || strings.EqualFold(line, word) || strings.EqualFold(line, word[:1])) {
				d.number = ""
				return word, nil
			}
		}
	}
}

// layOut indents JSON, changing nothing but the space between its tokens. Deep
// nesting would swell it many times over, and is left as it is.
func layOut(raw json.RawMessage) string {
	const maxContainers = 1000
	var b bytes.Buffer
	containers := bytes.Count(raw, []byte("[")) + bytes.Count(raw, []byte("{"))
	if containers > maxContainers || json.Indent(&b, raw, "", "  ") != nil {
		return string(raw)
	}
	return b.String()
}

func shorten(text string, runes int) string {
	if short := fmt.Sprintf("%.*s", runes, text); len(short) < len(text) {
		return short + "..."
	}
	return text
}
