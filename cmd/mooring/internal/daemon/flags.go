package daemon

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/window"
	"github.com/mooring/mooring/host/config"
)

// Flags are those of mooring serve.
type Flags struct {
	Stdio, Search, Watch, NoAuth, NoWorker bool
	Listen, TLSCert, TLSKey                string
	Expose                                 Exposure
	// Server, if set, is the one server that the endpoint is.
	Server string
	// Narrowing is --only and --except.
	Narrowing control.Narrowing
	// Agent, if set, is the agent that has started the command, as mooring agent names it.
	Agent          string
	Hosts, Origins []string
	// PublicURL ends in neither a slash nor /mcp, once the flags are checked.
	PublicURL string
	// Window is not a flag. It is the process that has started the command.
	Window window.Window
	// Folder is not a flag. It is where the command was started, which may since have been deleted or made anew.
	Folder string
	// Resumed is not a flag. It means that the client of Stdio has had another worker, as in [control.Request].
	Resumed          bool
	Drain, StartWait time.Duration
	// Place is not a flag either. It is that of the worker. One that has started by itself ends Idle after its last agent.
	Place control.Place
	Idle  time.Duration
}

// Exposure is the value of --expose.
type Exposure []string

// Covers reports whether clients are offered a server.
func (e Exposure) Covers(s *config.Server) bool {
	if s.Disabled || s.Expose != nil {
		return !s.Disabled && *s.Expose
	}
	return slices.Contains(e, "*") || slices.Contains(e, s.Name)
}

// Covers reports whether the clients of the flags' endpoint are offered a server.
func (f Flags) Covers(s *config.Server) bool {
	if slices.Contains(s.DisabledFor, f.Agent) || !f.Narrowing.Keeps(s.Name) {
		return false
	} else if f.Server == "" {
		return f.Expose.Covers(s)
	}
	return s.Name == f.Server && Exposure{f.Server}.Covers(s)
}

// MayBeEntry reports whether serve --stdio --server may be started for a name. That holds of a server that is
// disabled or waits for trust, and of any name under an agent. The client then has no tools, and gets them when the
// server comes.
func MayBeEntry(cfg *config.Config, name, agent string) bool {
	if i := slices.IndexFunc(cfg.Servers, func(s config.Server) bool { return s.Name == name }); i >= 0 {
		return cfg.Servers[i].Expose == nil || *cfg.Servers[i].Expose || agent != ""
	}
	return agent != "" || slices.ContainsFunc(cfg.Waiting(), func(p config.ProjectPart) bool { return p.Server == name })
}

// Attachment returns the request with which the client of the flags' stream attaches to a worker.
func (f Flags) Attachment() control.Request {
	return control.Request{
		Op:        control.Attach,
		Expose:    f.Expose,
		Search:    f.Search,
		Only:      f.Server,
		Agent:     f.Agent,
		Narrowing: f.Narrowing,
		Resumed:   f.Resumed,
		StartWait: f.StartWait,
		Window:    f.Window,
		Project:   f.Folder,
		Environ:   os.Environ(),
	}
}

// NeedsProject reports whether an entry is refused to clients of --listen.
func NeedsProject(s config.Server) bool { return s.Scope == config.ScopeProject && !s.ScopeImplied }

// NormalizeOrigins checks PublicURL and Origins, and spells them as a browser would.
func (f *Flags) NormalizeOrigins() (err error) {
	for i, origin := range f.Origins {
		if f.Origins[i], err = normalOrigin(origin); err != nil {
			return fmt.Errorf("--allow-origin: %w", err)
		}
	}
	if f.PublicURL == "" {
		return nil
	}
	if f.PublicURL, err = normalPublicURL(f.PublicURL); err != nil {
		return fmt.Errorf("--public-url: %w", err)
	}
	return nil
}

// isOrigin reports whether a URL has a scheme and one host, and nothing else.
func isOrigin(u *url.URL) bool {
	isBare := strings.TrimSuffix(u.String(), "/") == u.Scheme+"://"+u.Host
	return isBare && u.Host != "" && !strings.Contains(u.Host, "*")
}

func normalOrigin(address string) (string, error) {
	u, err := url.Parse(strings.ToLower(address))
	if err != nil || !isOrigin(u) {
		return "", errors.New("it takes a scheme and a host with no path or wildcard, such as https://mcp.example.com")
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(u.Host, usualPort), nil
}
