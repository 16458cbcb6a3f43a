package use

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/source"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/daemon"
	"github.com/mooring/mooring/gateway"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/claims"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/text/suggest"
)

// An otherCaller is who a dry run is judged for, if that is not the person who ran the command.
type otherCaller struct{ as, claims, agent string }

func (o *otherCaller) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.as, "as", "", "with --dry-run, judge for this `client` block, or for stdio or http")
	flags.StringVar(&o.claims, "claims", "", "with --dry-run, judge for a person with this `JSON` object, or @FILE")
	flags.StringVar(&o.agent, "agent", "", "with --dry-run, the `name` that the agent gives itself")
}

func (o *otherCaller) isGiven() bool { return *o != otherCaller{} }

// errNotLetIn means that the endpoint would refuse the caller's token.
var errNotLetIn = errors.New("no client block has claims that these match")

// judge reports as a denial what the caller is not offered. It returns notFound if nobody has the tool.
func (o *otherCaller) judge(
	ctx context.Context, env *command.Env, src *source.Source, req control.Request, notFound error,
) (ruling host.Ruling, err error) {
	call := host.TrialCall{Time: time.Now(), Client: o.agent, Seen: req.Seen}
	call.Tool, call.Method = req.Target, protocol.CallTool
	if call.Arguments, err = rawjson.Unambiguous(req.Arguments); err != nil {
		return ruling, fmt.Errorf("%w: %w", host.ErrArguments, err)
	}
	if call.Claims, err = o.readClaims(ctx, env); err != nil {
		return ruling, fmt.Errorf("--claims: %w", err)
	}
	grants, err := o.identify(src.Config(), &call)
	if errors.Is(err, errNotLetIn) {
		return host.Ruling{Decision: "deny", Reason: err.Error()}, nil
	} else if err != nil {
		return ruling, err
	}
	if o.as != "" && call.Caller != o.as {
		env.Stderr.Note("A person with these claims is the caller %q", call.Caller)
	}
	trial, err := src.NewTrial(ctx, req.Servers)
	if err == nil {
		ruling, err = trial.Judge(ctx, call, grants)
	}
	if ruling.Decision == "refuse" {
		ruling.Decision, err = "deny", notFound
	}
	return ruling, err
}

func (o *otherCaller) readClaims(ctx context.Context, env *command.Env) (json.RawMessage, error) {
	if o.claims == "" {
		return nil, nil
	}
	given, err := env.ReadJSON(ctx, o.claims)
	if err != nil {
		return nil, err
	}
	return rawjson.Unambiguous(given)
}

// identify gives a call the name and the subject that mooring serve would, and returns its grants.
func (o *otherCaller) identify(cfg *config.Config, call *host.TrialCall) ([]host.Grant, error) {
	tokens := daemon.TokensOf(cfg)
	named := slices.IndexFunc(tokens, func(t gateway.Token) bool { return t.Name == o.as })
	switch {
	case named >= 0 && tokens[named].Claims == nil:
		_, grants, _ := gateway.RightsOf(tokens, o.as, nil)
		call.Caller, call.Subject = o.as, o.as
		return grants, nil
	case named >= 0 && call.Claims == nil:
		call.Claims, _ = json.Marshal(tokens[named].Claims) // It is a map of text.
	case named >= 0, o.as == "" && call.Claims != nil:
	case o.as == "http":
		call.Caller = o.as
		return nil, nil
	case o.as == "", o.as == "stdio", o.as == "cli":
		call.Caller, call.Project = cmp.Or(o.as, "stdio"), control.WorkingDir()
		return nil, nil
	default:
		known := []string{"stdio", "http"}
		for _, t := range tokens {
			known = append(known, t.Name)
		}
		const advice = "--as takes a client block's name, stdio or http, and --agent takes an agent's"
		return nil, fmt.Errorf("%w\n%s", suggest.Unknown("client", o.as, known), advice)
	}
	name, grants, isLetIn := gateway.RightsOf(tokens, "", call.Claims)
	if call.Caller, call.Subject = name, subjectOf(cfg.OIDC, call.Claims); !isLetIn {
		return nil, errNotLetIn
	}
	return grants, nil
}

// subjectOf returns that of a person with some claims, as far as those say. provider may be nil.
func subjectOf(provider *config.OIDC, token []byte) string {
	provider = cmp.Or(provider, new(config.OIDC))
	issuer := cmp.Or(rawjson.String(rawjson.Find(token, "iss")), provider.Issuer.String())
	return cmp.Or(claims.Parse(token).Subject(issuer, provider.SubjectClaim), "#") // An empty one is the operator's.
}
