package packages

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/sdk"
)

// A fakeManager installs two files. The real managers are tested in e2e/packages.
type fakeManager struct {
	manager
	// during, unless nil, is called in the middle of an install.
	during func() error
	// hasModule adds the file util.js.
	hasModule bool
}

func (f fakeManager) install(_ context.Context, w *workshop, _ *lockfile.Package) (layout, error) {
	err := errors.Join(os.Mkdir(filepath.Join(w.dir, "code"), 0o700), w.write("code/shipped.txt", []byte(w.dir)))
	if f.hasModule {
		err = errors.Join(err, w.write("code/util.js", nil))
	}
	if f.during != nil {
		err = errors.Join(err, f.during())
	}
	return layout{Code: "code", Witness: "witness"}, errors.Join(err, w.write("witness", nil))
}

func (fakeManager) madeUnderLauncher([]string) []madeFiles { return nil }

func newPreparation(t *testing.T) preparation {
	dir := t.TempDir()
	store := &Store{Log: hclog.NewNullLogger(), Life: async.NewLife()}
	store.StateDir = func() (string, error) { return dir, nil }
	t.Cleanup(store.Life.End)
	return preparation{
		store: store, entry: Entry{Command: new(sdk.Command)}, manager: fakeManager{},
		owner:  owner{Lock: filepath.Join(dir, "mooring.lock.json"), Server: "a"},
		family: filepath.Join(dir, "packages", "family"),
	}
}

// start returns the folder of a tree's code.
func start(t *testing.T, p preparation, tree string) string {
	t.Helper()
	p.tree = tree
	return filepath.Join(p.shelfOf(p.owner), expect.Value(p.store.await(t.Context(), p))(t).Name, "code")
}

func TestFilesFollowTheServerAtItsFirstRealStart(t *testing.T) {
	p := newPreparation(t)
	old := start(t, p, "old")
	expect.Written(t, old+"/graph", "early")
	expect.Written(t, old+"/planted.js", "")
	secret := filepath.Join(t.TempDir(), "secret")
	expect.Written(t, secret, "")
	expect.OK(t, os.Symlink(secret, old+"/link"))

	p.store.IsTrial = true
	next := start(t, p, "next")
	expect.Equal(t, expect.File(t, next+"/graph"), "early")
	expect.Written(t, next+"/journal", "of the trial")
	expect.Written(t, old+"/graph", "late")

	p.store.IsTrial = false
	expect.Equal(t, start(t, p, "next"), next)
	expect.Equal(t, below(next, "*"), []string{filepath.Join(next, "graph"), filepath.Join(next, "shipped.txt")})
	expect.Equal(t, expect.File(t, next+"/graph"), "late")
	expect.Equal(t, expect.File(t, next+"/shipped.txt"), filepath.Dir(next))

	expect.Written(t, next+"/graph", "latest")
	expect.Equal(t, expect.File(t, start(t, p, "old")+"/graph"), "latest")
}

func TestNothingThatWouldRunFollowsTheServer(t *testing.T) {
	p := newPreparation(t)
	p.manager = fakeManager{hasModule: true}
	old := start(t, p, "old")
	expect.OK(t, errors.Join(os.Mkdir(old+"/node_modules", 0o700), os.Mkdir(old+"/.bin", 0o700)))
	for _, name := range []string{"graph", "util", "node_modules/dependency", ".bin/node"} {
		expect.Written(t, filepath.Join(old, name), "")
		expect.OK(t, os.Chmod(filepath.Join(old, name), 0o600))
	}
	next := start(t, p, "next")
	want := []string{filepath.Join(next, "graph"), filepath.Join(next, "shipped.txt"), filepath.Join(next, "util.js")}
	expect.Equal(t, below(next, "*"), want)
}

func TestNoManagerIsTakenFromAFolderThatTheSandboxCanWrite(t *testing.T) {
	home := t.TempDir()
	planted, guarded, other := filepath.Join(home, "project"), filepath.Join(home, ".nvm"), t.TempDir()
	path := strings.Join([]string{planted, guarded, other, "relative"}, string(filepath.ListSeparator))
	sandbox := &sdk.Sandbox{Write: []string{home}, Guarded: []string{guarded}}
	e := Entry{Command: &sdk.Command{Dir: home, Env: []string{"PATH=" + path}, Sandbox: sandbox}}
	expect.Equal(t, e.searchPath(), []string{guarded, other})
}

func TestNoFileLeavesASandboxOrAPerson(t *testing.T) {
	p := newPreparation(t)
	confined, ann, bob := p, p, p
	confined.owner.IsConfined, ann.owner.Person, bob.owner.Person = true, "ann", "bob"
	expect.Written(t, start(t, confined, "tree")+"/graph", "confined")
	expect.Written(t, start(t, ann, "tree")+"/graph", "Ann's")
	expect.Equal(t, exists(start(t, p, "tree")+"/graph"), false)
	expect.Written(t, start(t, p, "tree")+"/graph", "the operator's")
	expect.Equal(t, exists(start(t, bob, "tree")+"/graph"), false)
}

func TestAnInstallThatFailsLeavesNothingAndOneThatIsAbandonedGoesOn(t *testing.T) {
	p, failure := newPreparation(t), errors.New("no registry")
	p.tree, p.manager = "tree", fakeManager{during: func() error { return failure }}
	_, err := p.store.await(t.Context(), p)
	expect.Error(t, err, failure)
	expect.Equal(t, below(p.shelfOf(p.owner), "*"), []string{filepath.Join(p.shelfOf(p.owner), "lock")})

	ctx, giveUp := context.WithCancel(t.Context())
	proceed, installs := make(chan struct{}), make(chan struct{}, 10)
	p.manager = fakeManager{during: func() error {
		installs <- struct{}{}
		giveUp()
		<-proceed
		return nil
	}}
	_, err = p.store.await(ctx, p)
	expect.Error(t, err, context.Canceled)
	var others sync.WaitGroup
	for range 3 {
		others.Go(func() { // As another process would, this shares only the folder.
			if _, err := p.run(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	close(proceed)
	others.Wait()
	await.Next(t, installs)
	expect.Equal(t, len(installs), 0)
}

func TestASweepRemovesOldCodeAndKeepsWhatTheServerMade(t *testing.T) {
	p := newPreparation(t)
	lock := lockfile.ForPlugins()
	lock.SetPackage("a", new(lockfile.Package), "")
	expect.OK(t, lock.Write(p.owner.Lock))
	old := start(t, p, "old")
	expect.Written(t, old+"/graph", "kept")
	current := start(t, p, "current")
	expect.Equal(t, exists(old), true)

	later := time.Now().Add(keptFor + time.Hour)
	sweep(filepath.Dir(p.family), later)
	expect.Equal(t, exists(old), false)
	expect.Equal(t, start(t, p, "current"), current)

	expect.OK(t, os.Remove(p.owner.Lock))
	sweep(filepath.Dir(p.family), later)
	expect.Equal(t, below(current, "*"), []string{filepath.Join(current, "graph")})
	again := start(t, p, "current")
	expect.Equal(t, exists(again+"/shipped.txt"), true)
	expect.Equal(t, expect.File(t, again+"/graph"), "kept")
}
