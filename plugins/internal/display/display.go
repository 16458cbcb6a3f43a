// Package display words what a server or a model has sent, for the plugins that ask a person.
package display

import (
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"unicode/utf8"
)

// Hints puts a tool's annotations in words.
func Hints(annotations json.RawMessage) string {
	var hints map[string]json.RawMessage
	_ = json.Unmarshal(annotations, &hints) // unreadable hints are no hints
	var words []string
	for _, h := range []struct{ name, yes, no string }{
		{"readOnlyHint", "read-only", "writes"},
		{"destructiveHint", "destructive", "not destructive"},
		{"idempotentHint", "idempotent", "not idempotent"},
		{"openWorldHint", "reaches other systems", "self-contained"},
	} {
		switch string(hints[h.name]) {
		case "true":
			words = append(words, h.yes)
		case "false":
			words = append(words, h.no)
		}
	}
	if len(words) == 0 {
		return "none, so it may change or destroy data"
	}
	return strings.Join(words, ", ") + " (says the server)"
}

// Site returns the host of an address that a server wants opened, and the reasons to distrust it.
func Site(address string) (host string, warnings []string, _ error) {
	page, err := url.Parse(address)
	if err != nil || page.Host == "" || page.Scheme != "https" && page.Scheme != "http" {
		return "", nil, errors.New("the server's address is not an http or https URL")
	}
	host = page.Hostname()
	if strings.Contains(strings.ToLower(host), "xn--") || utf8.RuneCountInString(host) != len(host) {
		warnings = append(warnings, "the site's name has international letters, which can imitate another's.")
	}
	if page.Scheme != "https" {
		warnings = append(warnings, "the address is not https.")
	}
	return host, warnings, nil
}
