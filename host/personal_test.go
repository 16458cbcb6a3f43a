package host_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/testing/await"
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

// personalKeys gives each person the key that is under their subject.
func personalKeys(bySubject map[string]string) func(*host.Options) {
	return func(o *host.Options) {
		o.PersonalKey = func(_ context.Context, subject, _, _ string) (string, error) { return bySubject[subject], nil }
	}
}

const withOwnKey = `env = { OWN = personal("OWN") }`

func TestAPersonsKeyIsMaskedInTheirAnswersAndInRecords(t *testing.T) {
	t.Parallel()
	const key, audited = "key-of-ann", "audit {\npath = \"audit.log\"\narguments = true\n}\n"
	entry := testserver.Start(t, testserver.Stdio).Entry("s", perUser, withOwnKey)
	r := open(t, audited+entry, keysOfAnnAndBob, keepingHistory)
	ann := r.as("ann")

	expect.Equal(t, ann.call("s_fail", `{"text":"it is $OWN"}`).Text(), "it is REDACTED")
	ann.fails("s_refuse", `{"text":"it is $OWN"}`, host.ErrRefused, "it is REDACTED")
	ann.fails("s_"+key, "", host.ErrUnknownTool, "s_REDACTED")
	ann.call("s_add", `{"tools":[{"name":"new","description":"Has `+key+`","inputSchema":{"type":"object"}}]}`)
	set := awaitTool(t, ann.run, "s_new", true)
	expect.Equal(t, expect.Value(set.Lookup("s_new"))(t).Description, "Has REDACTED")

	audit := expect.File(t, filepath.Join(filepath.Dir(r.path), "audit.log"))
	expect.Contains(t, audit, "Has REDACTED")
	expect.Lacks(t, fmt.Sprintf("%s %s %+v %+v", audit, r.log, r.history(), ann.run.Servers()), key)
}

func TestAKeyThatAChildPrintsAsItFailsIsMasked(t *testing.T) {
	t.Parallel()
	entry := testserver.Start(t, testserver.Stdio, "-exit", "no such key: $OWN").Entry("s", perUser, withOwnKey)
	r := open(t, entry, keysOfAnnAndBob)
	expect.Error(t, r.as("ann").run.Connect(t.Context(), "s", nil), nil, "no such key: REDACTED")
	expect.Error(t, r.server("s").Instances[0].Err, nil, "no such key: REDACTED")
	expect.Error(t, r.Restart(t.Context(), "s"), nil, "no such key: REDACTED")
	await.Until(t, "the failure is logged", func() bool { return strings.Contains(r.log.String(), "key: REDACTED") })
	expect.Lacks(t, r.log.String(), "key-of-ann")
}

func TestAPersonsKeyChangesNothingForOthers(t *testing.T) {
	t.Parallel()
	const word = "arguments" // It is in the description of echo.
	for name, place := range map[string]string{
		"a header":           `headers = { Authorization = "Bearer ${personal("OWN")}" }`,
		"a variable":         `env = { API_TOKEN = personal("OWN") }`,
		"an address":         `env = { DATABASE = "postgres://ann:${personal("OWN")}@db/" }`,
		"a plugin's setting": `auth "oauth" {` + "\nclient_id = \"id\"\n" + `client_secret = personal("OWN")` + "\n}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kind := testserver.HTTP
			if strings.HasPrefix(place, "env") {
				kind = testserver.Stdio
			}
			entry := testserver.Start(t, kind).Entry("s", perUser, place)
			r := open(t, entry, personalKeys(map[string]string{"ann": word, "bob": "key-of-bob"}))
			expect.Equal(t, r.as("ann").call("s_fail", `{"text":"`+word+`"}`).Text(), "REDACTED")

			bob := r.as("bob")
			expect.Equal(t, bob.call("s_fail", `{"text":"`+word+` key-of-bob"}`).Text(), word+" REDACTED")
			expect.Contains(t, expect.Value(bob.run.Tools().Lookup("s_echo"))(t).Description, word)
		})
	}
}

func TestAKeyHidesNoNameInARecord(t *testing.T) {
	t.Parallel()
	const name = "ann-the-admin"
	server := testserver.Start(t, testserver.Stdio, "-tools", name+","+name+"2")
	entry := server.Entry("s", perUser, withOwnKey, `tools { exclude = ["`+name+`2"] }`)
	r := open(t, entry, personalKeys(map[string]string{name: name}), keepingHistory)
	ann := r.fork(host.Caller{Subject: name, Client: name, Claims: []byte(`{"email":"` + name + `"}`)})
	ann.call("s_"+name, "")
	ann.fails("s_"+name+"2", "", host.ErrUnknownTool)

	allowed, refused := r.history()[0], r.history()[1]
	expect.Equal(t, []string{allowed.Subject, allowed.Person, allowed.Client}, []string{name, name, name})
	expect.Equal(t, []string{allowed.Tool, allowed.RemoteTool}, []string{"s_" + name, name})
	expect.Equal(t, []string{refused.Tool, refused.WantedTool}, []string{"s_" + name + "2", name + "2"})
	await.Until(t, "the log names her", func() bool { return strings.Contains(r.log.String(), "subject="+name) })
}

func TestAMissingKeyHidesNoOtherFaultFromAReload(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTP)
	r := open(t, s.Entry("s", perUser), keysOfAnnAndBob)
	cy := r.as("cy")
	cy.call("s_echo", "")
	expect.Written(t, r.path, s.Entry("s", perUser, `headers = { X-Key = personal("OWN"), X-Team = "${UNSET_TEAM}" }`))
	_, err := r.Reload(t.Context(), r.config())
	expect.Error(t, err, host.ErrUnavailable, "UNSET_TEAM")
	cy.call("s_echo", "")
}
