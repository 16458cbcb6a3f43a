package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/conform"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// A page of any list but that of tools ends at one of these.
const pageItems, pageBytes = 1000, 4 << 20

// A pagedList is any list but that of tools. If it is too long for one page, it is kept until its last page has been
// asked for, so that each later page costs only its own size.
type pagedList struct {
	list
	// digest stands for the items. A cursor holds it and an offset, so that any replica can tell whether the cursor
	// belongs to the list that it has.
	digest  string
	expires time.Time
}

// listInPages returns the method that answers with a page of what fetch gives.
func listInPages[T any](fetch func(*host.Toolset, context.Context) host.List[T]) respondFunc {
	return func(ctx context.Context, c *client, r *request) (result, *jsonrpc.Error) {
		if err := c.endpoint.awaitRoom(ctx); err != nil {
			return result{}, busy(err)
		}
		cursor := r.Fields.String("cursor")
		digest, position, _ := strings.Cut(cursor, ".")
		offset, err := strconv.Atoi(position)
		if cursor != "" && (err != nil || offset < 0) {
			return result{}, failf(jsonrpc.CodeInvalidParams, "the cursor is not one that Mooring gave")
		}
		all, at := c.lists(), c.place.Load()
		l := all.keptAt(at, r.Method, digest)
		if l == nil {
			at.run.Wait(ctx)
			set, version := at.toolset()
			fetched := fetch(set, ctx)
			if fetched.Failed {
				return result{}, c.translator(r).protocolError(fetched.Err)
			}
			l = newPagedList(r.Method, version, fetched)
		}
		if cursor != "" && l.digest != digest {
			const text = "the list has changed since that cursor was given; begin again without one"
			return result{}, failf(jsonrpc.CodeInvalidParams, text)
		}
		return all.nextPage(r, l, min(offset, l.len())), nil
	}
}

func newPagedList[T any](method string, version listVersion, fetched host.List[T]) *pagedList {
	all, sum := make(items, len(fetched.Items)), sha256.New()
	for i, item := range fetched.Items {
		raw := conform.Item(method, item.Raw)
		sum.Write(raw)
		all[i] = newItem(raw)
	}
	return &pagedList{
		list:    list{version: version, modern: all, legacy: all},
		digest:  hex.EncodeToString(sum.Sum(nil)[:8]),
		expires: time.Now().Add(fetched.TTL),
	}
}

// keptAt returns the list that a cursor's digest names, or nil unless that list is kept and is current in a place.
func (all *lists) keptAt(at *place, method, digest string) *pagedList {
	l, isKept := all.paged.Get(method)
	if _, version := at.toolset(); !isKept || l.version != version || l.digest != digest {
		return nil
	}
	return l
}

// nextPage returns the page that begins at offset, and keeps the list if another page follows.
func (all *lists) nextPage(r *request, l *pagedList, offset int) result {
	end, size := offset, 0
	for end < l.len() && end-offset < pageItems && size < pageBytes {
		size += len(l.modern[end].Value())
		end++
	}
	var fields rawjson.Object
	all.paged.Take(r.Method)
	if end < l.len() {
		all.paged.Put(r.Method, l)
		fields = fields.With("nextCursor", rawjson.Quote(l.digest+"."+strconv.Itoa(end)))
	}
	return l.page(r, offset, end, freshFor(r, max(time.Until(l.expires), 0), fields))
}
