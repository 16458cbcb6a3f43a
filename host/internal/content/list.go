package content

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/secret/redact"
)

// A List has the fields of host.List.
type List struct {
	Items    []Item
	TTL      time.Duration
	Warnings []string
	Err      error
	Failed   bool
}

// An Item has the fields of host.Value.
type Item struct {
	Server, Remote string
	Raw            []byte
}

// List returns what the caller's servers give for a method, in the config's order. Unless it is
// patient, it gives up on a slow server once another has answered.
func (l Lists) List(ctx context.Context, method string, patient bool) List {
	l.view().AwaitStarting(ctx, (*fleet.Status).Scoped)
	if method == protocol.ListPrompts {
		return l.prompts(ctx, patient)
	}
	return l.byURI(ctx, method, patient)
}

// awaitShown fills in the parts of a list that a caller has asked for. If no server has answered in time,
// it waits on, since an empty list would pass for the truth.
func (l Lists) awaitShown(ctx context.Context, parts []*part, patient bool) []*part {
	if slices.ContainsFunc(l.await(ctx, parts, patient), l.shows) {
		return parts
	}
	return l.await(ctx, parts, true)
}

// shows reports whether the caller is to get a part. A slow server's last list stands in for its next.
func (l Lists) shows(p *part) bool {
	if p.list == nil {
		return false
	}
	return p.err == nil || errors.Is(p.err, errStillListing) && p.held.MayServe(l.who.Run.ID)
}

// redactor masks the host's secrets and the caller's own keys.
func (l Lists) redactor() *redact.Redactor { return l.library.Redactor.For(l.who.Subject()) }

// newList returns a list that has all but its items.
func (l Lists) newList(parts []*part) (list List) {
	var missing []error
	warn := func(p *part, warning string) {
		if warning != "" {
			warning = fmt.Sprintf("server %q: %s", p.name(), warning)
			list.Warnings = append(list.Warnings, l.redactor().String(warning))
		}
	}
	for i, p := range parts {
		var ttl time.Duration
		if p.err != nil {
			err := fmt.Errorf("its %s could not be listed: %w", protocol.Lookup(p.method).Items, p.err)
			warn(p, redact.WithoutOutput(err))
			if !l.shows(p) {
				missing = append(missing, failure.Unavailable(p.name(), err))
			}
		} else if p.list != nil {
			ttl = p.held.Left()
			for _, warning := range append([]string{p.held.Warning}, p.list.Warnings...) {
				warn(p, warning)
			}
		}
		if i == 0 || ttl < list.TTL {
			list.TTL = ttl
		}
	}
	list.Err = l.redactor().Error(errors.Join(missing...))
	list.Failed = missing != nil && len(missing) == len(parts)
	return list
}

// Shown returns a copy of a definition in which secrets are masked, but not in its names.
func Shown(redactor *redact.Redactor, definition []byte) []byte {
	if redactor.Contains(definition) {
		definition = redactor.Definition(definition)
	}
	return bytes.Clone(definition)
}

// shown is [Shown] for an item of a list. A resource's name is prose, unlike that of a prompt or an argument.
func (library *Library) shown(s *fleet.Status, method string, item []byte) []byte {
	redactor := library.Redactor.For(s.Key().Subject)
	switch {
	case method == protocol.ListPrompts, !redactor.Contains(item):
		return Shown(redactor, item)
	case s.Config.RedactResults:
		return bytes.Clone(redactor.JSON(item))
	}
	fields, _ := rawjson.ParseObject(Shown(redactor, item))
	if name := fields.Get("name"); name != nil {
		fields = fields.With("name", redactor.JSON(name))
	}
	return fields.Bytes()
}
