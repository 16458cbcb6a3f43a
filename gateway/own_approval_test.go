package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mooring/mooring/gateway"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/sdk"
)

// sharedRows is a store whose rows do not expire.
type sharedRows struct {
	mu   sync.Mutex
	rows map[string][]byte
}

func (s *sharedRows) Get(_ context.Context, key string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rows[key], nil
}

func (s *sharedRows) Update(_ context.Context, key string, _ time.Duration, change func([]byte) ([]byte, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	row, err := change(s.rows[key])
	if err == nil {
		s.rows[key] = row
	}
	return err
}

// theOperator denies every call.
type theOperator struct{}

func (theOperator) Approve(context.Context, sdk.Approval) (sdk.Decision, error) {
	return sdk.Decision{Reason: "the operator was asked"}, nil
}

// A replica notes who has approved its last call.
type replica struct {
	*gateway.Handler
	t          *testing.T
	approvedBy atomic.Value
}

func newReplica(t *testing.T, hcl string, store host.Store, tokens ...gateway.Token) *replica {
	r := &replica{t: t}
	r.Handler = newGateway(t, hcl, func(o *host.Options) {
		o.Caller.Approver = theOperator{}
		o.OnCall = func(record host.CallRecord) { r.approvedBy.Store(record.ApprovedBy) }
	}).Handler(gateway.HandlerOptions{Key: "the replicas' key", Store: store})
	r.SetProvider(believing(new(atomic.Int32)))
	expect.OK(t, r.SetTokens(tokens))
	return r
}

// call is that of a modern client which shows forms. more has further params, each with a comma after it.
func (r *replica) call(token, tool, more string) string {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientCapabilities":{"elicitation":{}},"io.modelcontextprotocol/clientInfo":{"name":"editor"}}`
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,%s%s}}`, tool, more, meta)
	header := []string{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", tool}
	return serve(r.t.Context(), r, http.MethodPost, token, "", body, header...).Body.String()
}

// answering returns the params with which a client makes a choice in the form that it was sent.
func answering(t *testing.T, asked, choice string) string {
	var response struct{ Result struct{ RequestState string } }
	expect.Contains(t, asked, "Mooring: allow a call")
	expect.OK(t, json.Unmarshal([]byte(asked), &response))
	const params = `"requestState":%q,"inputResponses":{"0":{"action":"accept","content":{"decision":%q}}},`
	return fmt.Sprintf(params, response.Result.RequestState, choice)
}

func selfApproving(token gateway.Token) gateway.Token {
	token.ApprovesOwnCalls = true
	return token
}

func TestOnlyTheBlockThatAllowsACallLetsItsPersonApproveIt(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTP)
	drafts := selfApproving(group("drafts"))
	drafts.Servers, drafts.Tools.Exclude = []string{"dev"}, patterns(t, "dev_big")
	r := newReplica(t, s.Entry("dev", `approval = "always"`)+s.Entry("prod", `approval = "always"`), nil, drafts, group("all"))
	ann := `{"sub":"1","email":"ann@example.com","groups":["drafts","all"]}`

	expect.Contains(t, r.call(member("bob", "all"), "dev_echo", ""), "the operator was asked")
	expect.Contains(t, r.call(ann, "prod_echo", ""), "the operator was asked")
	expect.Contains(t, r.call(ann, "dev_big", ""), "the operator was asked")
	expect.Contains(t, r.call(ann, "dev_echo", answering(t, r.call(ann, "dev_echo", ""), "deny")), "did not accept it")
	s.Expect("call echo", 0)
	expect.Lacks(t, r.call(ann, "dev_echo", answering(t, r.call(ann, "dev_echo", ""), "once")), "isError")
	expect.Equal(t, r.approvedBy.Load(), "ann@example.com in editor")

	answer := answering(t, r.call(ann, "dev_echo", ""), "once")
	drafts.ApprovesOwnCalls = false
	expect.OK(t, r.SetTokens([]gateway.Token{drafts, group("all")}))
	expect.Contains(t, r.call(ann, "dev_echo", answer), "may no longer give it")
	s.Expect("call echo", 1)
}

func TestAPersonsApprovalCountsOnceAtAnyReplica(t *testing.T) {
	t.Parallel()
	s, store := testserver.Start(t, testserver.HTTP), &sharedRows{rows: map[string][]byte{}}
	hcl, staff := s.Entry("s", `approval = "always"`), selfApproving(group("staff"))
	first, second := newReplica(t, hcl, store, staff), newReplica(t, hcl, store, staff)
	ann, bob := member("ann", "staff"), member("bob", "staff")

	answer := answering(t, first.call(ann, "s_echo", ""), "once")
	expect.Contains(t, second.call(bob, "s_echo", answer), "not for this client")
	expect.Contains(t, second.call(ann, "s_echo", answer+`"arguments":{"text":"another"},`), "not for this client")
	s.Expect("call echo", 0)
	expect.Lacks(t, second.call(ann, "s_echo", answer), "rror")
	expect.Equal(t, second.approvedBy.Load(), "ann in editor")
	for _, r := range []*replica{first, second} {
		expect.Contains(t, r.call(ann, "s_echo", answer), "has been used")
	}
	s.Expect("call echo", 1)
}
