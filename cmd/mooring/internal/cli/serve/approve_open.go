package serve

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/terminal"
	"github.com/mooring/mooring/internal/state/layers"
	"github.com/mooring/mooring/sdk/browser"
)

// browserPatience is how long a browser's command has to fail. One that runs longer is taken for the browser itself.
const browserPatience = 2 * time.Second

// openApprovalPages opens the page of each process that serves the config. Whoever has a link can approve calls,
// so a link is shown only at a terminal, and stays out of logs and of what an agent's shell prints.
func openApprovalPages(ctx context.Context, env *command.Env) error {
	places, err := env.Config.Places()
	if err != nil {
		return err
	}
	links, err := approvalLinks(ctx, env, places)
	if err != nil {
		return err
	}
	atTerminal := env.Stderr.IsTerminal() && terminal.New(env.Stdin).IsTerminal()
	for _, link := range links {
		err := startBrowser(ctx, link)
		if err != nil && !atTerminal {
			return fmt.Errorf("no browser could be opened (%w); set BROWSER, or run this at a terminal for a link", err)
		} else if atTerminal {
			env.Stderr.Note("If no browser shows the page, open this link. It works once:\n\n  %s\n", link)
		}
	}
	if env.JSON {
		return show.JSON(env.Stdout, struct {
			Pages int `json:"pages"`
		}{len(links)})
	}
	return nil
}

func startBrowser(ctx context.Context, link string) error {
	cmd, err := browser.Command(link)
	if err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Run() }()
	select {
	case err := <-exited:
		return err
	case <-time.After(browserPatience):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func approvalLinks(ctx context.Context, env *command.Env, places layers.Places) (links []string, _ error) {
	refusal := fmt.Errorf("%w, so no call is waiting; an agent starts one, or run: %s",
		control.ErrAbsent, env.Config.CommandLine("serve"))
	for _, client := range control.Clients(places) {
		switch resp, err := client.Do(ctx, control.Request{Op: control.ApprovalLink}); {
		case err == nil:
			links = append(links, resp.Link)
		case !errors.Is(err, control.ErrAbsent):
			refusal = err
		}
	}
	if links == nil {
		return nil, refusal
	}
	return links, nil
}
