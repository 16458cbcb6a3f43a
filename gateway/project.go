package gateway

import (
	"context"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// rootsTimeout is how long requests wait for a legacy client's roots. After that, the client stays in its project
// until it answers.
const rootsTimeout = 5 * time.Second

// A place is a client's run in one project.
type place struct {
	run *host.Run
	// root is the client's first root, or "" while the client is in the folder in which it was started.
	root string
	// left is closed when the client has moved to another project. It is nil for a client that cannot move.
	left chan struct{}
}

// awaitLeaving reports false if ctx ends first.
func (p *place) awaitLeaving(ctx context.Context) bool {
	select {
	case <-p.left:
		return true
	case <-ctx.Done():
		return false
	}
}

// rootsState says whether a legacy client's roots have to be asked for.
type rootsState struct {
	// asking is held while requests wait for the client's answer, and moving while its place changes.
	asking, moving, resubscribing sync.Mutex
	// withdraw, if set, ends the last question and waits for that. It is guarded by asking.
	withdraw func()
	// announced counts the changes of roots that the client has announced, and followed those that were asked about.
	announced, followed atomic.Uint64
	// following is set while a goroutine follows the changes, without waiting for a request.
	following atomic.Bool
}

func (c *client) run() *host.Run { return c.place.Load().run }

// firstRoot returns "" if a result of roots/list has none.
func firstRoot(result rawjson.Object) string {
	var given mcp.ListRootsResult
	_ = rawjson.Decode(result.Bytes(), &given) // What is odd in it is left out.
	if len(given.Roots) == 0 || given.Roots[0] == nil {
		return ""
	}
	root := given.Roots[0].URI
	// A bare relative path would be resolved against this process's folder.
	if root != "" && !filepath.IsAbs(root) && !strings.Contains(root, ":") {
		return "file:" + root
	}
	return root
}

// runAt returns the client's run at a root, or with none in the folder in which the client was started.
func (c *client) runAt(root string) *host.Run {
	if root == "" {
		return c.run().In(c.endpoint.opts.Project)
	}
	return c.run().InRoot(root)
}

// moveTo is runAt, and also has the client's lists follow that project from now on.
func (c *client) moveTo(root string) *host.Run {
	c.roots.moving.Lock()
	defer c.roots.moving.Unlock()
	was := c.place.Load()
	if was.root == root {
		return was.run
	}
	next := &place{c.runAt(root), root, make(chan struct{})}
	c.place.Store(next)
	close(was.left)
	return next.run
}

// moveToSession keeps the client in its project.
func (c *client) moveToSession(session *host.Session) {
	c.roots.moving.Lock()
	defer c.roots.moving.Unlock()
	was := c.place.Load()
	next := &place{run: was.run.InSession(session), root: was.root}
	if was.left != nil {
		next.left = make(chan struct{})
		defer close(was.left)
	}
	c.place.Store(next)
}

// followRoots returns once a legacy client on a stream is in the project that its roots name.
// It asks for them only if a server could depend on that, or the operator could be shown the project with a question.
func (c *client) followRoots() {
	if c.roots.announced.Load() == c.roots.followed.Load() {
		return
	} else if !c.run().UsesProject("") && !c.endpoint.asksElsewhere(*c.declared.Load()) {
		return
	}
	c.roots.asking.Lock()
	defer c.roots.asking.Unlock()
	announced := c.roots.announced.Load()
	if announced == c.roots.followed.Load() {
		return
	}
	select {
	case <-c.askForRoots():
	case <-time.After(rootsTimeout):
	}
	c.roots.followed.Store(announced)
}

// askForRoots moves the client when it answers, however late, unless it has been asked again by then.
func (c *client) askForRoots() (moved <-chan struct{}) {
	if c.roots.withdraw != nil {
		c.roots.withdraw()
	}
	ctx, cancel := context.WithCancel(c.endpoint.open)
	settled := make(chan struct{})
	c.roots.withdraw = func() {
		cancel()
		<-settled
	}
	go func() {
		defer cancel()
		was := c.place.Load()
		if result, err := c.ask(ctx, c.sendOutside, rootsQuestion()); err == nil {
			c.moveTo(firstRoot(result))
		}
		hasMoved := c.place.Load() != was
		if hasMoved {
			c.listenAgain()
			go c.resubscribe(c.place.Load())
		}
		hasListed := c.listed.Load() != nil
		close(settled)
		if hasMoved && hasListed {
			c.notify(protocol.ResourcesChanged, nil)
			c.notify(protocol.PromptsChanged, nil)
		}
	}()
	return settled
}

func (c *client) keepFollowingRoots() {
	c.roots.asking.Lock() // A change that is announced during a question needs another.
	c.roots.following.Store(false)
	c.roots.asking.Unlock()
	c.followRoots()
}

// rootsChanged is called when a legacy client has roots that have not been asked for.
func (c *client) rootsChanged() {
	if c.endpoint.local && c.declared.Load().Roots {
		c.roots.announced.Add(1)
	}
}
