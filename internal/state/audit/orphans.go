package audit

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// journalsIn returns the paths of the journals in a folder, which need not exist.
func journalsIn(dir string) (paths []string) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if filepath.Ext(file.Name()) == journalExtension {
			paths = append(paths, filepath.Join(dir, file.Name()))
		}
	}
	return paths
}

// A record is a line of a journal. Its Raw has no line break.
type record struct {
	Entry
	isFinished bool
}

// readJournal returns the records of a journal, oldest first. Of the two that a call has for a moment,
// it returns the finished one. It leaves out a record that is being written.
func readJournal(path string) (records []record) {
	rest, _ := os.ReadFile(path)
	for {
		at := bytes.IndexAny(rest, string([]byte{markInFlight, markFinished}))
		if at < 0 {
			break
		}
		r := record{isFinished: rest[at] == markFinished}
		rest = rest[at+1:]
		if raw, _, _ := bytes.Cut(rest, []byte("\n")); r.parse(raw) {
			records = append(records, r)
		}
	}
	finished := map[string]bool{}
	for _, r := range records {
		finished[r.ID] = finished[r.ID] || r.isFinished
	}
	records = slices.DeleteFunc(records, func(r record) bool { return !r.isFinished && finished[r.ID] })
	slices.SortFunc(records, func(a, b record) int { return a.Time.Compare(b.Time) })
	return records
}

// ifOrphan calls use if the process of a journal has ended. Nobody else gets that journal meanwhile.
func ifOrphan(path string, use func()) {
	lock := flock.New(strings.TrimSuffix(path, journalExtension) + lockExtension)
	if isFree, _ := lock.TryLock(); isFree {
		defer removeLock(lock)
		use()
	}
}

// adoptOrphans gives write the lines of each journal whose process has ended, and then removes that journal.
func adoptOrphans(dir string, write func(lines []byte) error) (err error) {
	for _, path := range journalsIn(dir) {
		ifOrphan(path, func() {
			var lines []byte
			for _, r := range readJournal(path) {
				lines = append(append(lines, r.Raw...), '\n')
			}
			if lines != nil {
				err = write(lines)
			}
			if err == nil {
				_ = os.Remove(path)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// withoutKnown leaves out the lines whose calls some files have near their ends. A process may have been killed
// after it wrote a line, and before it dropped the record.
func withoutKnown(lines []byte, paths ...string) (unknown []byte) {
	known := map[string]bool{}
	for _, path := range paths {
		for line := range bytes.Lines(tailOf(path)) {
			known[idOf(line)] = true
		}
	}
	for line := range bytes.Lines(lines) {
		if !known[idOf(line)] {
			unknown = append(unknown, line...)
		}
	}
	return unknown
}

// idOf returns "" for a line that is torn.
func idOf(line []byte) string {
	var e Entry
	if !e.parse(line) {
		return ""
	}
	return e.ID
}

// tailOf returns the end of a plain file, as much as a segment holds.
func tailOf(path string) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	tail, _ := io.ReadAll(io.NewSectionReader(file, max(info.Size()-segmentBytes, 0), segmentBytes))
	return tail
}
