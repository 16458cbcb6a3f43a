// Package cache keeps a server's lists on disk between runs.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/secret/redact"
)

// Version 1 has only Resources and Prompts of a server's capabilities, and no instructions.
const version = 2

type content struct {
	Version      int             `json:"version"`
	Entry        string          `json:"entry"`
	Protocol     string          `json:"protocol"`
	OverHTTP     bool            `json:"over_http"`
	Resources    bool            `json:"resources,omitempty"`
	Prompts      bool            `json:"prompts,omitempty"`
	Capabilities json.RawMessage `json:"capabilities,omitempty"`
	Identity     json.RawMessage `json:"identity,omitempty"`
	Instructions string          `json:"instructions,omitempty"`
	Tools        json.RawMessage `json:"tools"`
}

// A Cache keeps what one instance of a server lists.
type Cache interface {
	// Load returns nil if nothing is kept for the entry as it now is.
	Load() *catalog.Listing
	// LoadList returns the items that a method for resources, prompts or skills last gave.
	LoadList(method string) (items [][]byte, ok bool)
	// Save and SaveList refuse what holds a secret.
	Save(*catalog.Listing, *redact.Redactor) error
	SaveList(method string, items [][]byte, redactor *redact.Redactor) error
}

// A File is a [Cache] in one file, with each other list in a file beside it.
type File struct {
	path, entry string
	// formerEntry is what an earlier release stored in place of entry. A file that has it is rewritten when read.
	formerEntry string
}

// For returns the cache of a server in a config. fingerprint stands for its entry.
func For(stateDir, configPath, server string, entry config.Server, fingerprint string) File {
	name := sha256.Sum256([]byte(configPath + "\x00" + server))
	path := filepath.Join(stateDir, "catalogs", hex.EncodeToString(name[:16])+".json")
	return File{path, fingerprint, positionalDigest(entry)}
}

// Load returns nil if there is no cache for the entry as it now is.
func (f File) Load() *catalog.Listing {
	data, err := os.ReadFile(f.path)
	var c content
	if err != nil || json.Unmarshal(data, &c) != nil || c.Version < 1 || c.Version > version {
		return nil
	}
	if c.Entry == f.formerEntry {
		c.Entry = f.entry
		_ = write(f.path, c) // It serves all the same.
	}
	tools, err := rawjson.ParseArray(c.Tools)
	if err != nil || c.Entry != f.entry {
		_ = os.Remove(f.path)
		return nil
	}
	noteUse(f.path)
	listing := &catalog.Listing{
		Protocol:     c.Protocol,
		OverHTTP:     c.OverHTTP,
		Capabilities: c.Capabilities,
		Identity:     c.Identity,
		Instructions: c.Instructions,
	}
	if c.Version == 1 {
		listing.Capabilities = c.capabilitiesOfVersion1()
	}
	for _, raw := range tools {
		listing.Tools = append(listing.Tools, catalog.Define(raw))
	}
	return listing
}

func (c content) capabilitiesOfVersion1() []byte {
	var capabilities rawjson.Object
	if c.Resources {
		capabilities = capabilities.With("resources", []byte("{}"))
	}
	if c.Prompts {
		capabilities = capabilities.With("prompts", []byte("{}"))
	}
	return capabilities.Bytes()
}

// Save stores a listing, unless it holds a secret. A masked one would not be the server's.
func (f File) Save(listing *catalog.Listing, redactor *redact.Redactor) error {
	tools := make([][]byte, len(listing.Tools))
	for i, tool := range listing.Tools {
		tools[i] = tool.Raw
		if redactor.Contains(tool.Raw) {
			_ = os.Remove(f.path)
			return errors.New("a definition holds a secret, or the value of a reference, " +
				"so the server cannot start lazily")
		}
	}
	c := content{
		Version:  version,
		Entry:    f.entry,
		Protocol: listing.Protocol,
		OverHTTP: listing.OverHTTP,
		Tools:    rawjson.Array(tools),
	}
	if !redactor.Contains(listing.Capabilities) {
		c.Capabilities = listing.Capabilities
	}
	// These wait for the server to start if they hold a secret, and do not keep it from being lazy.
	if !redactor.Contains(listing.Identity) {
		c.Identity = listing.Identity
	}
	if !redactor.Contains([]byte(listing.Instructions)) {
		c.Instructions = listing.Instructions
	}
	return write(f.path, c)
}

func write[T content | list](path string, value T) error {
	data, err := rawjson.Marshal(value)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	defer noteUse(path)
	return maybe.WriteFile(path, data, 0o600)
}
