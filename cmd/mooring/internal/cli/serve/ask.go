package serve

import (
	"context"
	"errors"
	"fmt"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
)

// askWorkers returns the answer of each worker of the config, and at least one. There are several
// if projects have layers of their own, or an earlier build still has clients. It reads no file of the config.
// One that fails keeps no other from being asked, so there may be both answers and an error.
func askWorkers(ctx context.Context, env *command.Env, op control.Op) (answers []control.Response, _ error) {
	places, err := env.Config.Places()
	if err != nil {
		return nil, err
	}
	silence := fmt.Errorf("%w; an agent starts one, or run: %s", control.ErrAbsent, env.Config.CommandLine("serve"))
	var failures error
	for _, worker := range control.Workers(places) {
		switch resp, err := worker.Do(ctx, control.Request{Op: op}); {
		case err == nil:
			answers = append(answers, resp)
		case errors.Is(err, control.ErrMismatch):
			silence = err
		case !errors.Is(err, control.ErrAbsent):
			failures = errors.Join(failures, err)
		}
	}
	if answers == nil && failures == nil {
		return nil, silence
	}
	return answers, failures
}
