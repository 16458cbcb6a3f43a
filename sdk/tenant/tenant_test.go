package tenant_test

import (
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/sdk/tenant"
)

func TestOnlyOneWholeSegmentOfThePathIsFilledIn(t *testing.T) {
	const template = "https://login.example.com/{tenantid}/v2.0"
	for _, c := range []struct{ template, issuer, want string }{
		{template, "https://login.example.com/1234/v2.0", "1234"},
		{template, "https://login.example.com/organizations/v2.0", "organizations"},
		{template, "https://login.example.net/1234/v2.0", ""},
		{template, "http://login.example.com/1234/v2.0", ""},
		{template, "https://login.example.com/1234/v1.0", ""},
		{template, "https://login.example.com/12/34/v2.0", ""},
		{template, "https://login.example.com//v2.0", ""},
		{template, "https://login.example.com/../v2.0", ""},
		{template, "https://login.example.com/a?b/v2.0", ""},
		{template, template, ""},
		{"https://{tenantid}/v2.0", "https://login.example.com/v2.0", ""},
		{"https://login.example.com/t-{tenantid}", "https://login.example.com/t-1", ""},
		{"https://login.example.com/1234", "https://login.example.com/1234", ""},
	} {
		expect.Equal(t, tenant.In(c.template, c.issuer), c.want)
	}
}
