package daemon

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/state/folders"
	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/internal/state/trust"
)

// saveDelay lets an editor finish saving.
const saveDelay = 250 * time.Millisecond

// A change says which files may have changed. A later value covers the earlier ones.
type change int

const (
	toNothing change = iota
	toConfig
	// toPlugins also stands for a server's certificates. Nothing short of a reload tells whether these have changed.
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
	files, err := d.watchFiles(watcher, d.config.Load())
	if err != nil {
		return nil, fmt.Errorf("--watch: %w", err)
	}
	changes := make(chan change)
	go func() {
		pending, saved := toConfig, time.NewTimer(saveDelay) // The first look covers the time that starting took.
		var due chan<- change
		looks, seen := time.Tick(lookInterval), d.lookAtPlaces()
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
			case <-looks:
				if now := d.lookAtPlaces(); now != seen {
					pending, due, seen = max(pending, toConfig), nil, now
					saved.Reset(saveDelay)
				}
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
	cfg, err := d.source.Read(nil)
	if err != nil {
		return were
	}
	files, err := d.watchFiles(watcher, cfg)
	if err != nil {
		return were
	}
	return files
}

// lookInterval is how often the places are looked at where a layer or a record of trust could appear.
// Their folders may not exist, or may be too busy to watch.
const lookInterval = 500 * time.Millisecond

// lookAtPlaces returns what changes when a layer comes or goes, or the project's trust does.
func (d *Daemon) lookAtPlaces() string {
	places, _ := d.source.Places()
	var seen strings.Builder
	fmt.Fprint(&seen, places)
	record, _ := trust.Path(places.Project)
	for _, path := range []string{places.Main, record} {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprint(&seen, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return seen.String()
}

// watchedFiles has what a change to each file means, by the file's name or by a pattern for it.
type watchedFiles map[string]change

func (d *Daemon) watchFiles(watcher *fsnotify.Watcher, cfg *config.Config) (watchedFiles, error) {
	dropped, _ := folders.Plugins()
	dirs, paths := []string{dropped}, map[string]change{}
	for _, layer := range cfg.Layers() {
		dirs = append(dirs, layer.PluginDir)
		others := []string{lockfile.Path(layer.Path), layer.VariablesFile}
		for _, path := range slices.Concat(layer.Files, layer.Patterns, others) {
			target, _ := filepath.EvalSymlinks(path)
			paths[path], paths[target] = toConfig, toConfig
		}
	}
	for _, part := range cfg.Layering.Project {
		for _, path := range part.Covers {
			paths[path] = toConfig
		}
	}
	for _, path := range d.filesOfAccess(cfg) {
		paths[path] = toConfig
	}
	for _, path := range certificatesOfServers(cfg) {
		paths[path] = toPlugins
	}
	for _, plugin := range cfg.Plugins {
		paths[cfg.Abs(plugin.Path)] = toPlugins
	}
	files := watchedFiles{}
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

// filesOfAccess returns those with the endpoint's certificate and its tokens.
func (d *Daemon) filesOfAccess(cfg *config.Config) []string {
	if d.flags.Listen == "" {
		return nil
	}
	paths := []string{d.flags.TLSCert, d.flags.TLSKey}
	for _, value := range (&config.Config{Clients: cfg.Clients, OIDC: cfg.OIDC}).Values() {
		for _, path := range value.Files() {
			paths = append(paths, cfg.Abs(path))
		}
	}
	return paths
}

func certificatesOfServers(cfg *config.Config) (paths []string) {
	for _, s := range cfg.Servers {
		for _, value := range []config.Value{s.TLS.CAFile, s.TLS.CertFile, s.TLS.KeyFile} {
			if path, err := value.Resolve(cfg.Resolver(nil)); err == nil && path != "" {
				paths = append(paths, cfg.Abs(path))
			}
		}
	}
	return paths
}

func (files watchedFiles) changeOf(name string) change {
	if _, isPlugin := launch.NameOf(name); isPlugin {
		return toPlugins
	} else if strings.HasPrefix(name, "..") { // Kubernetes swaps a link of such a name.
		return toPlugins
	}
	for pattern, what := range files {
		if matches, _ := filepath.Match(pattern, name); matches || pattern == name {
			return what
		}
	}
	return toNothing
}
