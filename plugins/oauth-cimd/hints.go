package oauthcimd

import (
	"cmp"
	"net/http"
	"strings"
)

// hints are what a refusal's WWW-Authenticate says.
type hints struct {
	code, metadataURL string
	scopes            []string
	dpopOnly          bool
	// refused is false if the server has refused nothing, and so has given no hints.
	refused bool
}

// hintsOfRefusal reads the header of a response that has refused a request.
func hintsOfRefusal(header http.Header) hints {
	h := parseHints(header)
	h.refused = true
	return h
}

// A keptChallenge is what a record keeps of the hints.
type keptChallenge struct {
	MetadataURL string   `json:"resource_metadata,omitempty"`
	Scopes      []string `json:"scopes,omitempty"`
	DPoPOnly    bool     `json:"dpop_only,omitempty"`
}

// kept returns nil if there was no refusal.
func (h hints) kept() *keptChallenge {
	if !h.refused {
		return nil
	}
	return &keptChallenge{h.metadataURL, h.scopes, h.dpopOnly}
}

func (c *keptChallenge) hints() hints {
	return hints{metadataURL: c.MetadataURL, scopes: c.Scopes, dpopOnly: c.DPoPOnly, refused: true}
}

// parseHints reads the Bearer and DPoP challenges (RFC 9110, section 11.6.1). It does
// without go-sdk's parser, which gives up a whole line for one empty value.
func parseHints(header http.Header) hints {
	var (
		h       hints
		offered = map[string]bool{}
	)
	for _, line := range header.Values("WWW-Authenticate") {
		for scheme := ""; line != ""; {
			var name, value string
			name, line = cutBefore(strings.TrimLeft(line, " \t,"), " \t,=")
			rest, isParameter := strings.CutPrefix(strings.TrimLeft(line, " \t"), "=")
			if name = strings.ToLower(name); !isParameter {
				scheme, offered[name] = name, true
				continue
			}
			if value, line = cutValue(strings.TrimLeft(rest, " \t")); scheme == "bearer" || scheme == "dpop" {
				h.note(name, value)
			}
		}
	}
	h.scopes, h.dpopOnly = union(h.scopes), offered["dpop"] && !offered["bearer"]
	return h
}

func (h *hints) note(parameter, value string) {
	switch parameter {
	case "error":
		h.code = cmp.Or(h.code, value)
	case "resource_metadata":
		h.metadataURL = cmp.Or(h.metadataURL, value)
	case "scope":
		h.scopes = append(h.scopes, strings.Fields(value)...)
	}
}

// cutValue takes a value, quoted or not, from the start of text. One whose quote is
// never closed counts as empty.
func cutValue(text string) (value, rest string) {
	if !strings.HasPrefix(text, `"`) {
		value, rest = cutBefore(text, ",")
		return strings.TrimSpace(value), rest
	}
	var unquoted []byte
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return string(unquoted), text[i+1:]
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		unquoted = append(unquoted, text[i])
	}
	return "", ""
}

// cutBefore splits text at the first of stops, which stays with the rest.
func cutBefore(text, stops string) (before, rest string) {
	if i := strings.IndexAny(text, stops); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}
