package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config/internal/ref"
)

// A personal key is long enough to be redacted, and short enough for a header.
const minPersonalKey, maxPersonalKey = 8, 4096

// shellCharacters mean something to sh or cmd, one of which may be the program that gets an entry's arguments.
const shellCharacters = "\"'`$\\;&|<>(){}[]*?!#%^"

var errNoPerson = errors.New(`only an entry with scope = "user" can have a personal key`)

// PersonalKeys returns the names in the entry's references to ${personal("NAME")}, sorted.
func (s Server) PersonalKeys() []string { return personalKeysIn(valuesIn(&s)) }

func personalKeysIn(values []Value) (names []string) {
	for _, v := range values {
		for _, p := range v.parts {
			if p.Kind == ref.Personal {
				names = append(names, p.Text)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// CheckPersonalKey says why a person cannot have a key at this entry, if so. The error is fit for that person to read,
// and does not have the key in it.
func (s Server) CheckPersonalKey(name, key string) error {
	switch {
	case len(key) < minPersonalKey || len(key) > maxPersonalKey:
		return fmt.Errorf("a key has from %d to %d characters", minPersonalKey, maxPersonalKey)
	case strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("a key has only ASCII letters, digits and punctuation, and no spaces")
	case !slices.Contains(personalKeysIn(s.Args), name):
	case key[0] == '-' || strings.ContainsAny(key, shellCharacters):
		return errors.New("this server takes no key that begins with - or has any of " + shellCharacters)
	}
	return nil
}

// personalFaults keeps a person's text from choosing what is run, which file is read, or which host is reached.
func (s *Server) personalFaults() (fs faults) {
	rest := *s
	rest.URL, rest.Headers, rest.Env, rest.Args, rest.Transport, rest.Auth = Value{}, nil, nil, nil, nil, nil
	switch {
	case s.PersonalKeys() == nil:
	case s.Scope != ScopeUser:
		fs.add("%v", errNoPerson)
	case rest.PersonalKeys() != nil:
		fs.add("a personal key can stand only in url, headers, env, args, and a plugin's settings")
	case hasPersonalHost(s.URL):
		fs.addFor("url", "a personal key can stand in a url only after the / that follows the host")
	}
	return fs
}

func hasPersonalHost(address Value) bool {
	var before string
	for _, p := range address.parts {
		switch p.Kind {
		case ref.Personal:
			return !strings.ContainsAny(strings.Replace(before, "://", "", 1), "/?")
		case ref.Text:
			before += p.Text
		}
	}
	return false
}

// strayPersonalFaults reports a personal key outside the servers' entries.
func strayPersonalFaults(c *Config) (fs faults) {
	beside := *c
	beside.Servers = nil
	if personalKeysIn(beside.Values()) != nil {
		fs.addAt(Pos{File: c.Path}, "%v", errNoPerson)
	}
	return fs
}
