package account

import (
	"bytes"
	"encoding/json"
	"html/template"
	"net/http"
	"slices"
	"time"

	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/secret/seal"
	"github.com/mooring/mooring/plugins/markup"
)

var noSuchApproval = &notice{
	Status: http.StatusGone,
	Title:  "This call is no longer waiting",
	Text:   "If you still want it, ask your agent to make it again.",
	Next:   toServers,
}

// An approvalView is a call as its person is shown it.
type approvalView struct {
	Tool, Server, Client, Reason template.HTML
	Arguments                    []argument
	// Outcome is empty while the call waits. Failure says why the last answer was not taken.
	Outcome, Failure string
	Allowed          bool
	Path, Proof      string
}

type argument struct{ Name, Value template.HTML }

// openLink returns the ID of the approval that the visit's link stands for, if that is the session's own.
func (all Approvals) openLink(v *visit, s *session) (id string, _ error) {
	l, ok := seal.FromText[approvalLink](all.page.site.key, []byte(approvalPurpose), v.req.PathValue("link"))
	if !ok {
		const advice = "Copy all of it, or ask your agent to make the call again."
		return "", &notice{Status: brokenLink.Status, Title: brokenLink.Title, Text: advice, Next: toServers}
	} else if l.Subject != s.Subject {
		all.page.Log.Warn("the link of a call was opened by somebody else", "for", l.Subject, "by", s.Subject)
		return "", &notice{
			Status: http.StatusForbidden, Title: "This call is somebody else's",
			Text: "You are signed in as " + s.Name + ". Only the person whose agent made the call can answer it.",
			Next: &action{"Sign in as somebody else", signInPath(v.req.URL.EscapedPath(), true)},
		}
	}
	return l.ID, nil
}

func (all Approvals) show(v *visit, s *session) error {
	id, err := all.openLink(v, s)
	if err != nil {
		return err
	}
	a, err := all.find(v.req.Context(), s.Subject, func(a approval) bool { return a.ID == id })
	if err != nil {
		return err
	} else if a.ID == "" {
		return noSuchApproval
	}
	view := approvalView{
		Tool: markup.Line(a.Tool), Server: markup.Line(a.Server), Arguments: argumentsOf(a.Arguments),
		Outcome: a.outcome(), Allowed: a.Allowed && (a.Used || a.isOpen()),
		Path: v.req.URL.EscapedPath(), Proof: s.Proof,
	}
	if a.Client != "" {
		view.Client = markup.Line(a.Client)
	}
	if a.Reason != "" {
		view.Reason = markup.Line(a.Reason)
	}
	if told := v.report(); told.Cause != "" && a.isWaiting() {
		view.Failure = "Your answer was not taken. " + told.Cause.explain("")
	}
	return v.render(http.StatusOK, "approve.html", "Approve a call", view)
}

// answer takes only the first answer. The page that it leads to says what has become of the call.
func (all Approvals) answer(v *visit, s *session) error {
	id, err := all.openLink(v, s)
	choice := v.req.PostFormValue("choice")
	if err != nil || choice != "allow" && choice != "deny" {
		return v.redirect(v.formPage())
	}
	if err := all.change(v.req.Context(), s.Subject, func(list []approval) []approval {
		if i := slices.IndexFunc(list, func(a approval) bool { return a.ID == id && a.isWaiting() }); i >= 0 {
			list[i].By, list[i].Allowed = s.Name+" on the account page", choice == "allow"
			list[i].Expires = time.Now().Add(decisionLifetime)
		}
		return list
	}); err != nil {
		return err
	}
	return v.redirect(v.formPage())
}

func (a approval) outcome() string {
	switch {
	case a.isWaiting():
		return ""
	case a.By == "":
		return "Nobody answered in time, so the call has not run. If you still want it, ask your agent again."
	case !a.Allowed:
		return "You denied this call."
	case a.Used:
		return "You allowed this call, and your agent has made it."
	case a.isOpen():
		return "You allowed this call, once. Return to your agent. If it is not waiting, have it repeat the call."
	}
	return "You allowed this call, and your agent did not make it in time. That approval has ended."
}

// argumentsOf shows a text as it reads, and any other value as JSON.
func argumentsOf(raw json.RawMessage) (arguments []argument) {
	const maxContainers = 1000 // Indenting deeper nesting would swell it many times over.
	members, _ := rawjson.ParseObject(raw)
	for _, m := range members {
		var indented bytes.Buffer
		text := string(m.Value)
		if m.Value[0] == '"' && len(m.Value) > len(`""`) {
			text = rawjson.String(m.Value)
		} else if bytes.Count(m.Value, []byte("["))+bytes.Count(m.Value, []byte("{")) <= maxContainers &&
			json.Indent(&indented, m.Value, "", "  ") == nil {
			text = indented.String()
		}
		arguments = append(arguments, argument{markup.Line(m.Key), markup.Lines(text)})
	}
	return arguments
}
