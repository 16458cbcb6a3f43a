package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"sort"
	"strings"

	"github.com/mooring/mooring/host/config/internal/decode"
)

// Pos is a place in a file. It is zero in a config that was built in Go.
type Pos struct {
	File         string
	Line, Column int
}

// String returns "file:line", or as much of it as is known.
func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Problem is one fault in a config, or one warning about it.
type Problem struct {
	Pos Pos
	// Server is the entry that it is about, if any.
	Server string
	// Message stands alone: it names the server, the cause and the remedy. It
	// never quotes a value that could be a credential.
	Message string
}

// Error returns "file:line: message".
func (p Problem) Error() string {
	if at := p.Pos.String(); at != "" {
		return at + ": " + p.Message
	}
	return p.Message
}

// problem makes a Problem whose message starts with its server, if it has one.
func problem(at Pos, server, format string, args ...any) Problem {
	return problemOf(decode.NewProblem(decode.Pos(at), server, format, args...))
}

// fileProblem returns the one problem of a file as a whole.
func fileProblem(path, format string, args ...any) Problems {
	return Problems{problem(Pos{File: path}, "", format, args...)}
}

func problemOf(p decode.Problem) Problem {
	return Problem{Pos: Pos(p.Pos), Server: p.Server, Message: p.Message}
}

func problemsOf(found []decode.Problem) (problems Problems) {
	for _, p := range found {
		problems = append(problems, problemOf(p))
	}
	return problems
}

// Problems is every fault that was found, in the order of the file.
type Problems []Problem

// Error returns one problem a line.
func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}

// err sorts ps and returns it, or nil if it is empty.
func (ps Problems) err() error {
	if len(ps) == 0 {
		return nil
	}
	ps.sort()
	return ps
}

func (ps Problems) sort() {
	sort.SliceStable(ps, func(i, j int) bool {
		a, b := ps[i].Pos, ps[j].Pos
		return cmp.Or(cmp.Compare(filepath.Base(a.File), filepath.Base(b.File)), cmp.Compare(a.Line, b.Line)) < 0
	})
}

// problems returns s.Err as a list.
func (s Server) problems() Problems {
	if ps, ok := errors.AsType[Problems](s.Err); ok || s.Err == nil {
		return ps
	}
	return Problems{problem(s.Pos, s.Name, "%v", s.Err)}
}
