package agents

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config"
)

// CombinedName is that of the one entry which serves many servers.
const CombinedName = "mooring"

// A launch is the command line with which an entry starts Mooring.
type launch struct {
	program, agent string
	// config is the file that -c names if isNamed is set, and otherwise that of --user-config. It may be empty.
	config  string
	isNamed bool
	// onlyIn, unless it is nil, has the folders of the only projects in which the entry has tools.
	onlyIn []string
	// server is empty for a combined entry.
	server string
	search bool
	// only, unless it is nil, has all the servers that a combined entry may offer. It never offers those in except.
	only, except []string
	// others are the arguments that the entry's owner has added.
	others []string
}

// IsMooring reports whether an entry starts mooring serve.
func IsMooring(s config.Server) bool {
	has := func(word string) bool {
		return slices.ContainsFunc(s.Args, func(arg config.Value) bool { return literal(arg) == word })
	}
	program := strings.TrimSuffix(filepath.Base(s.Command.String()), ".exe")
	namesConfig := has("-c") || has("--user-config")
	isAsInstalled := has("--stdio") && has("--agent") && namesConfig && literal(s.Args[0]) == "serve"
	return has("serve") && (program == "mooring" || s.Name == CombinedName || isAsInstalled)
}

func literal(v config.Value) string {
	text, _ := v.Literal()
	return text
}

// launchOf takes an entry of which [IsMooring] is true.
func launchOf(s config.Server) launch {
	l := launch{program: literal(s.Command)}
	for i := 0; i < len(s.Args); i++ {
		word := s.Args[i].String()
		flag, attached, hasValue := strings.Cut(word, "=")
		value := func() string {
			if hasValue || i+1 == len(s.Args) {
				return attached
			}
			i++
			return literal(s.Args[i])
		}
		switch flag {
		case "serve", "--stdio":
		case "--search":
			l.search = true
		case "-c", "--config":
			l.config, l.isNamed = value(), true
		case "--user-config":
			if path := value(); !l.isNamed {
				l.config = path
			}
		case "--only-in":
			l.onlyIn = append(l.onlyIn, value())
		case "--agent":
			l.agent = value()
		case "--server":
			l.server = value()
		case "--only":
			l.only = append(l.only, strings.Split(value(), ",")...)
		case "--except":
			l.except = append(l.except, strings.Split(value(), ",")...)
		default:
			l.others = append(l.others, word)
		}
	}
	return l
}

func (l launch) args() []string {
	args := []string{"serve", "--stdio"}
	add := func(flag, value string) {
		if value != "" {
			args = append(args, flag, value)
		}
	}
	add("--server", l.server)
	if l.search {
		args = append(args, "--search")
	}
	add("--only", strings.Join(l.only, ","))
	add("--except", strings.Join(l.except, ","))
	add("--agent", l.agent)
	for _, folder := range l.onlyIn {
		add("--only-in", folder)
	}
	if l.isNamed {
		add("-c", l.config)
	} else {
		add("--user-config", l.config)
	}
	return append(args, l.others...)
}

func (l launch) equals(other launch) bool {
	return l.program == other.program && slices.Equal(l.args(), other.args())
}

// covers reports whether the launch names a server, or else takes it among the exposed ones.
func (l launch) covers(s config.Server) bool {
	if l.server != "" {
		return s.Name == l.server
	}
	return IsExposed(s) && (l.only == nil || slices.Contains(l.only, s.Name)) && !slices.Contains(l.except, s.Name)
}

// reaches reports whether the launch serves the layer of the project in a folder.
func (l launch) reaches(project string) bool {
	return !l.isNamed && (l.onlyIn == nil || slices.Contains(l.onlyIn, project))
}

// load reads the layers that the launch has in a project's folder, or outside any project if the folder is empty.
func (l launch) load(project string) (*config.Config, error) {
	if l.isNamed {
		return config.LoadLayers(config.LayerOptions{File: l.config})
	}
	return config.LoadLayers(config.LayerOptions{UserFile: l.config, Folder: project, NoProject: project == ""})
}

// validation returns the command that says what is wrong with the launch's config.
func (l launch) validation() string {
	if l.isNamed {
		return "mooring validate -c " + l.config
	}
	return "mooring validate"
}

func (l launch) form() Form {
	switch {
	case l.server != "":
		return Entries
	case l.search:
		return Search
	}
	return Replace
}
