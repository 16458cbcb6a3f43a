package resolve

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/confine"
	"github.com/mooring/mooring/internal/secret/environ"
	"github.com/mooring/mooring/sdk"
)

// Server resolves an entry, all but its plugins' settings and state folders.
func (p *Pass) Server(entry config.Server) sdk.Server {
	path := func(key string, v config.Value) string { return p.resolver.Registry.Config.Abs(p.value(key, v)) }
	s := sdk.Server{
		Name:    entry.Name,
		URL:     p.url(entry.URL),
		Headers: p.headers(entry.Headers),
		TLS: sdk.TLS{
			CAFile:   path("tls.ca_file", entry.TLS.CAFile),
			CertFile: path("tls.cert_file", entry.TLS.CertFile),
			KeyFile:  path("tls.key_file", entry.TLS.KeyFile),
			Insecure: entry.TLS.Insecure,
		},
	}
	if !entry.Command.IsZero() {
		s.Command = p.command(entry)
	}
	if s.Command == nil || entry.Sandbox != nil && entry.Sandbox.Hosts != nil {
		s.Proxy = p.proxies()
	}
	return s
}

func (p *Pass) url(v config.Value) string {
	failures := len(p.errs)
	p.references.InURL = true
	address := strings.TrimSpace(p.value("url", v))
	p.references.InURL = false
	if u, err := url.Parse(address); !v.IsZero() && len(p.errs) == failures && (err != nil || u.Scheme == "") {
		p.fail("url", errors.New("once its references are filled in, it is not a valid URL"))
	}
	return address
}

func (p *Pass) headers(values map[string]config.Value) http.Header {
	headers := http.Header{}
	for name, value := range p.named("headers", values) {
		value = strings.TrimSpace(value)
		if !httpguts.ValidHeaderFieldValue(value) {
			p.fail("headers."+name, errors.New("its value holds a line break or another control character"))
		}
		headers.Set(name, value)
	}
	return headers
}

func (p *Pass) proxies() sdk.Proxy {
	return sdk.Proxy{HTTP: p.proxy("HTTP_PROXY"), HTTPS: p.proxy("HTTPS_PROXY"), Except: p.proxy("NO_PROXY")}
}

func (p *Pass) proxy(name string) string {
	upper, _ := p.references.Lookup(name)
	lower, _ := p.references.Lookup(strings.ToLower(name))
	value := cmp.Or(upper, lower)
	p.redactor.AddURL(value)
	p.redactor.AddURL("http://" + value) // A proxy's scheme is optional.
	return value
}

func (p *Pass) command(entry config.Server) *sdk.Command {
	c := &sdk.Command{Path: p.value("command", entry.Command)}
	p.learnEmbedded(c.Path)
	if strings.HasPrefix(c.Path, "~/") || filepath.Base(c.Path) != c.Path && c.Path != "" {
		c.Path = p.resolver.Registry.Config.Abs(c.Path)
	}
	for _, arg := range entry.Args {
		c.Args = append(c.Args, p.value("args", arg))
	}
	for i := range c.Args {
		if name, value := credentialIn(c.Args, i); value != "" {
			p.redactor.Add(name, value)
		}
		p.learnEmbedded(c.Args[i])
	}

	public := p.references
	public.Found = func(string, string) {}
	cwd, err := entry.Cwd.Resolve(public)
	p.fail("cwd", err)
	c.Dir = p.resolver.Registry.Config.Abs(cmp.Or(cwd, p.references.Project, "."))

	var file map[string]string
	if entry.EnvFile != "" {
		file, err = config.ReadDotenv(p.references.Abs(entry.EnvFile))
		p.fail("env_file", err)
	}
	policy := environ.Policy{Scrubbed: entry.ScrubbedEnv, Pass: entry.PassEnv}
	if policy.Scrubbed {
		policy.Referenced = p.resolver.referenced()
	}
	var folders []string
	for _, folder := range entry.SearchPath {
		folders = append(folders, p.resolver.Registry.Config.Abs(folder))
	}
	c.Env = environ.Without(withSearchPath(p.environment(policy, file, entry.Env), folders), entry.UnsetEnv)
	c.Sandbox = confine.Grants(entry.Sandbox, p.grant)
	return c
}

// environment returns a child's environment: what policy passes on, then file, then own.
func (p *Pass) environment(policy environ.Policy, file map[string]string, own map[string]config.Value) []string {
	env := policy.Build(p.environ(), file, p.named("env", own))
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		p.learn(name, value)
		if strings.Contains(value, "@") {
			p.redactor.AddURL(value)
		}
	}
	return env
}
