//go:build !windows

package layers

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

var errNotAFolder = syscall.ENOTDIR

func systemFile() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/mooring/" + FileName
	}
	return "/etc/mooring/" + FileName
}

// CheckOwn refuses a file that belongs to neither this user nor root.
func CheckOwn(path string) error {
	owner, _, err := ownerOf(path)
	if err == nil && owner != 0 && int(owner) != os.Geteuid() {
		return fmt.Errorf("it belongs to another user (%d)", owner)
	}
	return err
}

// CheckManaged refuses a file that anybody but root could change or replace.
func CheckManaged(path string) error {
	for _, place := range []string{path, filepath.Dir(path)} {
		owner, mode, err := ownerOf(place)
		if err != nil {
			return err
		} else if owner != 0 || mode&0o022 != 0 {
			return fmt.Errorf("only root may be able to write %s; run: chown root %[1]s && chmod go-w %[1]s", place)
		}
	}
	return nil
}

func ownerOf(path string) (uint32, os.FileMode, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, 0, err
	}
	stat, _ := info.Sys().(*syscall.Stat_t)
	return stat.Uid, info.Mode(), nil
}
