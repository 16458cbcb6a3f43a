package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"unicode/utf8"

	"github.com/mooring/mooring/host/config"
)

// A Viewer is what a caller says of itself that decides which instances it has. Its fields are those of host.Caller.
type Viewer struct {
	Subject, Project string
	ProjectIsRoot    bool
}

// A Key tells the instances of one entry apart. The zero key is that of a shared instance, and also that of the
// operator's own instance of an entry with scope "user".
type Key struct {
	Subject, Project string
	// remote means that the instance serves clients on other machines.
	remote bool
	// rootless means that it is not given its project as a root. A root can replace the folders
	// that a server was told to keep to, so Mooring never makes one up.
	rootless bool
}

// A locator finds the keys of one caller's instances.
type locator struct {
	Viewer
	remote bool
	// fallback is the project if the viewer names none.
	fallback string
	// folder is the project's one spelling, once that has been found. A folder that is missing may yet be made.
	folder atomic.Pointer[string]
}

func (l *locator) project() (string, error) {
	if l.folder.Load() == nil {
		folder, err := projectFolder(cmp.Or(l.Project, l.fallback))
		if err != nil {
			return "", err
		}
		l.folder.CompareAndSwap(nil, &folder)
	}
	return *l.folder.Load(), nil
}

var errRemoteProject = errors.New(`it has scope = "project", and a client on another machine has no project here`)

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
	case config.ScopeProject, config.ScopeSession:
		if l.remote && !server.ScopeImplied {
			return Key{}, errRemoteProject
		}
		project, err := l.project()
		rootless := l.remote || server.Roots == nil && !l.ProjectIsRoot
		return Key{Project: project, remote: l.remote, rootless: rootless}, err
	}
	return Key{}, fmt.Errorf("its scope %d is unknown", server.Scope)
}
