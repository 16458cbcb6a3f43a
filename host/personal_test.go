package host_test

import (
	"context"
	"strings"
	"testing"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/sdk"
)

// keysOfAnnAndBob gives each of them the key "key-of-NAME".
func keysOfAnnAndBob(o *host.Options) {
	o.PersonalKey = func(_ context.Context, subject, _, _ string) (string, error) {
		return map[string]string{"ann": "key-of-ann", "bob": "key-of-bob"}[subject], nil
	}
}

func TestEachPersonsChildHasTheirKeyAndNoOther(t *testing.T) {
	t.Setenv("OWN", "key-of-the-operator")
	entry := testserver.Start(t, testserver.Stdio).Entry("s", perUser, `inherit_env = "scrubbed"`, `env = { GIVEN = personal("OWN") }`)
	r := open(t, entry, keysOfAnnAndBob)
	for caller, key := range map[string]string{"": "key-of-the-operator", "ann": "key-of-ann", "bob": "key-of-bob"} {
		env := strings.Join(r.fork(host.Caller{Subject: caller}).inspect("s").Env, "\n")
		expect.Contains(t, env, "GIVEN="+key)
		expect.Equal(t, strings.Count(env, "key-of-"), 1)
	}
	cy := r.fork(host.Caller{Subject: "cy"})
	expect.Error(t, cy.run.Connect(t.Context(), "s", nil), sdk.ErrLoginRequired, `"OWN": it has not been entered`)
	expect.Equal(t, names(cy.run.Tools().List()), "s_sign_in")
	expect.Lacks(t, r.log.String(), "key-of-")
}

func TestAReloadMayAskPeopleForAKeyThatTheyLack(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTP)
	r := open(t, s.Entry("s", perUser), keysOfAnnAndBob)
	cy := r.fork(host.Caller{Subject: "cy"})
	cy.call("s_echo", "")
	expect.Equal(t, r.reload(s.Entry("s", perUser, `headers = { X-Key = personal("OWN") }`)).Restarted, []string{"s"})
	expect.Error(t, cy.run.Connect(t.Context(), "s", nil), sdk.ErrLoginRequired)
	expect.Equal(t, r.fork(host.Caller{Subject: "ann"}).inspect("s").Header["X-Key"], []string{"key-of-ann"})
}
