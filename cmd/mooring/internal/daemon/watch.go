package daemon

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/state/folders"
	"github.com/mooring/mooring/internal/state/lockfile"
)

// saveDelay lets an editor finish saving.
const saveDelay = 250 * time.Millisecond

// A change says which files may have changed. A later value covers the earlier ones.
type change int

const (
	toNothing change = iota
	toConfig
	toPlugins
)

// watch reports that the config's files or the plugins may have changed, until ctx ends. It
// watches their folders, because editors and Kubernetes replace files.
func (d *Daemon) watch(ctx context.Context) (<-chan change, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("--watch: %w", err)
	}
	context.AfterFunc(ctx, func() { _ = watcher.Close() })
	files, err := watchFiles(watcher, d.config.Load())
	if err != nil {
		return nil, fmt.Errorf("--watch: %w", err)
	}
	changes := make(chan change)
	go func() {
		pending, saved := toConfig, time.NewTimer(saveDelay) // The first look covers the time that starting took.
		var due chan<- change
		for {
			select {
			case event := <-watcher.Events:
				if what := files.changeOf(filepath.Base(event.Name)); what != toNothing {
					pending, due = max(pending, what), nil
					saved.Reset(saveDelay)
				}
			case err := <-watcher.Errors: // Events were lost.
				if err != nil {
					d.streams.Stderr.Warn("--watch: %v", err)
				}
				pending = toPlugins
				saved.Reset(saveDelay)
			case <-saved.C:
				due = changes
				files = d.watchAgain(watcher, files)
			case due <- pending:
				pending, due = toNothing, nil
			case <-ctx.Done():
				return
			}
		}
	}()
	return changes, nil
}

// watchAgain takes in the files that an edit has newly named. If that fails, it returns those that were watched.
func (d *Daemon) watchAgain(watcher *fsnotify.Watcher, were watchedFiles) watchedFiles {
	file, err := d.read()
	if err != nil {
		return were
	}
	files, err := watchFiles(watcher, file.Config)
	if err != nil {
		return were
	}
	return files
}

// watchedFiles has what a change to each file means, by the file's name.
type watchedFiles map[string]change

func watchFiles(watcher *fsnotify.Watcher, cfg *config.Config) (watchedFiles, error) {
	target, _ := filepath.EvalSymlinks(cfg.Path)
	paths := map[string]change{
		cfg.Path: toConfig, target: toConfig, lockfile.Path(cfg.Path): toConfig, cfg.Abs(cfg.VariablesFile): toConfig,
	}
	for _, plugin := range cfg.Plugins {
		paths[cfg.Abs(plugin.Path)] = toPlugins
	}
	dropped, _ := folders.Plugins()
	dirs, files := []string{cmp.Or(cfg.Abs(cfg.PluginDir), dropped)}, watchedFiles{}
	for path, what := range paths {
		if path != "" {
			dirs, files[filepath.Base(path)] = append(dirs, filepath.Dir(path)), what
		}
	}
	for _, dir := range dirs {
		if _, err := os.Stat(dir); err != nil {
			continue
		} else if err := watcher.Add(dir); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (files watchedFiles) changeOf(name string) change {
	if _, isPlugin := launch.NameOf(name); isPlugin {
		return toPlugins
	} else if strings.HasPrefix(name, "..") { // Kubernetes swaps a link of such a name.
		return toConfig
	}
	return files[name]
}
