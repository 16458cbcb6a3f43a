package audit

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// checkRoom finds a full disk before a call runs, which matters to a process that makes only one.
func checkRoom(dir string) error {
	probe, err := os.CreateTemp(dir, ".room")
	if err == nil {
		defer os.Remove(probe.Name())
		_, err = probe.Write(make([]byte, 4<<10))
		err = errors.Join(err, probe.Close())
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("audit: %w", err)
	}
	return nil // The log may be writable where its folder is not.
}

// appendLine completes line if the file still ends with its first torn bytes, and otherwise
// writes it on a line of its own. With an error, it returns how much of it the file ends with.
func appendLine(path string, line []byte, torn int) (int, error) {
	if torn == 0 {
		if f := openIfWhole(path); f != nil {
			return write(f, line, line)
		}
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return torn, fmt.Errorf("audit: %w", err)
	}
	data := line[torn:]
	if torn == 0 || !bytes.Equal(ending(f, torn), line[:torn]) {
		data = line
		if line != nil && endsInMidLine(f) {
			data = append([]byte("\n"), line...)
		}
	}
	return write(f, line, data)
}

// openIfWhole opens a plain file that ends with a whole line, and returns nil for any other.
// It serves that usual case with a third of the system calls.
func openIfWhole(path string) *os.File {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil
	}
	// Without O_NONBLOCK, package os would set it and clear it again.
	f, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	var last [1]byte
	if _, err := f.ReadAt(last[:], info.Size()-1); err != nil || last[0] != '\n' {
		_ = f.Close()
		return nil
	}
	return f
}

// write closes f. data is what the file needs so as to end with line.
func write(f *os.File, line, data []byte) (torn int, _ error) {
	n, err := f.Write(data)
	if err = errors.Join(err, f.Close()); err != nil {
		return max(len(line)-len(data)+n, 0), fmt.Errorf("audit: %w", err)
	}
	return 0, nil
}

// endsInMidLine looks twice, since another writer's line can show before all of it is there.
func endsInMidLine(f *os.File) bool {
	if last := ending(f, 1); last == nil || last[0] == '\n' {
		return false
	}
	before, err := f.Stat()
	_, _ = f.Write(nil) // On ext4 this waits for a write that is under way, however long load has stalled that.
	time.Sleep(50 * time.Millisecond)
	last := ending(f, 1)
	after, laterErr := f.Stat()
	return errors.Join(err, laterErr) == nil && before.Size() == after.Size() && last != nil && last[0] != '\n'
}

// ending returns a file's last n bytes, or nil if it has none that can be read, as a pipe has not.
func ending(f *os.File, n int) []byte {
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() < int64(n) {
		return nil
	}
	reader, err := os.Open(f.Name())
	if err != nil {
		return nil
	}
	defer reader.Close()
	last := make([]byte, n)
	if _, err := reader.ReadAt(last, info.Size()-int64(n)); err != nil {
		return nil
	}
	return last
}
