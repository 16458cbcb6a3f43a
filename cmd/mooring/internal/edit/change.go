package edit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/text/lazyregexp"
)

// A Change is what an edit does to one file.
type Change struct {
	Path   string
	Backup string
	// Removed and Added are sources, which may hold secrets.
	Removed, Added []string
}

// IsZero reports whether it changes nothing.
func (c Change) IsZero() bool { return c.Removed == nil && c.Added == nil }

// Diff has no lines of context, since nothing is known of the secrets in the rest of a file.
// It masks these secrets, and whatever is named like one.
func (c Change) Diff(secrets []string) string {
	if c.IsZero() {
		return ""
	}
	redactor := new(redact.Redactor)
	for _, secret := range secrets {
		redactor.Add("", secret)
	}
	literal := literalMasker(secrets)
	var diff strings.Builder
	fmt.Fprintf(&diff, "--- %s\n+++ %[1]s\n", c.Path)
	for i, source := range slices.Concat(c.Removed, c.Added) {
		sign := "+"
		if i < len(c.Removed) {
			sign = "-"
		}
		diff.WriteString("@@\n")
		for line := range strings.Lines(literal.Replace(source)) {
			fmt.Fprintln(&diff, sign+maskNamed(redactor.String(strings.TrimRight(line, "\r\n"))))
		}
	}
	return diff.String()
}

const mask = "REDACTED"

// literalMasker also finds the secrets that span lines, and those that are too short for a redactor.
func literalMasker(secrets []string) *strings.Replacer {
	var pairs []string
	longestFirst := func(a, b string) int { return len(b) - len(a) }
	for _, secret := range slices.SortedFunc(slices.Values(secrets), longestFirst) {
		if secret != "" {
			pairs = append(pairs, secret, mask)
		}
	}
	return strings.NewReplacer(pairs...)
}

// assignment finds those of TOML, HCL and YAML.
var assignment = lazyregexp.New(`(\w)(?: += *|: +)`)

// maskNamed is for what no reader has found, as in a comment.
func maskNamed(line string) string {
	tight := assignment().ReplaceAllString(line, "$1=")
	found := slices.DeleteFunc(redact.Embedded(tight), func(c redact.Credential) bool {
		return strings.Contains(tight[c.Start:c.End], "${") || strings.Contains(tight[c.Start:c.End], mask)
	})
	for _, c := range found {
		line = strings.ReplaceAll(line, tight[c.Start:c.End], mask)
	}
	return line
}
