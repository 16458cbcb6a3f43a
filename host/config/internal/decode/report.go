// Package decode reads typed values out of the tree of a config file. It carries on
// past each problem, so that all of a file's problems can be reported at once.
//
// Package config uses it to read Mooring's own keys, and package formats to read the
// keys of other programs.
package decode

import (
	"fmt"

	"github.com/mooring/mooring/host/config/internal/tree"
	"github.com/mooring/mooring/internal/text/suggest"
)

// MaxServers keeps a small file from taking a great deal of memory.
const MaxServers = 10_000

// Pos is a place in a file.
type Pos struct {
	File         string
	Line, Column int
}

// InFile returns the position without its file.
func (p Pos) InFile() tree.At { return tree.At{Line: p.Line, Column: p.Column} }

// A Problem is an error or a warning.
type Problem struct {
	Pos Pos
	// Server is the entry that the problem is about, if there is one.
	Server  string
	Message string
}

// NewProblem returns a problem whose message starts with its server, if it has one.
func NewProblem(at Pos, server, format string, args ...any) Problem {
	message := fmt.Sprintf(format, args...)
	if server != "" {
		message = fmt.Sprintf("server %.100q: %s", server, message)
	}
	return Problem{Pos: at, Server: server, Message: message}
}

// A Report gathers the problems of one file, and enforces the limits that span the file.
type Report struct {
	// File is the file's name in positions.
	File string
	// Dir, if set, is where the file's relative paths start, which are then made absolute as they are read.
	Dir              string
	Errors, Warnings []Problem

	// server is the name of the entry that is being read.
	server         string
	patternSize    int
	tooManyServers bool
}

// Root returns the whole file as a field, whose strings have no references.
func (r *Report) Root(node *tree.Node) Field {
	return Field{Report: r, Name: "the file", At: r.Pos(node.At), Node: node}
}

// Pos returns a place in the report's file.
func (r *Report) Pos(at tree.At) Pos { return Pos{File: r.File, Line: at.Line, Column: at.Column} }

// Fail adds an error.
func (r *Report) Fail(at Pos, format string, args ...any) {
	r.Errors = append(r.Errors, NewProblem(at, r.server, format, args...))
}

// Warn adds a warning.
func (r *Report) Warn(at Pos, format string, args ...any) {
	r.Warnings = append(r.Warnings, NewProblem(at, r.server, format, args...))
}

// ReadServer calls read with a server's entry, and names the server in each problem that
// arises meanwhile. The entry's errors are returned and not kept in the report, since
// they may fail only that entry.
func (r *Report) ReadServer(name string, entry Field, read func(*Section)) []Problem {
	fileErrors := r.Errors
	r.server, r.Errors = name, nil
	defer func() { r.server, r.Errors = "", fileErrors }()

	entry.Name = "the entry"
	read(entry.Section())
	return r.Errors
}

// HasRoomForServer reports whether a file that has count servers may have the next one too.
// The first entry that is refused fails the file.
func (r *Report) HasRoomForServer(count int, next Pos) bool {
	if count < MaxServers {
		return true
	}
	if !r.tooManyServers {
		r.tooManyServers = true
		r.Fail(next, "the file has more than the limit of %d servers", MaxServers)
	}
	return false
}

// DidYouMean returns a clause that offers the known word closest to word, or "" if none is close.
func DidYouMean(word string, known []string) string {
	if near := suggest.Nearest(word, known); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}
