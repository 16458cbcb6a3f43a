package cache

import (
	"bytes"
	"cmp"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/secret/redact"
)

// A Shelf is the cache of a server that each client starts for itself. What one client has learnt serves
// the clients in other folders too, unless it names the folder in which it was learnt. A folder that has
// lists of its own keeps them, since a server may list what it finds there.
type Shelf struct {
	Folder string
	// InFolder and Anywhere are for the capabilities that this client offers.
	InFolder, Anywhere File
	// Least and Most are for clients that offer no capability and every one. What a server
	// lists alike for both is taken to be its list for any client.
	Least, Most File
}

// Load implements [Cache].
func (s Shelf) Load() *catalog.Listing {
	own, latest := s.InFolder.Load(), s.Anywhere.Load()
	// Another identity means that a new version of the server has run since.
	if latest != nil && (own == nil || !bytes.Equal(own.Identity, latest.Identity)) {
		return latest
	} else if own != nil {
		return own
	}
	if least := s.Least.Load(); least != nil && least.Equal(s.Most.Load()) {
		return least
	}
	return nil
}

// LoadList implements [Cache].
func (s Shelf) LoadList(method string) (items [][]byte, ok bool) {
	for _, file := range []File{s.InFolder, s.Anywhere} {
		if items, ok := file.LoadList(method); ok {
			return items, true
		}
	}
	least, hasLeast := s.Least.LoadList(method)
	most, hasMost := s.Most.LoadList(method)
	return least, hasLeast && hasMost && slices.EqualFunc(least, most, bytes.Equal)
}

// Save implements [Cache]. It also refuses instructions that hold a secret, since a client gets them only once.
func (s Shelf) Save(listing *catalog.Listing, redactor *redact.Redactor) error {
	path := func(f File) string { return f.path }
	if redactor.Contains([]byte(listing.Instructions)) {
		s.unshare(path)
		_ = os.Remove(s.InFolder.path)
		return errors.New("its instructions hold a secret, or the value of a reference, so it cannot start lazily")
	}
	namesFolder := func(tool catalog.Definition) bool { return s.namesFolder(tool.Raw) }
	// A client that is given no tool makes no call, so nothing would correct that list in another folder.
	if len(listing.Tools) == 0 || slices.ContainsFunc(listing.Tools, namesFolder) ||
		s.namesFolder(rawjson.Quote(listing.Instructions)) {
		s.unshare(path)
		return s.InFolder.Save(listing, redactor)
	}
	return cmp.Or(s.InFolder.Save(listing, redactor), s.Anywhere.Save(listing, redactor))
}

// SaveList implements [Cache].
func (s Shelf) SaveList(method string, items [][]byte, redactor *redact.Redactor) error {
	if slices.ContainsFunc(items, s.namesFolder) {
		s.unshare(func(f File) string { return f.listPath(method) })
		return s.InFolder.SaveList(method, items, redactor)
	}
	return cmp.Or(s.InFolder.SaveList(method, items, redactor), s.Anywhere.SaveList(method, items, redactor))
}

// unshare removes one list from the files that serve every folder.
func (s Shelf) unshare(pathOfList func(File) string) {
	for _, file := range []File{s.Anywhere, s.Least, s.Most} {
		_ = os.Remove(pathOfList(file))
	}
}

// namesFolder reports whether JSON has the folder's path, as it is or in a URI.
func (s Shelf) namesFolder(text []byte) bool {
	if isRoot := filepath.Dir(s.Folder) == s.Folder; isRoot {
		return false
	}
	inURI := url.URL{Path: filepath.ToSlash(s.Folder)}
	asPath := bytes.Trim(rawjson.Quote(s.Folder), `"`)
	return bytes.Contains(text, asPath) || bytes.Contains(text, []byte(inURI.EscapedPath()))
}
