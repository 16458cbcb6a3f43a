package account

import (
	"bytes"
	"errors"
	"net/http"

	"github.com/mooring/mooring/cmd/mooring/internal/sso"
	"github.com/mooring/mooring/internal/text/printable"
)

// contentPolicy has no form-action, since browsers would apply that to a form's redirects too.
const contentPolicy = "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; " +
	"base-uri 'none'; frame-ancestors 'none'"

const maxFormBytes = 64 << 10

// A visit is one request of a browser's.
type visit struct {
	http.ResponseWriter
	req      *http.Request
	site     *site
	provider *sso.Provider
	// session is nil until [Page.signedIn] has found one.
	session *session
}

// A step answers a visit, unless it fails. Only a [*notice] is shown as it is.
type step func(*visit) error

func (p *Page) serve(s step) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cache-Control", "no-store")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		req.Body = http.MaxBytesReader(w, req.Body, maxFormBytes)
		v := &visit{ResponseWriter: w, req: req, site: p.site, provider: p.Provider()}
		var err error
		switch {
		case v.provider == nil:
			http.NotFound(w, req)
		case v.provider.ClientID == "":
			err = v.render(http.StatusOK, "agents.html", "Connect your agent", setupFor(v.provider))
		default:
			err = s(v)
		}
		if err != nil {
			p.fail(v, err)
		}
	})
}

// fail tells the browser that a step has failed, unless the browser has gone.
func (p *Page) fail(v *visit, err error) {
	n, isNotice := errors.AsType[*notice](err)
	switch {
	case isNotice:
		v.notify(n)
	case v.req.Context().Err() != nil:
	case v.isForm():
		p.warn("the account page failed", err)
		v.reportAt(v.formPage(), report{Server: v.req.PathValue("server"), Cause: causeOf(err)})
	default:
		p.warn("the account page failed", err)
		v.notify(&notice{
			Status: http.StatusServiceUnavailable,
			Title:  "This page cannot be shown now",
			Text:   causeOf(err).explain(""),
			Next:   &action{"Try again", v.req.URL.RequestURI()},
		})
	}
}

// warn is for what anybody can bring about.
func (p *Page) warn(message string, err error) {
	if p.strangers.Allow() {
		p.Log.Warn(message, "error", printable.Line(err.Error(), 500))
	}
}

func (v *visit) isForm() bool { return v.req.Method == http.MethodPost }

// formPage returns the page that has the visit's form. A server's forms are in the list, and any other form is sent
// to the address of its own page.
func (v *visit) formPage() string {
	if v.req.PathValue("server") != "" {
		return Path
	}
	return v.req.URL.EscapedPath()
}

// redirect takes a path of the page, or a whole URL. It returns nil, so that a step can end with it.
func (v *visit) redirect(address string) error {
	http.Redirect(v, v.req, v.site.at(address), http.StatusSeeOther)
	return nil
}

// A frame is what the layout is given. Its template "main" gets the frame too.
type frame struct {
	Title   string
	Session *session
	Content any
}

// render answers with the view of a file in templates, which finds content as .Content.
func (v *visit) render(status int, view, title string, content any) error {
	var page bytes.Buffer
	if err := v.site.views()[view].Execute(&page, frame{title, v.session, content}); err != nil {
		return err
	}
	v.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.WriteHeader(status)
	_, _ = page.WriteTo(v) // The browser has gone.
	return nil
}

func (v *visit) notify(n *notice) {
	if err := v.render(n.Status, "notice.html", n.Title, n); err != nil {
		http.Error(v, n.Title, n.Status)
	}
}
