package store

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/internal/testing/expect"
)

func TestAValueInAFileIsSealedAndOutlastsItsProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, log := t.TempDir(), new(expect.Buffer)
		open := func(key string) *Files { return NewFiles(dir, key, hclog.New(&hclog.LoggerOptions{Output: log})) }
		get := func(f *Files, name string) string { return string(expect.Value(f.Get(t.Context(), name))(t)) }
		first := open("the key")
		expect.OK(t, first.Update(t.Context(), "ann", time.Hour, set("a secret of ann's")))
		sealed := expect.File(t, first.path("ann"))
		expect.Lacks(t, sealed, "secret", "ann's")

		expect.Equal(t, get(open("another key"), "ann"), "")
		expect.Contains(t, log.String(), "MOORING_SERVE_KEY has changed")
		expect.Written(t, first.path("bob"), sealed)
		expect.Equal(t, []string{get(open("the key"), "ann"), get(first, "bob")}, []string{"a secret of ann's", ""})

		expect.Written(t, first.path("bob"), "\x02later")
		expect.Error(t, first.Update(t.Context(), "bob", time.Hour, set("new")), nil, "format 2, from a newer Mooring")

		time.Sleep(time.Hour)
		expect.Equal(t, get(first, "ann"), "")
		expect.OK(t, first.Update(t.Context(), "ann", time.Hour, func([]byte) ([]byte, error) { return nil, nil }))
		_, err := os.Stat(first.path("ann"))
		expect.Error(t, err, os.ErrNotExist)
	})
}

func TestOldFilesAreRemoved(t *testing.T) {
	f := NewFiles(filepath.Join(t.TempDir(), "keys"), "the key", hclog.NewNullLogger())
	expect.OK(t, f.RemoveOlderThan(t.Context(), time.Hour))
	for _, name := range []string{"ann", "bob"} {
		expect.OK(t, f.Update(t.Context(), name, time.Hour, set("a key")))
	}
	lock, longAgo := filepath.Join(f.dir, "lock"), time.Now().Add(-2*time.Hour)
	for _, path := range []string{f.path("ann"), lock} {
		expect.OK(t, os.Chtimes(path, longAgo, longAgo))
	}
	expect.OK(t, f.RemoveOlderThan(t.Context(), time.Hour))
	expect.Equal(t, expect.Value(filepath.Glob(filepath.Join(f.dir, "*")))(t), []string{f.path("bob"), lock})
}
