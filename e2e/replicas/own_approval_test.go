//go:build e2e && unix

package replicas_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mooring/mooring/e2e/oauth/rig"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

// twoReplicas are an office behind a balancer without affinity. Engineers approve their own calls.
type twoReplicas struct {
	*office
	server    *testserver.Instance
	addresses []string
	auditLogs []string
}

func startTwoReplicas(t *testing.T) *twoReplicas {
	d := &twoReplicas{office: newOffice(t), server: testserver.Start(t, testserver.HTTP)}
	store := databaseURL(startPostgres(t).address)
	for range 2 {
		address, auditLog := freeAddress(t), filepath.Join(t.TempDir(), "audit.jsonl")
		d.start(rig.NewMachine(t, fmt.Sprintf("store = %q\naudit { path = %q }\n", store, auditLog)+d.config(`
			client "engineers" {
				claims             = { groups = "eng" }
				approves_own_calls = true
			}
			client "sales" { claims = { groups = "sales" } }
		`+d.server.Entry("files", `approval = "always"`))), address)
		d.addresses, d.auditLogs = append(d.addresses, address), append(d.auditLogs, auditLog)
	}
	startBalancer(t, d.address, append(d.addresses, d.addresses[0]))
	return d
}

// approvers returns who has approved each call that was sent, sorted.
func (d *twoReplicas) approvers() (all []string) {
	for _, path := range d.auditLogs {
		for text := range strings.Lines(expect.File(d.t, path)) {
			var line struct {
				Outcome    string
				ApprovedBy string `json:"approved_by"`
			}
			if expect.OK(d.t, json.Unmarshal([]byte(text), &line)); line.Outcome == "ok" {
				all = append(all, line.ApprovedBy)
			}
		}
	}
	return slices.Sorted(slices.Values(all))
}

var approvalLink = regexp.MustCompile(`http\S+/account/approve/\S+`)

func TestAPersonApprovesTheirOwnCallByAForm(t *testing.T) {
	t.Parallel()
	d := startTwoReplicas(t)
	ann, bob := d.person("ann"), d.person("bob")
	bob.do("connect", "modern fills", "connected")
	expect.Lacks(t, bob.do("call", "files_echo", "denied"), "/account/")

	// The balancer takes turns, so most answers reach the replica that has not asked.
	for _, era := range []string{"legacy", "modern"} {
		ann.do("connect", era+" fills", "connected")
		for range 3 {
			expect.Equal(t, ann.do("call", "files_echo"), "{}")
		}
	}
	d.server.Expect("call echo", 6)
	expect.Equal(t, d.approvers(), slices.Repeat([]string{"ann in agent"}, 6))
}

func TestAPersonApprovesTheirOwnCallByALink(t *testing.T) {
	t.Parallel()
	d := startTwoReplicas(t)
	ann, cy := d.person("ann"), d.person("cy")
	ann.do("connect", "legacy", "connected")
	cy.do("connect", "modern", "connected")
	link := approvalLink.FindString(ann.do("call", "files_echo", "needs the user's approval"))

	cy.do("open", link, "This call is somebody else's")
	expect.Lacks(t, cy.do("markup", ""), "files_echo", "Allow")
	own := approvalLink.FindString(cy.do("call", "files_echo", "needs the user's approval"))
	cy.do("open", own, "Run files_echo as you?")
	cy.do("sendFormTo", link, "This call is somebody else's")
	ann.do("call", "files_echo", "needs the user's approval")
	d.server.Expect("call echo", 0)

	ann.do("open", link, "Run files_echo as you?")
	ann.do("tabTo", "Allow once", "reached")
	ann.do("enter", "", "You allowed this call, once")
	ann.look("approved")
	cy.do("call", "files_echo", "needs the user's approval")
	ann.do("call", "files_big", "needs the user's approval")
	ran := 0
	for _, address := range d.addresses {
		if !strings.Contains(callAs(t, address, ann.do("token", "access"), "files_echo"), "needs the user's approval") {
			ran++
		}
	}
	expect.Equal(t, ran, 1)
	ann.do("reload", "", "your agent has made it")

	cy.do("open", own, "Run files_echo as you?")
	cy.do("click", "Deny", "You denied this call")
	cy.do("call", "files_echo", "denied it on their account page")
	d.server.Expect("call echo", 1)

	for _, era := range []string{"legacy", "modern"} {
		cy.do("connect", era+" allows", "connected")
		expect.Equal(t, cy.do("call", "files_echo"), "{}")
	}
	expect.Equal(t, d.approvers(), []string{"ann on the account page", "cy on the account page", "cy on the account page"})

	const arguments = `{"path":"/srv/מסמכים/דוחות/a\u202efdp.exe","body":"<b>Dear all</b>,\nthe tide is late.","to":["a","b"]}`
	ann.do("open", approvalLink.FindString(ann.do("call", "files_echo "+arguments)), `a\u202efdp.exe`, "<b>Dear all</b>,\nthe tide")
	ann.look("approve")
}
