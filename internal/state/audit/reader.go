package audit

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
)

// A Reader reads a history or an audit log in the order in which the calls ended, and can follow it as it grows.
type Reader struct {
	// Skipped counts the lines that were torn, or were no audit lines.
	Skipped int

	// The reader is of folder if that is set, and otherwise of the one file at path.
	folder *Folder
	path   string
	// file is the one that is being read, or nil. In a folder it is the segment of this number.
	file    *os.File
	number  int
	scanner scanner
	// early has the ids of the lines that were taken from a journal, and have yet to come in a segment.
	early map[string]bool
}

// Reader starts at the oldest line. Close it.
func (f Folder) Reader() *Reader { return &Reader{folder: &f, early: map[string]bool{}} }

// OpenFile returns a reader of an audit log. Close it.
func OpenFile(path string) (*Reader, error) {
	r := &Reader{path: path}
	return r, r.open(path)
}

func (r *Reader) open(path string) error {
	file, err := os.Open(path)
	if err == nil {
		r.Close()
		r.file, r.scanner = file, scanner{in: file, skipped: &r.Skipped}
	}
	return err
}

// Close closes the file that is being read.
func (r *Reader) Close() {
	if r.file != nil {
		_ = r.file.Close()
	}
}

// All visits every line. It takes a last line without a line break for a torn one, unless that line is whole.
func (r *Reader) All(visit Visit) error {
	if err := r.Next(visit); err != nil || r.file == nil {
		return err
	}
	return r.scanner.finish(visit)
}

// Next visits the lines that are new.
func (r *Reader) Next(visit Visit) error {
	if r.folder == nil {
		return r.readFiles(visit)
	}
	unwritten := r.unwritten() // They are read first, since a line leaves its journal only once a segment has it.
	err := r.readFiles(func(e *Entry) error {
		delete(unwritten, e.ID)
		if r.early[e.ID] {
			delete(r.early, e.ID)
			return nil
		}
		return visit(e)
	})
	byTime := func(a, b *Entry) int { return a.Time.Compare(b.Time) }
	for _, e := range slices.SortedFunc(maps.Values(unwritten), byTime) {
		if err == nil && !r.early[e.ID] {
			r.early[strings.Clone(e.ID)] = true
			err = visit(e)
		}
	}
	return err
}

// unwritten returns the lines that only journals have, by their ids: those of the calls that have just ended, and
// those that a killed process has left, if the folder cannot take them.
func (r *Reader) unwritten() map[string]*Entry {
	isFolderStuck := r.folder.adoptOrphans() != nil
	lines := map[string]*Entry{}
	for _, path := range journalsIn(r.folder.Dir) {
		isOrphan := false
		if isFolderStuck {
			ifOrphan(path, func() { isOrphan = true })
		}
		for _, record := range readJournal(path) {
			if record.isFinished || isOrphan {
				lines[record.ID] = &record.Entry
			}
		}
	}
	return lines
}

// readFiles looks for a file's successor before it reads that file to its end, and so misses no line in between.
func (r *Reader) readFiles(visit Visit) error {
	for {
		next := r.successor()
		if r.file != nil {
			if err := r.scanner.scan(visit); err != nil {
				return err
			}
		}
		if next == "" {
			return nil
		} else if r.file != nil {
			if err := r.scanner.finish(visit); err != nil {
				return err
			}
		}
		if err := r.open(next); err != nil && !errors.Is(err, fs.ErrNotExist) { // It may have made room by now.
			return err
		}
	}
}

// successor returns the path of the file that has taken the place of the one that is being read, or "".
func (r *Reader) successor() string {
	if r.folder != nil {
		for _, number := range r.folder.segments() {
			if number > r.number {
				r.number = number
				return r.folder.segment(number)
			}
		}
		return ""
	}
	now, err := os.Stat(r.path)
	was, wasErr := r.file.Stat()
	if err != nil || wasErr != nil || !now.Mode().IsRegular() {
		return ""
	}
	if offset, _ := r.file.Seek(0, io.SeekCurrent); os.SameFile(now, was) && now.Size() >= offset {
		return ""
	}
	return r.path
}
