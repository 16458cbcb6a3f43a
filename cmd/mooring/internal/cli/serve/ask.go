package serve

import (
	"context"
	"errors"
	"fmt"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/internal/text/printable"
)

// askWorkers returns the answer of each worker of the config, and at least one. There are several
// while an earlier build still has clients. It needs only the config's path, so it works while the file is broken.
func askWorkers(ctx context.Context, env *command.Env, op control.Op) (answers []control.Response, _ error) {
	path, err := env.Config.AbsolutePath()
	if err != nil {
		return nil, err
	}
	silence := fmt.Errorf("%w; an agent starts one, or run: mooring serve -c %s", control.ErrAbsent, printable.Word(path))
	for _, worker := range control.Workers(path) {
		switch resp, err := worker.Do(ctx, control.Request{Op: op}); {
		case err == nil:
			answers = append(answers, resp)
		case errors.Is(err, control.ErrMismatch):
			silence = err
		case !errors.Is(err, control.ErrAbsent):
			return nil, err
		}
	}
	if answers == nil {
		return nil, silence
	}
	return answers, nil
}
