package confine

import (
	"cmp"
	"slices"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/sdk"
)

// A Server is one instance of an entry that has a command.
type Server struct {
	Entry            config.Server
	Project, Subject string
}

// Command gives a server its home and its whole sandbox. c.Sandbox has the [Grants] of the entry's block.
func (site Site) Command(c *sdk.Command, server Server) error {
	entry := server.Entry
	env := environment{values: &c.Env, own: entry.Env}
	isDefault := entry.Sandbox == nil && entry.Scope == config.ScopeUser
	isPrivate := entry.Sandbox.Confines() && entry.Sandbox.PrivateHome
	movesHome := (isPrivate || server.Subject != "") && !env.isOwn("HOME")
	if isDefault {
		c.Sandbox = &sdk.Sandbox{Read: []string{"/"}, AnyTCP: true}
		if home := env.get("HOME"); !movesHome && isFolder(home) {
			c.Sandbox.Write = []string{home}
		}
	}
	s := c.Sandbox
	sharesCache := s != nil && !movesHome && currentUser().sharesPackageCache(s.Write)
	if s != nil {
		if err := site.protect(s, server.Project); err != nil {
			return err
		}
		env.fitSandbox(s)
	}
	if !movesHome && !isPrivate && !isDefault && !sharesCache {
		return nil
	}

	home, err := site.makeHome(cmp.Or(entry.Layer, site.Config.Path), entry.Name, server.Subject)
	if movesHome {
		env.moveHome(home)
	}
	if sharesCache {
		currentUser().separatePackageCache(s, env, home)
	}
	if isPrivate || isDefault {
		s.Home = home
		env.dropTemp()
		fitPlaywright(c, env)
	} else if s != nil {
		s.Write = append(slices.Clip(s.Write), home)
	}
	return err
}
