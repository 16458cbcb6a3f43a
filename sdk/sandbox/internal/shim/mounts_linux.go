package shim

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/mooring/mooring/sdk/sandbox/internal/layout"
)

func mount(files layout.Files) error {
	for _, c := range files.Covers {
		if err := cover(c); err != nil {
			return fmt.Errorf("hiding %s: %w", c.Folder, err)
		}
	}
	for _, folder := range files.Fresh {
		if err := mountEmpty(folder, "mode=1777"); err != nil {
			return fmt.Errorf("mounting %s: %w", folder, err)
		}
	}
	for _, path := range files.Pinned {
		if err := rebind(path, 0); err != nil {
			return fmt.Errorf("mounting %s: %w", path, err)
		}
	}
	for _, path := range files.ReadOnly {
		if err := rebind(path, unix.MOUNT_ATTR_RDONLY); err != nil {
			return fmt.Errorf("making %s read-only: %w", path, err)
		}
	}
	return nil
}

func mountEmpty(folder, options string) error {
	return unix.Mount("tmpfs", folder, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, options)
}

// detach returns a new mount of what is at path, which is attached nowhere. A link is not followed.
func detach(path string) (int, error) {
	const flags = unix.OPEN_TREE_CLONE | unix.OPEN_TREE_CLOEXEC | unix.AT_RECURSIVE | unix.AT_SYMLINK_NOFOLLOW
	return unix.OpenTree(unix.AT_FDCWD, path, flags)
}

// attach takes over tree. A link at path is mounted on, and not followed.
func attach(tree int, path string) error {
	defer unix.Close(tree)
	return unix.MoveMount(tree, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// rebind mounts a path on itself. One that a cover hides needs no mount.
func rebind(path string, attributes uint64) error {
	tree, err := detach(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	err = unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes})
	return errors.Join(err, attach(tree, path))
}

func cover(c layout.Cover) error {
	if _, err := os.Lstat(c.Folder); errors.Is(err, fs.ErrNotExist) { // An earlier cover hides it.
		return nil
	}
	trees := make([]int, len(c.Keep))
	for i, path := range c.Keep {
		var err error
		if trees[i], err = detach(path); err != nil {
			return err
		}
	}
	if err := mountEmpty(c.Folder, "mode=0700"); err != nil {
		return err
	}
	for i, path := range c.Keep {
		if err := errors.Join(makePlace(trees[i], path), attach(trees[i], path)); err != nil {
			return err
		}
	}
	const passOnly = 0o100 // The kept paths can be reached, and nothing can be listed.
	if err := os.Chmod(c.Folder, passOnly); err != nil {
		return err
	}
	return unix.MountSetattr(unix.AT_FDCWD, c.Folder, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

// makePlace makes an empty folder or file at path, on which tree can be mounted.
func makePlace(tree int, path string) error {
	var info unix.Stat_t
	if err := errors.Join(unix.Fstat(tree, &info), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	if info.Mode&unix.S_IFMT == unix.S_IFDIR {
		return os.Mkdir(path, 0o700)
	}
	return os.WriteFile(path, nil, 0o600)
}

// replaceFile shows the command other content at a path, if there is a file.
func replaceFile(path, content string) error {
	// The new file is made in an empty folder that takes the place of its own for a moment.
	folder := filepath.Dir(path)
	if err := mountEmpty(folder, ""); err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte(content), 0o444); err != nil {
		return err
	}
	tree, err := detach(path)
	if err = errors.Join(err, unix.Unmount(folder, unix.MNT_DETACH)); err != nil {
		return err
	}
	if err = attach(tree, path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
