package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/redact"
)

// An imported is what became of one entry, or of a file that could not be read.
type imported struct {
	Name string `json:"name"`
	From string `json:"from"`
	// Folder is the only one in which the agent has the entry.
	Folder string `json:"folder,omitempty"`
	// Into is the project's file that has the server, if it is not the user's config.
	Into string `json:"into,omitempty"`
	// Outcome is "added", "merged", "skipped", "conflict" or "failed".
	Outcome    string `json:"outcome"`
	Detail     string `json:"detail"`
	NeedsLogin bool   `json:"needs_login,omitempty"`
	variablesJSON
	// served is the config's entry for the server, if the outcome is "added" or "merged".
	served config.Server
}

func outcomeOf(name string, from merge.Source, outcome, detail string) imported {
	detail = redact.URL(detail)
	return imported{Name: name, From: from.Config.Path, Folder: from.Folder, Outcome: outcome, Detail: detail}
}

func (i imported) isLeftOut() bool { return i.Outcome == "conflict" || i.Outcome == "failed" }

// importEntries adds the wanted sources' servers to the target, and returns what became of each. It leaves the entries
// that belong in their folders' own layers to the caller.
func importEntries(
	ctx context.Context, editor *edit.Editor, target *merge.Target, sources importSources,
) (_ []imported, ofFolders []merge.Entry) {
	for _, from := range sources.wanted {
		target.Reserve(from.Config)
	}
	wanted, setAside := entriesOf(sources.wanted)
	for _, entry := range wanted {
		if entry.Source().Folder != "" {
			target.Index.Match(entry) // It claims its twin, which then stands for no other entry of its file.
		}
	}
	var entries []merge.Entry
	var results []imported
	for _, entry := range wanted {
		if belongsToItsFolder(target, entry) {
			ofFolders = append(ofFolders, entry)
		} else {
			entries, results = append(entries, entry), append(results, importEntry(ctx, editor, target, entry))
		}
	}
	others, _ := entriesOf(sources.others)
	for _, entry := range others {
		if twin := target.Index.Match(entry).Twin; twin != nil {
			_ = target.MergeInto(*twin, entry) // It fails only for rules, and an agent's file has none.
		}
	}
	for i, entry := range entries {
		if !results[i].isLeftOut() {
			results[i].describe(entry, target)
		}
	}
	return slices.Concat(sources.unreadable, results, setAside), ofFolders
}

// entriesOf returns the entries in the order of their import, and what is to be said of the other servers.
func entriesOf(sources []merge.Source) (entries []merge.Entry, setAside []imported) {
	inOpencode := map[string]int{}
	for _, from := range sources {
		for _, s := range from.Config.Servers {
			if from.Agent == "opencode" {
				inOpencode[s.Name]++
			}
		}
	}
	for _, from := range sources {
		_, folderErr := os.Stat(from.Folder)
		for _, s := range from.Config.Servers {
			entry, err := from.Entry(s)
			switch {
			case agents.IsMooring(s):
				setAside = append(setAside, outcomeOf(s.Name, from, "skipped", "it starts Mooring"))
			case from.Folder != "" && folderErr != nil:
				setAside = append(setAside, outcomeOf(s.Name, from, "skipped", show.Path(from.Folder)+" is gone"))
			case from.Agent == "opencode" && inOpencode[s.Name] > 1:
				const text = "opencode merges the entries %q of several of its files; make them one entry"
				setAside = append(setAside, outcomeOf(s.Name, from, "failed", fmt.Sprintf(text, s.Name)))
			case err != nil:
				setAside = append(setAside, outcomeOf(s.Name, from, "failed", err.Error()))
			default:
				entries = append(entries, entry)
			}
		}
	}
	merge.SortForImport(entries)
	return entries, setAside
}

func importEntry(ctx context.Context, editor *edit.Editor, target *merge.Target, entry merge.Entry) imported {
	result := outcomeOf(entry.Name, entry.Source(), "merged", "")
	renamed, hasFreeName := target.Index.WithFreeName(entry)
	var err error
	switch match := target.Index.Match(entry); {
	case match.Twin != nil && target.Index.Refusal(*match.Twin) != nil:
		err = fmt.Errorf("server %q: %w", entry.Name, target.Index.Refusal(*match.Twin))
	case match.Twin != nil:
		result.served, err = *match.Twin, target.MergeInto(*match.Twin, entry)
	case match.Laxer != nil:
		const laxer = "the config has the server of %q as %q, with other limits (%s); give that entry these"
		detail := fmt.Sprintf(laxer, entry.Name, match.Laxer.Name, strings.Join(match.Lost, ", "))
		return outcomeOf(entry.Name, entry.Source(), "conflict", detail)
	case !hasFreeName:
		detail := fmt.Sprintf("the config's %q has %s; rename one of them", entry.Name, otherConnection)
		return outcomeOf(entry.Name, entry.Source(), "conflict", detail)
	default:
		result.Outcome, result.served = "added", renamed.Server
		err = target.Add(ctx, editor, renamed.ForImport())
	}
	if errors.Is(err, merge.ErrConflict) {
		return outcomeOf(entry.Name, entry.Source(), "conflict", err.Error())
	} else if err != nil {
		return outcomeOf(entry.Name, entry.Source(), "failed", err.Error())
	}
	return result
}

// describe says how an entry is served. Call it once all twins have been merged, since they shape a new entry.
func (i *imported) describe(entry merge.Entry, target *merge.Target) {
	if added, isNew := target.Added(i.served.Name); isNew {
		i.served = added.Server
		if i.Outcome == "added" {
			i.Passed = added.Passed()
		}
	}
	i.Withheld = target.Index.Withheld(entry, i.served)

	var remarks []string
	remark := func(applies bool, text string) {
		if applies {
			remarks = append(remarks, text)
		}
	}
	isOffered := !i.served.Disabled && (i.served.Expose == nil || *i.served.Expose)
	isForItsAgents := isOffered && i.served.Expose == nil && entry.Source().Agent != ""
	leftToAgent := entry.LeftToAgent(i.served)
	remark(i.Outcome == "merged" || i.served.Name != i.Name, fmt.Sprintf("the config has it as %q", i.served.Name))
	remark(i.Outcome == "added" && entry.Disabled, "switched off, as it is there")
	if i.Outcome == "merged" && !entry.Disabled && !agents.IsExposed(i.served) && !isForItsAgents {
		remarks = append(remarks, "where it is switched off or not exposed")
	} else if entry.IsLaxerThan(i.served) {
		remarks = append(remarks, "with filters or other limits")
	}
	remark(i.Folder != "", "only for "+show.Path(i.Folder))
	remark(leftToAgent != nil, "the agent keeps its own limits ("+strings.Join(leftToAgent, ", ")+")")
	remark(isForItsAgents && i.Folder == "", "not offered to other agents")
	i.Detail = strings.Join(remarks, ", ")
}
