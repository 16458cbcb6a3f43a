package approvalweb

import (
	"bytes"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"html/template"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mooring/mooring/plugins/internal/display"
	"github.com/mooring/mooring/plugins/markup"
)

//go:embed assets
var assets embed.FS

//go:embed templates
var templates embed.FS

// A page is the server of the one page, below a path that is its secret.
type page struct {
	board        *board
	opener       *opener
	host, secret string
	template     *template.Template
}

func listen(b *board) (*page, error) {
	parsed, err := template.New("").Funcs(template.FuncMap{
		"lines": markup.Lines, "line": markup.Line, "hasHidden": markup.HasHidden, "hints": display.Hints,
	}).ParseFS(templates, "templates/*.html")
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &page{board: b, host: listener.Addr().String(), secret: rand.Text(), template: parsed}
	p.opener = &opener{origin: "http://" + p.host, links: map[string]time.Time{}}
	server := &http.Server{Handler: p.guard(p.routes()), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // It lasts as long as the process.
	return p, nil
}

func (p *page) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", p.showAll)
	mux.HandleFunc("GET /questions/{id}", p.showOne)
	mux.HandleFunc("GET /state", p.sendState)
	mux.HandleFunc("POST /answer", p.answer)
	mux.Handle("GET /assets/", http.FileServerFS(assets))
	return http.NewCrossOriginProtection().Handler(http.StripPrefix("/"+p.secret, mux))
}

// guard lets through only what the page itself, or a person who has its address, asks for.
func (p *page) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy",
			"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "+
				"form-action 'self'; frame-ancestors 'none'; base-uri 'none'")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		first, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		case r.Host != p.host || !slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site")):
			http.Error(w, "This page is not for other sites.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(first), []byte(p.secret)) == 1:
			next.ServeHTTP(w, r)
		case p.opener.useLink(first):
			http.Redirect(w, r, "/"+p.secret+"/", http.StatusSeeOther)
		default:
			const message = "This link has been used, or is not one of Mooring's. " +
				"To open the page again, run: mooring approve --open"
			http.Error(w, message, http.StatusNotFound)
		}
	})
}

func (p *page) showAll(w http.ResponseWriter, _ *http.Request) {
	waiting, _ := p.board.all()
	p.opener.noteInSight(waiting)
	p.render(w, "page.html", waiting)
}

// showOne sends nothing for a question that has ended since the tab heard of it.
func (p *page) showOne(w http.ResponseWriter, r *http.Request) {
	var found []*question
	if q := p.board.find(r.PathValue("id")); q != nil {
		found = append(found, q)
	}
	p.render(w, "cards", found)
}

func (p *page) render(w http.ResponseWriter, name string, questions []*question) {
	var html bytes.Buffer
	if err := p.template.ExecuteTemplate(&html, name, questions); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = html.WriteTo(w)
}
