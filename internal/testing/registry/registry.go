// Package registry serves packages to npm and to uv on loopback.
package registry

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
)

// A Registry is npm's under /npm, and a simple index of Python's under /simple. Its methods may be called
// concurrently.
type Registry struct {
	server *httptest.Server

	mu sync.Mutex
	// modules and distributions have the releases of each name, oldest first.
	modules       map[string][]module
	distributions map[string][]distribution
	// files has what can be downloaded, by its name under /files.
	files     map[string][]byte
	downloads map[string]int
	token     string
	// beforeDownload may be nil.
	beforeDownload func()
}

// Start returns a registry that has no package.
func Start() *Registry {
	r := &Registry{
		modules: map[string][]module{}, distributions: map[string][]distribution{},
		files: map[string][]byte{}, downloads: map[string]int{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /npm/{name...}", r.serveModule)
	mux.HandleFunc("GET /simple/{name}/", r.serveDistribution)
	mux.HandleFunc("GET /files/{name}", r.serveFile)
	r.server = httptest.NewServer(r.guarded(mux))
	return r
}

// Close takes the registry down. It may be called more than once.
func (r *Registry) Close() { r.server.Close() }

// Host returns the registry's address and port.
func (r *Registry) Host() string { return r.server.Listener.Addr().String() }

// NPM returns what npm's setting registry must be.
func (r *Registry) NPM() string { return r.server.URL + "/npm/" }

// Index returns the URL of the index for uv.
func (r *Registry) Index() string { return r.server.URL + "/simple" }

// RequireToken refuses each request that has the token neither as its bearer's nor as its password.
func (r *Registry) RequireToken(token string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.token = token
}

// BeforeDownload has each download wait until f returns.
func (r *Registry) BeforeDownload(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.beforeDownload = f
}

// Downloads says how often a file has been fetched.
func (r *Registry) Downloads(file string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.downloads[file]
}

func (r *Registry) guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.mu.Lock()
		token := r.token
		r.mu.Unlock()
		_, password, _ := req.BasicAuth()
		if password != token && strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ") != token {
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		w.Header().Set("Cache-Control", "no-cache")
		next.ServeHTTP(w, req)
	})
}

func (r *Registry) serveFile(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	data, found := r.files[req.PathValue("name")]
	r.downloads[req.PathValue("name")]++
	wait := r.beforeDownload
	r.mu.Unlock()
	if !found {
		http.NotFound(w, req)
		return
	}
	if wait != nil {
		wait()
	}
	_, _ = w.Write(data)
}

func (r *Registry) urlOf(file string) string { return r.server.URL + "/files/" + file }
