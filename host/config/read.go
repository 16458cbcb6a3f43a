package config

import (
	"slices"

	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/config/internal/formats"
)

// This file fills a Config from the tree of a file. An HCL file and another program's
// translated file are read by the same table of keys.

// readTranslated reads another program's file.
func (c *Config) readTranslated(report *decode.Report, translated formats.File) error {
	c.Dir, c.ProjectDir = translated.Dir, translated.ProjectDir
	file := report.Root(translated.Keys).Section()
	c.keys().readBlock(file)

	var usable []string
	for _, entry := range translated.Entries {
		s := readTranslatedServer(report, entry, translated.UserLevel)
		c.Servers = append(c.Servers, s)
		if !s.Disabled && s.Err == nil {
			usable = append(usable, s.Name)
		}
	}
	if translated.Advise != nil {
		c.Advice = problemsOf(translated.Advise(usable))
	}
	if translated.EntriesFailAlone {
		return c.finishReading(file, nil)
	}
	return c.finishReading(file, c.entryProblems())
}

func (c *Config) entryProblems() Problems { return slices.Concat(each(c.Servers, Server.problems)...) }

// finishReading makes the checks that span entries. It returns what fails the file, which includes fatal.
func (c *Config) finishReading(file *decode.Section, fatal Problems) error {
	fatal = append(fatal, problemsOf(file.Report.Errors)...)
	for i, p := range clashes(c.Servers) {
		c.Servers[i].Err = append(c.Servers[i].problems(), p).err()
		fatal = append(fatal, p)
	}
	c.Warnings = problemsOf(file.Report.Warnings)
	Problems(c.Warnings).sort()
	posOf := func(key string) Pos { return Pos(file.PosOf(key)) }
	return append(fatal, c.keys().faults().problems("", posOf)...).err()
}

func readServerBlock(block decode.Field) Server {
	s := Server{Name: block.Labels[0], Pos: Pos(block.At)}
	var posOf func(key string) decode.Pos
	unreadable := block.Report.ReadServer(s.Name, block, func(entry *decode.Section) {
		s.read(entry)
		posOf = entry.PosOf
	})
	if !slices.ContainsFunc(keysThatReach, block.Node.Sets) {
		s.Err = problemsOf(unreadable).err() // It is checked with the entry that it adjusts.
		return s
	}
	if dir := block.Report.Dir; dir != "" && !s.Command.IsZero() && s.Cwd.IsZero() && !s.Scope.HasProject() {
		s.Cwd = Text(dir)
	}
	s.Err = s.problemsAfterReading(unreadable, posOf).err()
	return s
}

func readTranslatedServer(report *decode.Report, entry formats.Entry, userLevel bool) Server {
	keys := report.Root(entry.Keys)
	s := Server{Name: entry.Name, Pos: Pos(keys.At)}
	unreadable := slices.Concat(entry.Errors, report.ReadServer(s.Name, keys, s.read))
	if userLevel && (!s.Command.IsZero() || s.usesProject()) {
		s.implyProjectScope()
	}
	if entry.Duplicate != nil {
		s.Err = Problems{problemOf(*entry.Duplicate)}
	} else {
		s.Err = s.problemsAfterReading(unreadable, entry.PosOf).err()
	}
	return s
}

// read reads the keys of an entry, and then applies the rules that span several keys.
func (s *Server) read(entry *decode.Section) {
	s.keys().readBlock(entry)

	// An operator who refuses a utility tool, and writes no block, is taken to refuse what the tool reaches.
	tools := entry.Node.Get("tools")
	if s.Resources.Enabled == nil && tools.Sets("resources") && !s.Tools.Resources {
		s.Resources.Enabled = new(false)
	}
	if s.Prompts.Enabled == nil && tools.Sets("prompts") && !s.Tools.Prompts {
		s.Prompts.Enabled = new(false)
	}

	if secretsIn(append([]Value{s.Command}, s.Args...)) != nil {
		entry.Report.Warn(entry.PosOf("args"), "every user of this machine can read a secret in a command's "+
			"arguments; if the server takes it from env, put it there")
	}
}

// problemsAfterReading adds the entry's faults to what could not be read.
func (s *Server) problemsAfterReading(unreadable []decode.Problem, posOf func(key string) decode.Pos) Problems {
	fs := s.faults()
	if len(unreadable) > 0 && s.Command.IsZero() && s.URL.IsZero() {
		// A command or url that could not be read is not also missing.
		fs = slices.DeleteFunc(fs, func(f fault) bool { return f.key == "" || f.key == "transport" })
	}
	return append(problemsOf(unreadable), fs.problems(s.Name, func(key string) Pos { return Pos(posOf(key)) })...)
}
