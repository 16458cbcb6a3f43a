//go:build unix

package audit

import (
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// A page is a part of a journal's file. What is written to it outlives the process.
type page struct{ memory []byte }

func mapPage(file *os.File, offset int64) (*page, error) {
	memory, err := unix.Mmap(int(file.Fd()), offset, pageBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	return &page{memory}, err
}

// write ignores the fault that comes if somebody has cut the file short, or if a file system that copies on write
// is full.
func (p *page) write(offset int, data []byte) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	copy(p.memory[offset:], data)
}

func (p *page) unmap() { _ = unix.Munmap(p.memory) }
