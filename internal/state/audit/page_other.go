//go:build !unix

package audit

import "os"

// A page is a part of a journal's file. Here each write to it is a system call.
type page struct {
	file  *os.File
	start int64
}

func mapPage(file *os.File, offset int64) (*page, error) { return &page{file, offset}, nil }

func (p *page) write(offset int, data []byte) { _, _ = p.file.WriteAt(data, p.start+int64(offset)) }

func (*page) unmap() {}
