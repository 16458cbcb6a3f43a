package command

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/terminal"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/printable"
)

// ErrUntrusted means that a command has nothing to work with until the project is trusted.
var ErrUntrusted = errors.New("the project is not trusted, and there is no other server; " +
	"run mooring trust, or name the file with -c")

// IsAtTerminal reports whether a person can be asked.
func (env *Env) IsAtTerminal() bool {
	return env.Stderr.IsTerminal() && terminal.New(env.Stdin).IsTerminal()
}

// ShowWaiting prints each part of the project that waits for trust.
func ShowWaiting(out io.Writer, cfg *config.Config) {
	fmt.Fprintf(out, "%s\nwants to run programs, reach addresses or use your files and secrets:\n",
		printable.Line(cfg.ProjectLayer().Path, 500))
	for _, part := range cfg.Waiting() {
		fmt.Fprintf(out, "\n# %s\n%s", printable.Line(part.Pos.String(), 500), printable.Text(part.Text()))
		for _, path := range part.Covers {
			fmt.Fprintf(out, "# With what is now in %s\n", printable.Line(path, 500))
		}
	}
}

// OfferTrust shows what waits, and records it if the person agrees.
func (env *Env) OfferTrust(cfg *config.Config) (trusted bool, _ error) {
	ShowWaiting(env.Stderr, cfg)
	if agrees, err := env.Confirm("Trust this?"); !agrees {
		return false, err
	}
	err := configfile.Trust(cfg, func(config.ProjectPart) bool { return true })
	if err == nil && env.OnTrust != nil {
		env.OnTrust()
	}
	return true, err
}

// Confirm asks a question at the terminal, and reports whether the answer is yes.
func (env *Env) Confirm(question string) (agrees bool, _ error) {
	fmt.Fprintf(env.Stderr, "\n%s [y/N] ", question)
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(env.Stdin).ReadString('\n') // The end of input is a no.
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case <-env.interrupted:
		return false, context.Canceled
	case answer := <-answers:
		return answer == "y" || answer == "yes", nil
	}
}
