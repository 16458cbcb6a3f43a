// Package redact takes secrets out of text that a person or a log will see.
package redact

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/mooring/mooring/internal/text/printable"
)

// Mask stands where a secret was.
const Mask = "REDACTED"

// minLength is that of the shortest secret. Searching for less would blank unrelated text.
const minLength = 8

// A Redactor knows the secrets of one host. What it costs to redact a text does not depend
// on their number. Its zero value is ready, and its methods may be called concurrently.
type Redactor struct {
	// view is the only field that is used in the result of [Redactor.For] or [Redactor.ForEverybody].
	view    view
	secrets index
	people  people

	mu       sync.Mutex
	rotating map[holder]*Rotating
	// closed has a holder for each call of its Close, oldest first.
	closed []*Rotating
}

// Add makes value a secret for good, with the parts of it that travel alone. A person's secret
// lasts only as [Rotating.Add] says, so that nobody can add secrets without bound.
func (r *Redactor) Add(name, value string) {
	if r.view.subject != "" {
		r.Rotating("").Add(name, value)
		return
	}
	for _, form := range forms(value) {
		r.host().secrets.add(form, name)
	}
}

// AddURL makes secrets of what [URL] would remove from an address, so that they
// are also found where a server echoes them alone.
func (r *Redactor) AddURL(address string) {
	for _, part := range urlSecrets(address) {
		r.Add("URL secret", part)
	}
}

// forms returns the spellings of value that decoding the text would not reveal.
func forms(value string) []string {
	value = strings.TrimSpace(value)
	all := []string{value, strings.ReplaceAll(value, " ", "+")}
	scheme, token, ok := strings.Cut(value, " ")
	if ok && slices.Contains([]string{"bearer", "basic", "dpop", "token"}, strings.ToLower(scheme)) {
		token = strings.TrimSpace(token)
		all = append(all, token)
		if pair, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "basic") {
			_, password, _ := strings.Cut(string(pair), ":")
			all = append(all, password)
		}
	}
	if strings.Contains(value, "\n") { // Logs arrive a line at a time.
		for line := range strings.Lines(value) {
			all = append(all, strings.TrimSpace(line))
		}
	}
	if u, err := url.Parse(value); err == nil && u.Host != "" {
		all = append(append(all, u.Path), urlSecrets(value)...)
	}
	return slices.DeleteFunc(slices.Compact(all), func(form string) bool { return len(form) < minLength })
}

// String makes text fit to show: it masks secrets, strips URLs as [URL] does,
// and escapes control characters.
func (r *Redactor) String(text string) string {
	return printable.Text(URL(r.replace(text, masked)))
}

// Named masks secrets as REDACTED(NAME) and changes nothing else, for text that
// a person must judge.
func (r *Redactor) Named(text string) string { return r.replace(text, named) }

func masked(string) string     { return Mask }
func named(name string) string { return Mask + "(" + name + ")" }
