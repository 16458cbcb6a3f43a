// Package serverlog keeps on disk what a config's servers print, and how their states change.
// Each server has files of its own, so that a flood pushes out only its own past.
package serverlog

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/state/folders"
)

const (
	version = 1
	// A server has one file of about this size, and the one before it.
	maxFileBytes = 1 << 20
	maxAge       = 14 * 24 * time.Hour

	extension, previous = ".jsonl", ".1"
)

// An Entry is one line.
type Entry struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	// PID tells apart the processes of mooring serve that share a config.
	PID   int    `json:"pid"`
	Level string `json:"level"`
	// Server is empty for what concerns Mooring itself or a plugin.
	Server  string `json:"server"`
	Message string `json:"message"`
}

// A Log is that of one config. Any number of processes may write to it. It is an [hclog.SinkAdapter].
type Log struct{ dir string }

// For touches no file.
func For(configPath string) (*Log, error) {
	state, err := folders.State()
	if err == nil {
		configPath, err = filepath.Abs(configPath)
	}
	return &Log{filepath.Join(state, "logs", folders.NameForConfig(configPath))}, err
}

func (l *Log) path(server string) string {
	return filepath.Join(l.dir, folders.NameFor(server)+extension)
}

// Tee returns a logger that also writes here, from the level at which a host logs what servers print.
func (l *Log) Tee(opts *hclog.LoggerOptions) hclog.Logger { return tee(opts, l) }

// TeeLogins is [Log.Tee] for a command whose servers' output is not kept. It writes only how logins have ended.
func (l *Log) TeeLogins(opts *hclog.LoggerOptions) hclog.Logger { return tee(opts, logins{l}) }

func tee(opts *hclog.LoggerOptions, sink hclog.SinkAdapter) hclog.Logger {
	both := hclog.NewInterceptLogger(opts)
	both.RegisterSink(sink)
	return atLevel{both, min(opts.Level, hclog.Info)}
}

type logins struct{ log *Log }

func (l logins) Accept(name string, level hclog.Level, message string, args ...any) {
	if message == "a login succeeded" || message == "a login failed" {
		l.log.Accept(name, level, message, args...)
	}
}

type atLevel struct {
	hclog.Logger
	level hclog.Level
}

func (l atLevel) GetLevel() hclog.Level { return l.level }

// Accept takes an entry that is redacted.
func (l *Log) Accept(_ string, level hclog.Level, message string, args ...any) {
	if level < hclog.Info {
		return
	}
	var server string
	parts := []string{message}
	for pair := range slices.Chunk(args, 2) {
		if key, value := fmt.Sprint(pair[0]), fmt.Sprint(pair[len(pair)-1]); key == "server" {
			server = value
		} else {
			parts = append(parts, fmt.Sprintf("%s=%q", key, value))
		}
	}
	entry := Entry{version, time.Now(), os.Getpid(), level.String(), server, strings.Join(parts, " ")}
	_ = l.write(entry) // A full disk must not stop a server.
}

// OnChange records the changes that a host does not log as warnings.
func (l *Log) OnChange(s host.ServerReport) {
	if s.Err != nil {
		return
	}
	message := string(s.State)
	if s.State == host.StateReady {
		message += fmt.Sprintf(" tools=%d", len(s.Tools))
	}
	if s.Project != "" {
		message += fmt.Sprintf(" project=%q", s.Project)
	} else if s.Subject != "" {
		message += fmt.Sprintf(" subject=%q", s.Subject)
	}
	_ = l.write(Entry{version, time.Now(), os.Getpid(), "state", s.Name, message})
}

func (l *Log) write(e Entry) error {
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	path := l.path(e.Server)
	info, err := os.Stat(path)
	if err != nil {
		err = os.MkdirAll(l.dir, 0o700)
	} else if info.Size() >= maxFileBytes {
		err = l.rotate(path)
	}
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Close())
}

func (l *Log) rotate(path string) error {
	lock := flock.New(filepath.Join(l.dir, "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if info, err := os.Stat(path); err != nil || info.Size() < maxFileBytes {
		return nil // Another process has done it.
	}
	return os.Rename(path, path+previous)
}

// Prune removes the files of any config that have not been written to for long.
func (l *Log) Prune() {
	logs := filepath.Dir(l.dir)
	configs, _ := os.ReadDir(logs)
	for _, config := range configs {
		dir := filepath.Join(logs, config.Name())
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > maxAge {
				_ = os.Remove(filepath.Join(dir, file.Name()))
			}
		}
		if dir != l.dir && len(files) > 0 {
			_ = os.Remove(dir) // It fails unless that is now empty.
		}
	}
}
