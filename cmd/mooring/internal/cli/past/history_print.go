package past

import (
	"bufio"
	"cmp"
	"path/filepath"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/terminal"
	"github.com/mooring/mooring/internal/state/audit"
)

// The widths of the columns are fixed, so that lines can be printed as they are read.
const timeColumn, resultColumn, toolColumn, callerColumn, projectColumn = 15, 8, 23, 17, 11

// A callPrinter prints a line for each call. A terminal gets the remarks below that line, and anything else at its end.
type callPrinter struct {
	env   *command.Env
	out   *bufio.Writer
	count int
	row   []byte
	// clock is the time of the second that was printed last.
	second int64
	clock  string
}

func newCallPrinter(env *command.Env) *callPrinter {
	return &callPrinter{env: env, out: bufio.NewWriterSize(env.Stdout, 64<<10)}
}

// flushAfter returns err, or else the error of writing.
func (p *callPrinter) flushAfter(err error) error { return cmp.Or(err, p.out.Flush()) }

func (p *callPrinter) print(e *audit.Entry) error {
	p.row = p.row[:0]
	if p.count++; p.env.JSON {
		p.row = append(p.row, audit.Printable(e.Raw)...)
	} else {
		p.addCall(&e.Line)
	}
	p.row = append(p.row, '\n')
	_, err := p.out.Write(p.row)
	return err
}

func (p *callPrinter) addCall(line *audit.Line) {
	screen := p.env.Stdout
	if p.count == 1 && screen.IsTerminal() {
		p.addCells(terminal.Bold, "TIME", terminal.Cell{Text: "RESULT"}, "TOOL", "CALLER", "PROJECT")
		p.row = append(p.row, screen.Paint(terminal.Bold, "TOOK")+"\n"...)
	}
	if second := line.Time.Unix(); second != p.second || p.clock == "" {
		p.second, p.clock = second, line.Time.Local().Format(timeLayout)
	}
	project := "-"
	if line.Project != "" {
		project = text(filepath.Base(line.Project))
	}
	p.addCells("", p.clock, resultOf(line), subjectOf(line), callerOf(line), project)
	if line.Outcome == audit.Unknown && line.DurationMS == 0 { // Its process did not live to say.
		p.row = append(p.row, '-')
	} else {
		p.row = appendDuration(p.row, line.Duration())
	}
	switch remarks := remarksOn(line); {
	case remarks == "":
	case screen.IsTerminal():
		p.row = append(append(p.row, '\n'), screen.Paint(terminal.Dim, screen.Wrap("    ", remarks))...)
	default:
		p.row = append(append(p.row, "  "...), remarks...)
	}
}

// addCells lets a name that is too long take room from the columns after it.
func (p *callPrinter) addCells(style terminal.Style, clock string, result terminal.Cell, tool, caller, project string) {
	cells := [...]terminal.Cell{{Text: clock}, result, {Text: tool}, {Text: caller}, {Text: project}}
	over := 0
	for i, width := range [...]int{timeColumn, resultColumn, toolColumn, callerColumn, projectColumn} {
		used := terminal.Columns(cells[i].Text)
		padding := max(width-over-used, 1)
		over += used + padding - width
		p.row = append(p.row, p.env.Stdout.Paint(cmp.Or(cells[i].Style, style), cells[i].Text)...)
		p.row = append(p.row, strings.Repeat(" ", padding)...)
	}
}

func resultOf(line *audit.Line) terminal.Cell {
	switch {
	case line.Outcome == audit.OK:
		return terminal.Cell{Text: "ok", Style: terminal.Green}
	case !line.Failed():
		return terminal.Cell{Text: "asked"}
	case line.Outcome == audit.Unknown:
		return terminal.Cell{Text: "unknown", Style: terminal.Yellow}
	case line.Decision == "denied", line.Decision == "refused":
		return terminal.Cell{Text: line.Decision, Style: terminal.Yellow}
	}
	return terminal.Cell{Text: "failed", Style: terminal.Red}
}

// remarksOn says what a request was about, why it failed, who approved it and which rules logged it.
func remarksOn(line *audit.Line) (remarks string) {
	add := func(lead, remark string) {
		if remark != "" && remarks != "" {
			remarks += "; " + lead + text(remark)
		} else if remark != "" {
			remarks = lead + text(remark)
		}
	}
	add("", line.Target)
	switch {
	case line.Cause != "":
		add("", line.Cause)
	case line.Failed(): // The line is an older one.
		add("", cmp.Or(line.Error, strings.ReplaceAll(string(line.Outcome), "_", " ")))
		add("rule ", line.Rule)
	}
	switch line.Decision {
	case "approved_for_run":
		add("approved for the run by ", cmp.Or(line.ApprovedBy, "somebody"))
	case "approved":
		add("approved by ", cmp.Or(line.ApprovedBy, "somebody"))
	default:
		add("approved by ", line.ApprovedBy)
	}
	add("logged by ", strings.Join(line.Logged, ", "))
	return remarks
}
