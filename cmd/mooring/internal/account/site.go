package account

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"sync"

	"github.com/mooring/mooring/internal/secret/seal"
	"github.com/mooring/mooring/internal/text/printable"
)

//go:embed assets templates
var files embed.FS

// A site is the page as browsers reach it. Every path in this package begins with [Path], and gets the path of
// --public-url only on its way to a browser.
type site struct {
	// url is --public-url, and prefix is its path.
	url, prefix string
	isHTTPS     bool
	// key seals what a browser carries.
	key seal.Key
	// views returns the templates, by the names of their files.
	views func() map[string]*template.Template
}

func newSite(publicURL string, key seal.Key) *site {
	u, _ := url.Parse(publicURL) // It has been checked.
	s := &site{url: publicURL, prefix: u.Path, isHTTPS: u.Scheme == "https", key: key}
	s.views = sync.OnceValue(s.parseViews)
	return s
}

// parseViews puts each view into the layout. A view defines "main", and writes each path as {{at PATH}}.
func (s *site) parseViews() map[string]*template.Template {
	functions := template.FuncMap{"text": printable.Text, "at": s.at}
	layout := template.New("layout.html").Funcs(functions)
	template.Must(layout.ParseFS(files, "templates/parts/*.html"))
	views := map[string]*template.Template{}
	entries, _ := files.ReadDir("templates")
	for _, file := range entries {
		if !file.IsDir() {
			views[file.Name()] = template.Must(template.Must(layout.Clone()).ParseFS(files, "templates/"+file.Name()))
		}
	}
	return views
}

// at returns a path of the page as a browser must ask for it. It leaves a whole URL as it is.
func (s *site) at(address string) string {
	if address != "" && address[0] == '/' {
		return s.prefix + address
	}
	return address
}

// serveAsset has browsers ask each time whether their copy is current, so that none runs an earlier release's script.
func serveAsset(w http.ResponseWriter, req *http.Request) {
	name := "assets/" + req.PathValue("name")
	content, err := files.ReadFile(name)
	if err != nil {
		http.NotFound(w, req)
		return
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	w.Header().Set("X-Content-Type-Options", "nosniff")
	http.ServeFileFS(w, req, files, name)
}

func serverPath(server string) string { return Path + "/servers/" + url.PathEscape(server) }
