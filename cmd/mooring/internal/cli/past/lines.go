package past

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/internal/state/audit"
	"github.com/mooring/mooring/internal/state/folders"
)

// lineFlags say which lines a command reads.
type lineFlags struct {
	file  string
	since since
}

func (f *lineFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.file, "file", "", "read this audit `log` in place of the history")
	cmd.Flags().Var(&f.since, "since", "only the calls of the last 90m, 2h or 30d, or from a date")
}

// open needs only the config's path, so that it works while the config is broken.
func (f *lineFlags) open(env *command.Env) (*audit.Reader, error) {
	if f.file != "" {
		reader, err := audit.OpenFile(f.file)
		env.Defer(reader.Close)
		return reader, err
	}
	folder, err := historyOf(env)
	return openFolder(env, folder), err
}

func openFolder(env *command.Env, folder audit.Folder) *audit.Reader {
	reader := folder.Reader()
	env.Defer(reader.Close)
	return reader
}

func historyOf(env *command.Env) (audit.Folder, error) {
	path, err := env.Config.Path()
	if err != nil {
		return audit.Folder{}, err
	}
	return historyAt(path)
}

func historyAt(configPath string) (audit.Folder, error) {
	state, err := folders.State()
	return audit.FolderFor(state, configPath), err
}

// untilDone returns a visit that fails once ctx has ended.
func untilDone(ctx context.Context, visit audit.Visit) audit.Visit {
	return func(e *audit.Entry) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return visit(e)
	}
}

// explainNoLines says why there is nothing to show.
func (f *lineFlags) explainNoLines(env *command.Env) {
	cfg, err := env.Config.Read()
	switch {
	case f.file != "":
		env.Stderr.Note("%s has no audit lines", f.file)
	case err == nil && cfg.History != nil && !*cfg.History:
		env.Stderr.Note("No calls are recorded, since the config has history = false")
	default:
		env.Stderr.Note("No call has been made with this config yet")
	}
}

func warnOfSkipped(env *command.Env, count int) {
	if count > 0 {
		env.Stderr.Warn("skipped %s: torn, or no audit line", show.Plural(count, "line"))
	}
}

// since is the value of --since. Its zero value is all time.
type since struct {
	given string
	time  time.Time
}

const day = 24 * time.Hour

func (s *since) Set(text string) error {
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02 15:04", time.RFC3339} {
		if at, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			*s = since{text, at}
			return nil
		}
	}
	length, err := time.ParseDuration(text)
	if count, isDays := strings.CutSuffix(text, "d"); isDays {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 16)
		length = time.Duration(days) * day
	}
	if err != nil || length <= 0 {
		return errors.New("it is a time such as 90m, 2h or 30d, or a date such as 2026-01-31")
	}
	*s = since{text, time.Now().Add(-length)}
	return nil
}

func (s *since) String() string { return s.given }

func (*since) Type() string { return "time" }

func (s *since) has(line *audit.Line) bool { return !line.Time.Before(s.time) }

// phrase returns the period as it ends a sentence.
func (s *since) phrase() string {
	if _, err := time.Parse(time.DateOnly, s.given[:min(len(s.given), len(time.DateOnly))]); err == nil {
		return "since " + s.given
	}
	return "in the last " + s.given
}
