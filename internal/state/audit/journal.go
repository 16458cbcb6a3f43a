package audit

import (
	"crypto/rand"
	"errors"
	"math/bits"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// A record in a journal is one of these marks, and then a line. JSON never has such a byte, so a reader
// needs to know nothing of slots.
const (
	markFree     = 0
	markInFlight = 0x1e
	markFinished = 0x1f
)

const (
	// A journal grows by pages. A slot has minSlot bytes, or that many times a power of two, up to a whole page.
	pageBytes, maxPages = 64 << 10, 64
	minSlot, slotSizes  = 512, 8
	// maxJournalFiles bounds the journals that pile up while their lines can be written nowhere.
	maxJournalFiles = 512

	journalExtension, lockExtension = ".journal", ".lock"
)

// A journal has the lines that one process would lose if it were killed. It is a file that is mapped into memory,
// so a record costs no system call. Its process holds the lock beside it for life, and whoever gets that lock later
// adopts the records. A journal does its best: if it has no room, or no dir, a line goes without a record.
type journal struct {
	dir string

	mu    sync.Mutex
	lock  *flock.Flock
	file  *os.File
	pages []*page
	// used is how much of the last page has been cut into slots. free has the slots of each size that hold no record.
	used    int
	free    [slotSizes][]slot
	records int
	// failedAt is when the file last could not be made or grown.
	failedAt time.Time
	closed   bool
}

// A slot is the place of one record. The zero slot is none.
type slot struct {
	page         *page
	offset, size int
}

// A Flight stands for a call that has been sent, until its line is written. The zero Flight stands for none.
type Flight struct {
	journal *journal
	slot    slot
}

// End forgets the flight. It must be called at most once, and not after the call's line has been written.
func (f Flight) End() {
	if f.slot.page != nil {
		f.journal.drop(f.slot)
	}
}

// buffers are for encoding a line.
var buffers sync.Pool

// withEncoded calls use with the bytes of a line, which last only for that call.
func withEncoded(line *Line, use func(encoded []byte)) {
	buffer, _ := buffers.Get().(*[]byte)
	if buffer == nil {
		buffer = new([]byte)
	}
	*buffer = line.appendTo((*buffer)[:0])
	if use(*buffer); cap(*buffer) <= pageBytes {
		buffers.Put(buffer)
	}
}

func (j *journal) begin(line *Line) Flight {
	flight := Flight{journal: j}
	if len(line.Arguments) > pageBytes/2 {
		short := *line
		short.Arguments, line = nil, &short
	}
	withEncoded(line, func(encoded []byte) { flight.slot = j.put(markInFlight, encoded) })
	return flight
}

func (j *journal) put(mark byte, line []byte) slot {
	size := bits.Len(uint(len(line) / minSlot)) // That leaves a byte for the mark.
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed || j.dir == "" || size >= slotSizes {
		return slot{}
	}
	s := j.allot(size)
	if s.page != nil {
		j.records++
		s.page.write(s.offset+1, line)
		s.page.write(s.offset, []byte{mark}) // A record counts only once it is whole.
	}
	return s
}

func (j *journal) allot(size int) slot {
	if last := len(j.free[size]) - 1; last >= 0 {
		s := j.free[size][last]
		j.free[size] = j.free[size][:last]
		return s
	}
	length := minSlot << size
	if len(j.pages) == 0 || j.used+length > pageBytes {
		if len(j.pages) == maxPages || time.Since(j.failedAt) < time.Second {
			return slot{}
		} else if j.grow() != nil {
			j.failedAt = time.Now()
			return slot{}
		}
	}
	j.used += length
	return slot{j.pages[len(j.pages)-1], j.used - length, size}
}

// grow writes the new page out, since a disk that is full must fail here, and not at a write to memory.
func (j *journal) grow() error {
	if j.file == nil {
		if err := j.create(); err != nil {
			return err
		}
	}
	offset := int64(len(j.pages)) * pageBytes
	if _, err := j.file.WriteAt(make([]byte, pageBytes), offset); err != nil {
		return err
	}
	p, err := mapPage(j.file, offset)
	if err == nil {
		j.pages, j.used = append(j.pages, p), 0
	}
	return err
}

// create takes the lock first, so that nobody takes the new file for an orphan.
func (j *journal) create() error {
	if err := os.MkdirAll(j.dir, 0o700); err != nil {
		return err
	} else if files, _ := os.ReadDir(j.dir); len(files) >= maxJournalFiles {
		return errors.New("there are too many journals")
	}
	name := filepath.Join(j.dir, rand.Text())
	lock := flock.New(name + lockExtension)
	err := lock.Lock()
	if err == nil {
		j.file, err = os.OpenFile(name+journalExtension, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if j.lock = lock; err != nil {
		removeLock(lock)
	}
	return err
}

func (j *journal) drop(slots ...slot) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, s := range slots {
		if s.page != nil && !j.closed {
			s.page.write(s.offset, []byte{markFree})
			j.free[s.size] = append(j.free[s.size], s)
			j.records--
		}
	}
}

// close leaves the file to be adopted if it still has records.
func (j *journal) close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	wasOpen := j.file != nil && !j.closed
	if j.closed = true; !wasOpen {
		return
	}
	for _, p := range j.pages {
		p.unmap()
	}
	_ = j.file.Close()
	if j.records == 0 {
		_ = os.Remove(j.file.Name())
	}
	removeLock(j.lock)
}

// removeLock releases the lock first, since Windows removes no file that is open.
func removeLock(lock *flock.Flock) {
	_ = lock.Close()
	_ = os.Remove(lock.Path())
}
