package audit

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/mooring/mooring/internal/state/folders"
)

const (
	// MaxHistoryBytes bounds the lines of one config's history.
	MaxHistoryBytes = maxSegments * segmentBytes

	segmentBytes, maxSegments = 4 << 20, 16
	segmentExtension          = ".jsonl"
	// configNote is the file that has the path of a folder's config.
	configNote = "config"
	// maxUnused is how long the history of a config outlasts its last call.
	maxUnused = 180 * 24 * time.Hour
)

// A Folder has the history of one config, as numbered segments. Only the last segment grows, and the first
// is removed to make room. Any number of processes may write to it.
type Folder struct {
	Dir string
	// Config is the path of the config.
	Config string
}

// FolderFor touches no file.
func FolderFor(stateDir, configPath string) Folder {
	if absolute, err := filepath.Abs(configPath); err == nil && configPath != "" {
		configPath = absolute
	}
	return Folder{filepath.Join(stateDir, "history", folders.NameForConfig(configPath)), configPath}
}

// Latest returns the history in the same state folder that was written last. It reports false if there is none.
func (f Folder) Latest() (latest Folder, found bool) {
	var written time.Time
	for _, other := range f.siblings() {
		if at := other.lastWritten(); at.After(written) {
			latest, written = other, at
		}
	}
	config, _ := os.ReadFile(filepath.Join(latest.Dir, configNote))
	latest.Config = string(config)
	return latest, !written.IsZero()
}

// IsEmpty reports whether no call has been made with the folder's config.
func (f Folder) IsEmpty() bool { return f.segments() == nil && journalsIn(f.Dir) == nil }

func (f Folder) siblings() (all []Folder) {
	entries, _ := os.ReadDir(filepath.Dir(f.Dir))
	for _, entry := range entries {
		all = append(all, Folder{Dir: filepath.Join(filepath.Dir(f.Dir), entry.Name())})
	}
	return all
}

// lastWritten is zero for a folder without a segment.
func (f Folder) lastWritten() time.Time {
	if numbers := f.segments(); numbers != nil {
		if info, err := os.Stat(f.segment(slices.Max(numbers))); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}

// pruneSiblings removes the histories of the configs that have long been unused.
func (f Folder) pruneSiblings() {
	for _, other := range f.siblings() {
		if at := other.lastWritten(); other.Dir != f.Dir && !at.IsZero() && time.Since(at) > maxUnused {
			_ = os.RemoveAll(other.Dir)
		}
	}
}

func (f Folder) segment(number int) string {
	return filepath.Join(f.Dir, fmt.Sprintf("%08d%s", number, segmentExtension))
}

// segments returns their numbers, oldest first.
func (f Folder) segments() (numbers []int) {
	files, _ := os.ReadDir(f.Dir)
	for _, file := range files {
		name, isSegment := strings.CutSuffix(file.Name(), segmentExtension)
		if number, err := strconv.Atoi(name); isSegment && err == nil && number > 0 {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// append adds whole lines. With an error, it returns the lines that are still to be written.
func (f Folder) append(lines []byte) (rest []byte, _ error) {
	if err := os.MkdirAll(f.Dir, 0o700); err != nil {
		return lines, err
	}
	lock := flock.New(filepath.Join(f.Dir, "lock"))
	if err := lock.Lock(); err != nil {
		return lines, err
	}
	defer lock.Close()
	for len(lines) > 0 {
		path, room := f.segmentWithRoom(bytes.IndexByte(lines, '\n') + 1)
		part := wholeLines(lines, room)
		if written, err := appendLine(path, part, 0); err != nil {
			return lines[len(wholeLines(part, written)):], err
		}
		lines = lines[len(part):]
	}
	return nil, nil
}

// wholeLines returns as many of the first lines as fit in so many bytes.
func wholeLines(lines []byte, limit int) []byte {
	return lines[:bytes.LastIndexByte(lines[:min(limit, len(lines))], '\n')+1]
}

// segmentWithRoom is called with the folder's lock held. It returns the last segment, or else a new one.
func (f Folder) segmentWithRoom(needed int) (path string, room int) {
	const forLineBreak = 1 // A line that was torn has to be ended first.
	numbers := f.segments()
	if numbers == nil {
		_ = os.WriteFile(filepath.Join(f.Dir, configNote), []byte(f.Config), 0o600) // It serves only a message.
		return f.segment(1), max(segmentBytes, needed)
	}
	last := slices.Max(numbers)
	if info, err := os.Stat(f.segment(last)); err == nil && info.Mode().IsRegular() {
		if room = segmentBytes - forLineBreak - int(info.Size()); room >= needed {
			return f.segment(last), room
		}
	}
	for _, oldest := range numbers[:max(len(numbers)+1-maxSegments, 0)] {
		_ = os.Remove(f.segment(oldest)) // If a reader on Windows has it open, it goes with the next one.
	}
	return f.segment(last + 1), max(segmentBytes, needed)
}

// adoptOrphans adds the lines that killed processes have left.
func (f Folder) adoptOrphans() error {
	return adoptOrphans(f.Dir, func(lines []byte) error {
		var recent []string
		numbers := f.segments()
		for _, number := range numbers[max(len(numbers)-2, 0):] {
			recent = append(recent, f.segment(number))
		}
		_, err := f.append(withoutKnown(lines, recent...))
		return err
	})
}
