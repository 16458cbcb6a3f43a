package account

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/store"
	"github.com/mooring/mooring/internal/secret/seal"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/sdk"
)

func TestApprovalsExpireAndAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := newSite("https://mcp.example.com", seal.NewKey("a key", "a test"))
		all := ApprovalsOn(&Page{Options: Options{Store: new(store.Memory)}, site: site})
		take := func(key string, size int) (*sdk.Decision, error) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			arguments := fmt.Appendf(nil, `{"text":%q}`, strings.Repeat("x", size))
			decision, _, err := all.Take(ctx, key, sdk.Approval{Subject: "ann", Arguments: arguments})
			return decision, err
		}
		kept := func() []approval { return *expect.Value(approvals.get(t.Context(), all.page.Store, "ann"))(t) }

		expect.Value(take("a", 1))(t)
		expect.Value(take("a", 1))(t)
		expect.Equal(t, len(kept()), 1)
		expect.OK(t, all.change(t.Context(), "ann", func(list []approval) []approval {
			list[0].By, list[0].Allowed = "ann", true
			return list
		}))
		time.Sleep(time.Minute)
		expect.Equal(t, expect.Value(take("a", 1))(t), nil)
		expect.Contains(t, kept()[0].outcome(), "did not make it in time")

		for i := range 2 * maxApprovals {
			expect.Value(take(fmt.Sprint(i), 1))(t)
		}
		expect.Equal(t, len(kept()), maxApprovals)
		for _, key := range []string{"b", "c", "d"} {
			expect.Value(take(key, 400<<10))(t)
		}
		expect.Equal(t, len(kept()), 2)
		_, err := take("e", maxApprovalBytes)
		expect.Error(t, err, nil, "512 KiB")
	})
}
