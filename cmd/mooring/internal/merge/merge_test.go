package merge_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/testing/expect"
)

// An edition is a config that is being edited, whose credentials go to its variables_file.
type edition struct {
	t      *testing.T
	path   string
	editor *edit.Editor
	target *merge.Target
}

func begin(t *testing.T, content string) *edition {
	t.Setenv("MOORING_STATE_DIR", t.TempDir())
	e := &edition{t: t, path: filepath.Join(t.TempDir(), "mooring.hcl")}
	expect.Written(t, e.path, content)
	e.editor = expect.Value(edit.Begin(t.Context()))(t)
	t.Cleanup(e.editor.Close)
	e.target = expect.Value(merge.Open(t.Context(), e.layer(), host.Options{}, true))(t)
	t.Cleanup(e.target.Close)
	return e
}

func (e *edition) layer() merge.Layer {
	return expect.Value(merge.MainLayer(config.LayerOptions{File: e.path}))(e.t)
}

// entries returns the servers of another config.
func (e *edition) entries(content string) (all []merge.Entry) {
	from := expect.Value(config.Parse(filepath.Join(e.t.TempDir(), "other.hcl"), []byte(content)))(e.t)
	for _, s := range from.Servers {
		all = append(all, expect.Value(merge.NewEntry(from, s))(e.t))
	}
	return all
}

func TestCredentialsGoToTheVariablesFileEachUnderItsOwnName(t *testing.T) {
	const original = "# My servers.\n"
	e := begin(t, original)
	for _, entry := range e.entries(`
server "a" {
  command = "a"
  env     = { API_TOKEN = "first-credential" }
}
server "b" {
  command = "b"
  env     = { API_TOKEN = "second-credential" }
}`) {
		expect.OK(t, e.target.Add(t.Context(), e.editor, entry))
	}
	expect.Equal(t, expect.File(t, e.path), original)

	expect.Value(e.target.Commit(t.Context(), e.editor))(t)
	expect.Contains(t, expect.File(t, e.path), original)
	expect.Lacks(t, expect.File(t, e.path), "-credential")
	cfg := expect.Value(config.Load(e.path))(t)
	for i, want := range []string{"first-credential", "second-credential"} {
		expect.Equal(t, expect.Value(cfg.Servers[i].Env["API_TOKEN"].Resolve(cfg.Resolver(nil)))(t), want)
	}
}

func TestATwinMustKeepTheLimitsOfTheEntry(t *testing.T) {
	e := begin(t, `server "known" { url = "https://example.com/mcp" }`)
	same := e.entries(`server "same" { url = "https://example.com/mcp" }`)[0]
	expect.Equal(t, e.target.Index.Match(same).Twin.Name, "known")

	match := e.target.Index.Match(e.entries(`server "careful" {
  url    = "https://example.com/mcp"
  labels = ["private"]
}`)[0])
	expect.Equal(t, match.Twin, nil)
	expect.Equal(t, match.Laxer.Name, "known")
	expect.Equal(t, match.Lost, []string{"labels"})

	elsewhere := e.entries(`server "known" { url = "https://example.com/other" }`)[0]
	expect.Equal(t, e.target.Index.Match(elsewhere), merge.Match{})
}

func TestTwoEntriesOfOneFileNeverShareATwin(t *testing.T) {
	e := begin(t, `server "known" { url = "https://example.com/mcp" }`)
	accounts := e.entries(`
server "work" { url = "https://example.com/mcp" }
server "home" { url = "https://example.com/mcp" }`)
	expect.Equal(t, e.target.Index.Match(accounts[0]).Twin.Name, "known")
	expect.Equal(t, e.target.Index.Match(accounts[1]).Twin, nil)
}

func TestAnEntryWithAnothersPrefixIsAConflict(t *testing.T) {
	const original = `server "docs" { url = "https://example.com/mcp" }`
	e := begin(t, original)
	err := e.target.Add(t.Context(), e.editor, e.entries(`server "manual" {
  url   = "https://example.com/other"
  alias = "docs"
}`)[0])
	expect.Error(t, err, merge.ErrConflict, `"docs"`)
	expect.Equal(t, expect.Value(e.target.Commit(t.Context(), e.editor))(t).IsZero(), true)
	expect.Equal(t, expect.File(t, e.path), original)
}

func TestRemoveLeavesNoConfigThatIsInvalid(t *testing.T) {
	e := begin(t, `server "a" { command = "a" }
server "b" { command = "b" }
client "ci" {
  token   = "${CI_TOKEN}"
  servers = ["b"]
}
`)
	_, _, err := e.layer().Remove(e.editor, "b")
	expect.Contains(t, fmt.Sprint(err), "would no longer be valid")
	_, was, err := e.layer().Remove(e.editor, "a")
	expect.OK(t, err)
	expect.Equal(t, len(was.Servers), 2)
	expect.Lacks(t, expect.File(t, e.path), `server "a"`)
	expect.Contains(t, expect.File(t, e.path), `server "b"`)
}
