//go:build unix

package approvalweb

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/sdk"
	"github.com/mooring/mooring/sdk/sdktest"
)

// A person has an approver, and a browser that only notes its links.
type person struct {
	*approver
	t              *testing.T
	links, address string
}

func newPerson(t *testing.T) person {
	p := person{approver: Plugin().Approver.(*approver), t: t, links: filepath.Join(t.TempDir(), "links")}
	expect.Written(t, p.links, "")
	t.Setenv("BROWSER", "sh -c 'echo $0 >> "+p.links+"'")
	served := expect.Value(p.page())(t)
	p.address = "http://" + served.host + "/" + served.secret + "/"
	return p
}

func (p person) send(method, address string, form url.Values, headers ...string) (status int, body string) {
	req := expect.Value(http.NewRequest(method, address, strings.NewReader(form.Encode())))(p.t)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := http.DefaultClient.Do(req)
	expect.OK(p.t, err)
	defer resp.Body.Close()
	return resp.StatusCode, string(expect.Value(io.ReadAll(resp.Body))(p.t))
}

func (p person) waiting() []*question {
	waiting, _ := p.board.all()
	return waiting
}

func (p person) read() (id, html string) {
	await.Until(p.t, "a question waits", func() bool { return len(p.waiting()) > 0 })
	_, html = p.send("GET", p.address, nil)
	return p.waiting()[0].ID, html
}

func (p person) answer(id, form string) string {
	_, body := p.send("POST", p.address+"answer", expect.Value(url.ParseQuery(form+"&id="+id))(p.t))
	return body
}

func later[Q, A any](t *testing.T, ask func(context.Context, Q) (A, error), q Q) <-chan A {
	answers := make(chan A, 1)
	go func() {
		answer, _ := ask(t.Context(), q)
		answers <- answer
	}()
	return answers
}

func TestContract(t *testing.T) {
	p := newPerson(t)
	go func() {
		for ; t.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
			for _, q := range p.waiting() {
				choice := "decline"
				if q.Call != nil {
					choice = "deny"
				}
				if resp, err := http.PostForm(p.address+"answer", url.Values{"id": {q.ID}, "choice": {choice}}); err == nil {
					_ = resp.Body.Close()
				}
			}
		}
	}()
	sdktest.Approver(t, p.approver, sdktest.Options{})
}

func TestOnlyThePersonCanReadOrAnswer(t *testing.T) {
	p := newPerson(t)
	decided := later(t, p.Approve, sdk.Approval{Tool: "the_tool"})
	await.Until(t, "a browser is started", func() bool { return strings.HasSuffix(expect.File(t, p.links), "\n") })
	link, id := strings.TrimSpace(expect.File(t, p.links)), p.waiting()[0].ID
	allow, root := url.Values{"id": {id}, "choice": {"run"}}, link[:strings.LastIndex(link, "/")]
	refused := func(status int, body string) {
		t.Helper()
		expect.Equal(t, status >= 400 && len(p.waiting()) == 1, true)
		expect.Lacks(t, body, "the_tool", id)
	}
	for _, path := range []string{"/", "/state", "/questions/" + id, "/WRONG/", "/WRONG/state"} {
		refused(p.send("GET", root+path, nil))
	}
	refused(p.send("POST", root+"/answer", allow))
	for _, header := range [][]string{{"Host", "rebound.example"}, {"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}} {
		refused(p.send("GET", link, nil, header...))
		refused(p.send("GET", p.address, nil, header...))
		refused(p.send("POST", p.address+"answer", allow, header...))
	}
	refused(p.send("POST", p.address+"answer", allow, "Origin", "http://127.0.0.1:1"))
	refused(p.send("GET", p.address+"answer?"+allow.Encode(), nil))

	_, html := p.send("GET", link, nil)
	expect.Contains(t, html, "the_tool")
	refused(p.send("GET", link, nil))
	expect.Contains(t, p.answer(id, "choice=run"), "handed to Mooring")
	expect.Equal(t, await.Next(t, decided), sdk.Decision{Allow: true, ForRun: true})
	expect.Contains(t, p.answer(id, "choice=deny"), "too late")
}

func TestTextStaysTextAndNoneIsLeftOut(t *testing.T) {
	const markup = "<script>x</script>\u202e"
	deep := strings.Repeat("[", 50) + `"innermost"` + strings.Repeat("]", 50)
	for arguments, want := range map[string]string{
		`{"<script>k":["<script>v\u202e",{"n":9007199254740993}],"":""}`: "9007199254740993",
		`{"<script>א":["/א/<script>","א <script>/ב/ג\t<script>"]}`:       "ג",
		`{"a":` + deep + `}`: "innermost",
		`{"a":[` + strings.Repeat("1,", 5000) + `"last"]}`: "last",
	} {
		p := newPerson(t)
		decided := later(t, p.Approve, sdk.Approval{
			Tool: markup, RemoteTool: markup, Server: markup, Client: markup, Project: markup, Description: markup, Reason: markup, Arguments: []byte(arguments),
		})
		id, html := p.read()
		expect.Contains(t, html, want, `&lt;script&gt;x&lt;/script&gt;<mark dir="ltr" title="A hidden character">\u202e</mark>`)
		expect.Lacks(t, html, "<script>", "\u202e", "Allow for this run")
		expect.Contains(t, p.answer(id, "choice=run"), "not one of this question's choices")
		p.answer(id, "choice=deny")
		expect.Equal(t, await.Next(t, decided).Allow, false)
	}
}

func TestAFormIsCheckedAndTyped(t *testing.T) {
	p := newPerson(t)
	answered := later(t, p.Elicit, sdk.Elicitation{Schema: []byte(`{"required":["name"],"properties":{
		"name":{"type":"string","minLength":2}, "age":{"type":"integer","default":30}, "ok":{"type":"boolean"}, "note":{"type":"string"},
		"size":{"type":"string","enum":["2","1"]}, "tags":{"type":"array","default":["a,b"],"items":{"enum":["a,b","c"]}}}}`)})
	id, html := p.read()
	expect.Contains(t, html, `value="30"`, `name="f5" value="0" checked`)
	expect.Contains(t, p.answer(id, "choice=accept&f0=A&f1=31"), `{"f0":"its length must be at least 2"}`)
	p.answer(id, "choice=accept&f0=Ada&f1=31&f2=1&f3=&f4=1")
	expect.Equal(t, string(await.Next(t, answered).Content), `{"name":"Ada","age":31,"ok":false,"size":"1","tags":[]}`)

	answered = later(t, p.Elicit, sdk.Elicitation{URL: "http://xn--pple-43d.example/a"})
	id, html = p.read()
	expect.Contains(t, html, "international letters", "not https", `rel="noopener noreferrer"`)
	p.answer(id, "choice=accept")
	expect.Equal(t, await.Next(t, answered), sdk.Answer{Action: sdk.Accept})
	_, err := p.Elicit(t.Context(), sdk.Elicitation{URL: "javascript:x"})
	expect.Error(t, err, nil, "not an http")
}

func TestThePageReportsTheHostsOutcome(t *testing.T) {
	p := newPerson(t)
	decided := later(t, p.Approve, sdk.Approval{QuestionID: "Q"})
	id, _ := p.read()
	reported := make(chan string, 1)
	go func() { reported <- p.answer(id, "choice=once") }()
	expect.Equal(t, await.Next(t, decided).Allow, true)
	p.Settle(t.Context(), sdk.Outcome{QuestionID: "Q", Ending: sdk.Denied, Summary: "Denied elsewhere."})
	expect.Contains(t, await.Next(t, reported), "Your answer came too late. Denied elsewhere.")
}

func TestWithoutABrowserItFailsAtOnce(t *testing.T) {
	p := newPerson(t)
	t.Setenv("BROWSER", "false")
	_, err := p.Approve(t.Context(), sdk.Approval{})
	expect.Error(t, err, nil, "no browser")
	expect.Lacks(t, err.Error(), "127.0.0.1")
}

func TestAHiddenTabIsEnoughWhereNoBrowserStarts(t *testing.T) {
	p := newPerson(t)
	t.Setenv("BROWSER", "false")
	p.send("GET", p.address+"state?hidden", nil)
	opener := expect.Value(p.page())(t).opener
	expect.OK(t, opener.bringUp(t.Context(), newQuestion(t.Context(), "")))
}
