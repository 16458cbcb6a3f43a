package cache

import (
	"bytes"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/secret/redact"
)

// A Shelf is the cache of a server that each client starts for itself. What one client has learnt serves
// the clients in other folders too, unless it names the folder in which it was learnt.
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
	for _, file := range []File{s.InFolder, s.Anywhere} {
		if listing := file.Load(); listing != nil {
			return listing
		}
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

// Save implements [Cache].
func (s Shelf) Save(listing *catalog.Listing, redactor *redact.Redactor) error {
	texts := [][]byte{rawjson.Quote(listing.Instructions)}
	for _, tool := range listing.Tools {
		texts = append(texts, tool.Raw)
	}
	file, outdated := s.placeFor(texts)
	for _, other := range outdated {
		_ = os.Remove(other.path)
	}
	return file.Save(listing, redactor)
}

// SaveList implements [Cache].
func (s Shelf) SaveList(method string, items [][]byte, redactor *redact.Redactor) error {
	file, outdated := s.placeFor(items)
	for _, other := range outdated {
		_ = os.Remove(other.listPath(method))
	}
	return file.SaveList(method, items, redactor)
}

// placeFor returns the file for some JSON texts, and the files that they show to be wrong.
func (s Shelf) placeFor(texts [][]byte) (_ File, outdated []File) {
	if slices.ContainsFunc(texts, s.namesFolder) {
		return s.InFolder, []File{s.Anywhere, s.Least, s.Most}
	}
	return s.Anywhere, []File{s.InFolder}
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
