package config

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/mooring/mooring/host/config/internal/ascii"
	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/config/internal/ref"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/text/suggest"
)

// A vault swaps the literal credentials in values for references to new variables.
type vault struct {
	// owner is the server or block whose values are passing through.
	owner string
	// uses counts how often each variable's name has been wanted.
	uses  map[string]int
	notes []string
	// store, if set, is given each credential, and returns the reference to it.
	store func(name, value string) Value
	// keepsDefaults means that a default which is a credential goes through store, and is not left out.
	keepsDefaults bool
}

func newVault(taken []string) *vault {
	v := &vault{uses: map[string]int{}}
	for _, name := range taken {
		v.uses[strings.ToUpper(name)] = 1
	}
	return v
}

// note tells the person what to do about a credential of the present owner.
func (v *vault) note(format string, args ...any) {
	v.notes = append(v.notes, fmt.Sprintf("%q: %s", v.owner, fmt.Sprintf(format, args...)))
}

// hole stands for a reference, so that a whole value can be searched as text.
const hole = "$"

// A secret is a stretch of a value's text.
type secret struct {
	start, end int
	// name goes into the variable's name, and what describes it to a person.
	name, what string
}

// named handles the value of a variable, header, flag or setting.
func (v *vault) named(name string, value Value) Value {
	return v.replace(value, func(text string) []secret { return namedSecrets(name, text, 0) })
}

func (v *vault) url(value Value) Value {
	return v.replace(value, func(text string) []secret { return addressSecrets(text, 0) })
}

// args handles --token x, --token=x, TOKEN=x, "Authorization: x" and URLs.
func (v *vault) args(args []Value) []Value {
	flag := ""
	return each(args, func(arg Value) Value {
		name := flag
		flag = ""
		return v.replace(arg, func(text string) []secret {
			if strings.HasPrefix(text, "-") {
				if name = ""; ascii.MadeOf(text, "-_") {
					flag = text
				}
			}
			if holdsCredential(name, text) {
				return namedSecrets(name, text, 0)
			}
			if isScript(name, text) || connectionString().MatchString(text) {
				return embeddedSecrets(text, 0)
			}
			// The second round is for --env=TOKEN=x.
			for offset, round := 0, 0; round < 2; round++ {
				end := strings.IndexAny(text[offset:], "=:")
				if end < 0 || !ascii.MadeOf(text[offset:offset+end], "-_.") {
					break
				}
				name, offset = text[offset:offset+end], offset+end+1
				rest := strings.TrimLeft(text[offset:], " ")
				if holdsCredential(name, rest) && !strings.HasPrefix(rest, "//") {
					return namedSecrets(name, rest, len(text)-len(rest))
				}
			}
			return embeddedSecrets(text, 0)
		})
	})
}

// isScript reports whether the argument after flag is a line for a shell, as in sh -c.
func isScript(flag, text string) bool {
	return slices.Contains([]string{"-c", "-lc", "-ic", "-ec"}, flag) && strings.Contains(text, " ")
}

var connectionString = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\w ]+=[^;]*(;[A-Za-z ]+=[^;]*)+;?$`)
})

// placeholder is text that the server's program fills in, with or without a scheme such as Token before it.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([A-Za-z]{1,10} )?\$\{[A-Za-z_]\w*\}$`)
})

// replace cuts out what find reports, in order, unless a reference is part of it.
func (v *vault) replace(value Value, find func(text string) []secret) Value {
	var flat strings.Builder
	for _, p := range value.parts {
		if p.Kind == ref.Text {
			flat.WriteString(p.Text)
		} else {
			flat.WriteString(hole)
		}
	}
	text := flat.String()
	secrets := withInlined(value.inlined, text, find(text))

	var parts []ref.Part
	at := 0
	for _, p := range value.parts {
		if p.Kind != ref.Text {
			// A reference that stands for a secret may have one as its default.
			within := len(secrets) > 0 && secrets[0].start <= at && at < secrets[0].end
			parts, at = append(parts, v.withoutSecretDefault(p, within)), at+len(hole)
			continue
		}
		end := at + len(p.Text)
		for ; len(secrets) > 0 && secrets[0].end <= end; secrets = secrets[1:] {
			if s := secrets[0]; s.start >= at && s.start < s.end && !placeholder().MatchString(text[s.start:s.end]) {
				parts = append(parts, ref.Part{Text: text[at:s.start]})
				parts = append(parts, v.reference(s, text[s.start:s.end])...)
				at = s.end
			}
		}
		parts, at = append(parts, ref.Part{Text: text[at:end]}), end
	}
	return valueOf(parts...)
}

func withInlined(inlined map[string]string, text string, secrets []secret) []secret {
	for _, name := range slices.Sorted(maps.Keys(inlined)) {
		for _, at := range regexp.MustCompile(regexp.QuoteMeta(inlined[name])).FindAllStringIndex(text, -1) {
			if !slices.ContainsFunc(secrets, func(s secret) bool { return s.start < at[1] && at[0] < s.end }) {
				secrets = append(secrets, secret{at[0], at[1], name, fmt.Sprintf("the value of %q", name)})
			}
		}
	}
	sort.SliceStable(secrets, func(i, j int) bool { return secrets[i].start < secrets[j].start })
	return secrets
}

// credentialsAmong returns the variables that hold credentials, or nil if none does.
func credentialsAmong(variables map[string]string) (found map[string]string) {
	for name, text := range variables {
		if holdsCredential(name, text) && utf8.ValidString(text) {
			if found == nil {
				found = map[string]string{}
			}
			found[name] = text
		}
	}
	return found
}

func (v *vault) withoutSecretDefault(p ref.Part, isSecret bool) ref.Part {
	ownName := p.Default == "$"+p.Text // as Gemini leaves an unset variable
	if p.Default != "" && !ownName && (isSecret || len(namedSecrets(p.Text, p.Default, 0)) > 0) {
		if v.keepsDefaults {
			p.Default, _ = v.store(p.Text, p.Default).Literal()
			return p
		}
		v.note("set %s, whose default was a credential and is left out", p.Text)
		p.Default, p.HasDefault = "", false
	}
	return p
}

// reference returns what takes a credential's place: a reference to where it has been stored,
// or else to a variable that nothing else uses.
func (v *vault) reference(s secret, value string) []ref.Part {
	spell := func(s string) string { return strings.Trim(ref.VariableName(s), "_") }
	owner, base := spell(v.owner), spell(s.name)
	if !strings.HasPrefix(base, owner+"_") {
		base = owner + "_" + base
	}
	if base[0] < 'A' || base[0] > 'Z' {
		base = "MCP_" + strings.TrimLeft(base, "_")
	}
	if v.store != nil {
		return v.store(base, value).parts
	}
	name := base
	for v.uses[name] > 0 {
		v.uses[base]++
		name = fmt.Sprintf("%s_%d", base, v.uses[base])
	}
	v.uses[name] = 1
	v.note("set %s to %s, which is left out as a credential", name, s.what)
	return []ref.Part{{Kind: ref.Variable, Text: name}}
}

// holdsCredential is true of a key under any name, and of any value under a credential's name, less
// settings such as AUTH_ENABLED=true and KEY_FILE=k.pem that are only about a credential.
func holdsCredential(name, value string) bool {
	if redact.IsKey(name, value) {
		return true
	}
	_, isSwitch := decode.ParseBool(value)
	endings := strings.Fields("file path dir url uri type mode method maxtokens")
	isAbout := slices.ContainsFunc(endings, func(ending string) bool {
		return strings.HasSuffix(suggest.Squash(name), ending)
	})
	return value != "" && !isSwitch && !isAbout && !strings.HasPrefix(name, "--no-") && redact.CredentialName(name)
}

// namedSecrets searches the text that stands at offset in a value.
func namedSecrets(name, text string, offset int) []secret {
	scheme, _, spaced := strings.Cut(text, " ")
	isBearer, isBasic := strings.EqualFold(scheme, "Bearer"), strings.EqualFold(scheme, "Basic")
	switch {
	case spaced && (isBearer || isBasic && holdsCredential(name, text)):
		what := fmt.Sprintf("what follows %s in %q", scheme, name)
		return []secret{{offset + len(scheme) + 1, offset + len(text), "token", what}}
	case name == "" && holdsCredential(name, text):
		return []secret{{offset, offset + len(text), "token", "an argument that looks like a key"}}
	case holdsCredential(name, text):
		return []secret{{offset, offset + len(text), name, fmt.Sprintf("the value of %q", name)}}
	}
	return embeddedSecrets(text, offset)
}

// embeddedSecrets searches each URL and each named value in text.
func embeddedSecrets(text string, offset int) (secrets []secret) {
	for _, c := range redact.Embedded(text) {
		switch value := text[c.Start:c.End]; {
		case c.Name == "Bearer":
			secrets = append(secrets, secret{offset + c.Start, offset + c.End, "token", "what follows Bearer"})
		case holdsCredential(c.Name, value):
			secrets = append(secrets, namedSecrets(c.Name, value, offset+c.Start)...)
		}
	}
	for _, match := range redact.URLs(text) {
		secrets = append(secrets, addressSecrets(text[match[0]:match[1]], offset+match[0])...)
	}
	sort.SliceStable(secrets, func(i, j int) bool { return secrets[i].start < secrets[j].start })
	return secrets
}

// addressSecrets finds a URL's userinfo, the keys in its path, and those values in its query and fragment
// that are named like a credential or could be one.
func addressSecrets(url string, offset int) (secrets []secret) {
	const shortestSecret = 8
	withPort := strings.ReplaceAll(url, hole, "0") // A reference may stand for the port.
	if scheme, rest, ok := strings.Cut(withPort, "://"); ok && !strings.ContainsAny(scheme, "?#") {
		start := len(scheme) + len("://")
		if host := start + redact.HostStart(rest); host > start+1 {
			s := secret{offset + start, offset + host - 1, "userinfo", "the user and password of its URL"}
			if user, _, ok := strings.Cut(url[start:host], ":"); ok && strings.Contains(user, hole) {
				s = secret{s.start + len(user) + 1, s.end, "password", "the password of its URL"}
			}
			secrets = append(secrets, s)
		}
	}
	for _, c := range redact.URLCredentials(withPort) {
		name, value := cmp.Or(c.Name, "value"), url[c.Start:c.End]
		s := secret{offset + c.Start, offset + c.End, name, fmt.Sprintf("the %q parameter of its URL", name)}
		if c.Name == redact.PathKey {
			s.what = "the key in its URL's path"
		}
		if len(value) >= shortestSecret || holdsCredential(c.Name, value) {
			secrets = append(secrets, s)
		}
	}
	return secrets
}
