package past

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/state/audit"
	"github.com/mooring/mooring/internal/state/layers"
)

// projectFiles tells which calls were made under another project's file than the config has, since all
// of a person's projects share one history. A nil value is for the calls of a config that was named.
type projectFiles struct {
	cfg    *config.Config
	places layers.Places
	// byFolder has the project's file, or "", for each folder that has been looked at.
	byFolder map[string]string
}

// projectFilesFor takes the history that is read, which is the zero folder for an audit log.
func projectFilesFor(env *command.Env, cfg *config.Config, read audit.Folder) *projectFiles {
	places, err := layers.Find(layers.Choice{UserFile: env.Config.UserFile, NoProject: true})
	if err != nil {
		return nil
	}
	if users, _ := historyAt(places.Main); env.Config.IsNamed() && users.Dir != read.Dir {
		return nil
	}
	return &projectFiles{cfg, places, map[string]string{}}
}

// doubt says why a change of a call's decision may come only from where the call was made. Otherwise it returns "".
func (p *projectFiles) doubt(line *audit.Line, was, now string) string {
	if p == nil || line.Project == "" || line.Address != "" {
		return ""
	}
	theirs := p.fileOf(line.Project)
	if own := p.cfg.ProjectLayer(); own != nil && own.Path != theirs {
		return fmt.Sprintf("it was made in %s, where this project's file does not apply", show.Path(line.Project))
	} else if own != nil || theirs == "" || theirs == p.cfg.Path {
		return ""
	}
	// A project's file can add a server, and otherwise only restricts.
	server, _ := line.Owner()
	hasServer := slices.ContainsFunc(p.cfg.Servers, func(s config.Server) bool { return s.Name == server })
	byStrictness := []string{allow, ask, deny, refuse}
	if hasServer && slices.Index(byStrictness, now) > slices.Index(byStrictness, was) {
		return ""
	}
	return fmt.Sprintf("it was made under %s, which this config lacks", show.Path(theirs))
}

func (p *projectFiles) fileOf(folder string) string {
	file, isKnown := p.byFolder[folder]
	if !isKnown {
		file = p.places.In(folder).Project
		p.byFolder[strings.Clone(folder)] = file
	}
	return file
}
