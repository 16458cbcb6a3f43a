package store

import (
	"os"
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
