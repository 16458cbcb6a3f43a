package contract

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/sdk"
)

const plainResult = `{"content":[{"type":"text","text":"A check of the policy plugin."}]}`

func policyChecks() []Check {
	return []Check{
		{"its verdicts are ones that the host can act on", func(ctx context.Context, s Subject) error {
			return judges(ctx, s, policyCall("{}"), plainResult)
		}},
		{"it copes with odd arguments and results", func(ctx context.Context, s Subject) error {
			odd := `{"id":9007199254740993,"":[null,"\u0000",{"a":[[]]}],"text":"` + strings.Repeat("長", 500_000) + `"}`
			return judges(ctx, s, policyCall(odd), `{"content":[{"type":"unheard-of"},7],"structuredContent":`+odd+`}`)
		}},
		{"it copes with a request that is no tool's call, and with an error",
			func(ctx context.Context, s Subject) error {
				read := sdk.Call{
					Caller:    "contract",
					Server:    "contract",
					Method:    protocol.ReadResource,
					Arguments: json.RawMessage(`{"uri":"note://check"}`),
				}
				return judges(ctx, s, read, `{"code":-32602,"message":"There is no such note."}`)
			}},
		{"it judges a result of 5 MiB", func(ctx context.Context, s Subject) error {
			image := strings.Repeat("AAAA", 5<<20/4)
			return judges(ctx, s, policyCall("{}"), `{"content":[{"type":"image","mimeType":"image/png","data":"`+image+`"}]}`)
		}},
		{"it takes many calls at once", func(ctx context.Context, s Subject) error {
			return together(func() error { return judges(ctx, s, policyCall("{}"), plainResult) })
		}},
	}
}

func policyCall(arguments string) sdk.Call {
	return sdk.Call{
		Caller: "contract", Server: "contract", Method: protocol.CallTool, Tool: "contract_check", RemoteTool: "check",
		Arguments: json.RawMessage(arguments), DryRun: true,
	}
}

func judges(ctx context.Context, s Subject, call sdk.Call, result string) error {
	policy := wire.NewPolicyClient(s.Conn, s.Settings)
	verdict, err := policy.CheckCall(ctx, call)
	if err = usable(verdict, err); err != nil {
		return fmt.Errorf("of a call: %w", err)
	} else if len(verdict.Replacement) > 0 && !verdict.Deny && call.Method != protocol.CallTool {
		return errors.New("it replaced the params of a request that is no tool's call, " +
			"which the host takes for a denial")
	}
	if err := usable(policy.CheckResult(ctx, call, json.RawMessage(result))); err != nil {
		return fmt.Errorf("of a result: %w", err)
	}
	return nil
}

func usable(v sdk.Verdict, err error) error {
	switch {
	case err != nil:
		return fmt.Errorf("it failed, which the host takes for a denial: %w", err)
	case (v.Deny || v.Ask) && v.Reason == "":
		return errors.New("it denied or asked, and gave no reason")
	case len(v.Replacement) > 0:
		if _, err := rawjson.Unambiguous(v.Replacement); err != nil {
			return errors.New("its replacement is not one JSON object with distinct keys")
		}
	}
	return nil
}
