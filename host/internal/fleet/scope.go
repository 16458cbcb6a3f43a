package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"unicode/utf8"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/resolve"
)

// A Viewer is what a caller says of itself that decides which instances it has.
type Viewer struct {
	// These are those of host.Caller.
	Subject, Project string
	ProjectIsRoot    bool
	// Session is the viewer's client, and SessionFolder the folder in which that client was started.
	// A viewer without one has no instance of an entry with scope "session".
	Session       *Session
	SessionFolder string
}

// A Key tells the instances of one entry apart. The zero key is that of a shared instance, and also that of the
// operator's own instance of an entry with scope "user".
type Key struct {
	Subject, Project string
	session          sessionKey
	// remote means that the instance serves clients on other machines.
	remote bool
	// rootless means that it is offered no roots. A root can replace the folders
	// that a server was told to keep to, so Mooring never makes one up.
	rootless bool
}

// target takes the session of the key's instance, or nil.
func (k Key) target(server *config.Server, session *Session) resolve.Target {
	target := resolve.Target{Server: *server, Project: k.Project, Subject: k.Subject}
	if session != nil {
		target.Environ = session.opts.Environ
	}
	return target
}

// A locator finds the keys of one caller's instances.
type locator struct {
	Viewer
	remote bool
	// fallback is the folder if the viewer names none.
	fallback                     string
	foundProject, foundOfSession foundFolder
}

// A foundFolder is a folder's one spelling, once that has been found. A folder that is missing may yet be made.
type foundFolder struct{ path atomic.Pointer[string] }

func (f *foundFolder) find(given string) (string, error) {
	if f.path.Load() == nil {
		path, err := projectFolder(given)
		if err != nil {
			return "", err
		}
		f.path.CompareAndSwap(nil, &path)
	}
	return *f.path.Load(), nil
}

func (l *locator) project() (string, error) {
	return l.foundProject.find(cmp.Or(l.Project, l.fallback))
}

var (
	errRemoteProject = errors.New(`it has scope = "project", and a client on another machine has no project here`)
	errNoSession     = errors.New(`it has scope = "session", and this caller has no session`)
)

// key has a case for each scope that an entry can have. With an error, it returns the key of the refusal.
func (l *locator) key(server *config.Server) (Key, error) {
	switch server.Scope {
	case config.ScopeShared:
		return Key{}, nil
	case config.ScopeUser:
		if !utf8.ValidString(l.Subject) {
			return Key{}, fmt.Errorf("the subject %q is not UTF-8", l.Subject)
		}
		return Key{Subject: l.Subject}, nil
	case config.ScopeProject:
		if l.remote && !server.ScopeImplied {
			return Key{}, errRemoteProject
		}
		project, err := l.project()
		rootless := l.remote || server.Roots == nil && !l.ProjectIsRoot
		return Key{Project: project, remote: l.remote, rootless: rootless}, err
	case config.ScopeSession:
		return l.keyInSession(server)
	}
	return Key{}, fmt.Errorf("its scope %d is unknown", server.Scope)
}

// sessionFor returns nil unless the entry has that scope.
func (l *locator) sessionFor(server *config.Server) *Session {
	if server.Scope != config.ScopeSession {
		return nil
	}
	return l.Session
}

// keyInSession offers the roots of a remote client only if the entry says so, since they name folders of this machine.
func (l *locator) keyInSession(server *config.Server) (Key, error) {
	if l.Session == nil {
		return Key{}, errNoSession
	}
	folder, err := l.foundOfSession.find(cmp.Or(l.SessionFolder, l.fallback))
	return Key{
		Project:  folder,
		session:  l.Session.key(server, l.Subject),
		remote:   l.remote,
		rootless: l.Session.opts.Roots == nil || l.remote && server.Roots == nil,
	}, err
}
