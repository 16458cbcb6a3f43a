package merge

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
)

// Remove takes an entry out of the file that defines it, even an entry that is not valid. It returns the config as it
// was, with what waits for trust too, so that config must not be run.
func (l Layer) Remove(e *edit.Editor, name string) (change edit.Change, was *config.Config, err error) {
	l.options.TrustAll = true
	was, faults := l.load()
	if errors.Is(faults, fs.ErrNotExist) || errors.Is(faults, config.ErrNoLayers) {
		return change, nil, fmt.Errorf("the config %s does not exist; check -c and MOORING_CONFIG", l.Path)
	} else if was == nil {
		return change, nil, faults
	}
	file, hasBlock, err := l.fileOfBlock(was, name)
	if err != nil {
		return change, was, err
	}
	change.Path = file.Path
	s, isInConfig := serverNamed(was, name)
	content, source, err := edit.CutBlock(file.Content, "server", name)
	own := blockIn(file, name)
	isAdjustment := hasBlock && own.Command.IsZero() && own.URL.IsZero() && own.Transport == nil
	switch {
	case err != nil:
		return change, was, err
	case isInConfig && !l.Defines(s) && (!hasBlock || isAdjustment):
		const text = "%q is defined in another layer (%v); to switch it off in this one, use mooring disable"
		return change, was, fmt.Errorf(text, name, s.Pos)
	case isInConfig && !hasBlock:
		return change, was, errors.New("its entry is not written as a block, so remove it by hand")
	case !hasBlock:
		return change, was, nil
	}
	if _, err := l.preview(file.Path, content); err != nil && faults == nil {
		return change, was, fmt.Errorf("nothing was removed, since the config would no longer be valid:\n%w", err)
	}
	change.Removed = []string{source}
	change.Backup, err = e.Write(file, content)
	return change, was, err
}

// blockIn returns what one file says of a server, whatever the other layers say.
func blockIn(f *edit.File, name string) (s config.Server) {
	if cfg, _ := config.Parse(f.Path, f.Content); cfg != nil { // A block that adjusts an entry is a fault by itself.
		s, _ = serverNamed(cfg, name)
	}
	return s
}
