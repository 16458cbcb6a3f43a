package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/packages"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/internal/text/printable"
	"github.com/mooring/mooring/sdk"
)

// ErrNotLocked is what [PlanUpdate] finds of a server that has no locked package.
var ErrNotLocked = errors.New("it has no locked package; to lock what npx or uvx runs, run: mooring lock --packages")

// An Update is a newer tree for one server's package, which has been installed and has listed its tools.
type Update struct {
	Server string `json:"server"`
	// Versions has a line for each package that changes.
	Versions []string `json:"versions"`
	// Definitions has a line for each change in what the server tells a model. Indented lines below that of a tool
	// quote its old parts after a "-", and its new parts after a "+".
	Definitions []string `json:"definitions"`

	subject subject
	tree    *lockfile.Package
	offer   offer
}

// An offer is what a server tells a model.
type offer struct {
	tools   map[string]catalog.Definition
	pins    map[string]lockfile.Pin
	content lockfile.Content
}

// PlanUpdate resolves a server's locked package afresh. It returns nil if that gives the tree in the lock. Otherwise
// it starts the server from each tree in turn, to compare them. It changes nothing that a running server uses.
// If the new tree cannot be installed or started, the error matches [host.ErrUnavailable].
func PlanUpdate(ctx context.Context, cfg *config.Config, server string, opts host.Options) (*Update, error) {
	sub, err := subjectOf(cfg, server, opts)
	if err != nil {
		return nil, err
	}
	locked := sub.lock.Package(server)
	if reason := packagePinIn(sub.lock, server).whyUnlockable; locked == nil && reason != "" {
		unlockable := &packages.UnlockableError{Reason: printable.Line(reason, 200)}
		return nil, failure.Of(server, sdk.Tag(unlockable, ErrNotLocked))
	} else if locked == nil {
		return nil, failure.Of(server, ErrNotLocked)
	}
	u := &Update{Server: server, subject: sub}
	if err := sub.inSurvey(func(s *survey) error { return u.resolve(ctx, s) }); err != nil {
		return nil, err
	} else if u.tree.Changes(locked) == nil && slices.Equal(u.tree.Request, locked.Request) {
		return nil, nil
	}
	var before offer
	// An update may be what mends the old tree, so that one need not start.
	_ = sub.inSurvey(func(s *survey) (err error) {
		before, err = sub.offerOf(ctx, s, locked)
		return err
	})
	err = sub.inSurvey(func(s *survey) (err error) {
		if u.offer, err = sub.offerOf(ctx, s, u.tree); err != nil {
			return fmt.Errorf("it keeps its locked version, since the new one fails: %w", err)
		}
		for _, change := range locked.Changes(u.tree) {
			u.Versions = append(u.Versions, printable.Line(change.String(), 400))
		}
		u.Definitions = s.shown(u.describe(before))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return u, nil
}

func (u *Update) resolve(ctx context.Context, s *survey) error {
	pin, err := s.pinPackage(ctx, u.subject.entry, nil, false)
	switch u.tree = pin.tree; {
	case err != nil:
		return fmt.Errorf("it keeps its locked version: %w", err)
	case pin.whyUnlockable != "":
		return fmt.Errorf("it keeps its locked version, since the new one cannot be locked: %s", pin.whyUnlockable)
	case pin.tree == nil:
		return errors.New("npx or uvx no longer starts it; to drop its package, run: mooring lock --packages")
	}
	return nil
}

func (sub subject) offerOf(ctx context.Context, s *survey, tree *lockfile.Package) (o offer, err error) {
	if o.tools, err = sub.list(ctx, s, packagePin{tree: tree}); err != nil {
		return o, err
	}
	o.pins = pinsOf(o.tools)
	o.content, err = s.lists.Pins(ctx, s.view.Server(sub.entry.Name))
	return o, err
}

// describe compares with the lock if that pins tools, since [Update.Apply] accepts all that differs from those pins.
func (u *Update) describe(before offer) (lines []string) {
	if lock := u.subject.lock; lock.PinsServers() {
		before.pins, before.content = lock.Servers[u.Server], lock.Content[u.Server]
	} else if before.pins == nil {
		lines = append(lines, "the locked version did not start, so each tool is shown as new")
	}
	all := maps.Clone(u.offer.pins)
	maps.Copy(all, before.pins)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		was, existed := before.pins[name]
		switch now, exists := u.offer.pins[name]; {
		case !exists:
			lines = append(lines, fmt.Sprintf("gone: tool %q", name))
		case !existed:
			lines = append(lines, fmt.Sprintf("new: tool %q", name))
			lines = append(lines, quoteChanges(catalog.Definition{}, u.offer.tools[name])...)
		case was != now:
			lines = append(lines, fmt.Sprintf("changed: tool %q (%s)", name, strings.Join(was.Changes(now), ", ")))
			old := before.tools[name]
			if old.Pin() != was { // The lock has an even older definition, whose text is not known.
				old = catalog.Definition{}
			}
			lines = append(lines, quoteChanges(old, u.offer.tools[name])...)
		}
	}
	return append(lines, before.content.Diff(u.offer.content, u.Server)...)
}

// quoteChanges quotes each pinned part of a tool that differs, as JSON on one line.
func quoteChanges(before, after catalog.Definition) (lines []string) {
	was, _ := rawjson.ParseObject(before.Raw)
	now, _ := rawjson.ParseObject(after.Raw)
	quote := func(sign, part string, value []byte) {
		var line bytes.Buffer
		if json.Compact(&line, value) == nil {
			lines = append(lines, fmt.Sprintf("  %s %s: %s", sign, part, &line))
		}
	}
	for _, part := range []string{"title", "description", "inputSchema", "outputSchema", "annotations"} {
		if catalog.Digest(was.Get(part)) != catalog.Digest(now.Get(part)) {
			quote("-", part, was.Get(part))
			quote("+", part, now.Get(part))
		}
	}
	return lines
}

// Apply writes the new tree to the lock. If the lock pins tools, it accepts the definitions that were shown, in the
// same step. A host that watches the lock then restarts the server.
func (u *Update) Apply() error {
	return amendLock(u.subject.lockPath, func(lock *lockfile.Lock) {
		lock.SetPackage(u.Server, u.tree, "")
		if lock.PinsServers() && u.subject.lock.PinsServers() {
			lock.SetServer(u.Server, u.offer.pins, u.offer.content)
		}
	})
}
