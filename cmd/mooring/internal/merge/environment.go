package merge

import (
	"os"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/environ"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/text/lazyregexp"
)

// This file decides which variables a new entry passes on. The decision is written into the entry's pass_env, so
// that it can be read there, and so that no entry which a config has already is affected.

// ForAdd returns the entry with what a command that a person has typed needs of this process: the variables that
// it names, those that say where something is, and the folders of its programs.
func (e Entry) ForAdd() Entry {
	return e.completed(slices.Concat(namedVariables(e.Server), exported(environ.IsLocation)))
}

// ForImport returns the entry with the folders of its programs. If its agent gave it every variable, it also keeps
// those that it names, the SSH agent, and the credentials that seem to be its own.
func (e Entry) ForImport() Entry {
	if !e.hadWholeEnvironment {
		return e.completed(nil)
	}
	// The entry's environment is scrubbed, and so has the variables that say where something is.
	isOwn := func(name string) bool { return isOwnCredential(e.Server, name) }
	return e.completed(slices.Concat(namedVariables(e.Server), exported(isOwn)))
}

// keepingOwn passes those of an entry's own variables that it would lose because another entry refers to them, as the
// server "aws" would lose AWS_REGION.
func (e Entry) keepingOwn(referenced map[string]bool) Entry {
	if !e.hadWholeEnvironment {
		return e
	}
	return e.completed(exported(func(name string) bool { return referenced[name] && sharesAWord(e.Server, name) }))
}

func (e Entry) completed(variables []string) Entry {
	if e.Command.IsZero() {
		return e
	}
	variables = slices.DeleteFunc(variables, func(name string) bool {
		return !environ.MayPass(name) || environ.IsMinimal(name) || decides(e.Server, name)
	})
	e.PassEnv = slices.Concat(e.PassEnv, slices.Compact(slices.Sorted(slices.Values(variables))))
	if e.SearchPath == nil {
		e.SearchPath = programFolders(e.Server)
	}
	return e
}

// Passed returns the variables that ForAdd or ForImport has added to the entry's pass_env.
func (e Entry) Passed() []string { return e.PassEnv[len(e.statedPassEnv):] }

// Withheld returns the variables of this process that the entry's server will not get when it runs as served, among
// those that the entry names and those that its agent gave it.
func (x *Index) Withheld(e Entry, served config.Server) []string {
	if e.Command.IsZero() || e.Disabled {
		return nil
	}
	named, referred := namedVariables(e.Server), (&config.Config{Servers: []config.Server{served}}).Variables()
	inherited := environ.Policy{Scrubbed: served.ScrubbedEnv, Referenced: x.referenced}
	return exported(func(name string) bool {
		isScrubbed := redact.CredentialName(name) || x.referenced[name]
		isWanted := slices.Contains(named, name) || e.hadWholeEnvironment && isScrubbed
		arrives := inherited.Inherits(name) || decides(served, name) || slices.Contains(referred, name)
		return isWanted && !arrives
	})
}

// passesAlike reports whether an entry of the config passes all that this entry's file has in pass_env, and besides
// only what this entry had anyway or what add and import put there. What is exported now plays no part, so that the
// answer is the same in every shell.
func (e Entry) passesAlike(s config.Server) bool {
	isLacking := func(name string) bool { return !slices.Contains(s.PassEnv, name) }
	isForeign := func(name string) bool {
		isNamed := slices.Contains(commandLineOf(s).containerVariables(), name) ||
			slices.Contains(variablesInText(s), name)
		isAutomatic := isNamed || environ.IsLocation(name) || name == environ.SSHAgent || sharesAWord(s, name)
		return !isAutomatic && !slices.Contains(e.statedPassEnv, name)
	}
	return !slices.ContainsFunc(e.statedPassEnv, isLacking) &&
		(e.hadWholeEnvironment || !slices.ContainsFunc(s.PassEnv, isForeign))
}

// namedVariables returns those that a server's command line asks for. A $NAME in text counts only if it is set,
// since it could also be part of a password.
func namedVariables(s config.Server) []string {
	inText := slices.DeleteFunc(variablesInText(s), func(name string) bool { return !isSet(name) })
	return append(inText, commandLineOf(s).containerVariables()...)
}

func isOwnCredential(s config.Server, name string) bool {
	return name == environ.SSHAgent || redact.CredentialName(name) && sharesAWord(s, name)
}

// decides reports whether an entry sets, passes or unsets a variable.
func decides(s config.Server, name string) bool {
	_, isDefined := s.Env[name]
	return isDefined || slices.Contains(s.UnsetEnv, name) || environ.Policy{Pass: s.PassEnv}.Names(name)
}

// plainName is safe to print, and is no glob.
var plainName = lazyregexp.New(`^[A-Za-z_]\w*$`)

// exported returns the names of this process's variables that are wanted and that a child could get, sorted.
func exported(isWanted func(name string) bool) (names []string) {
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if value != "" && plainName().MatchString(name) && environ.MayPass(name) && isWanted(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func isSet(variable string) bool { return os.Getenv(variable) != "" }
