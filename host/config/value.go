package config

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config/internal/paths"
	"github.com/mooring/mooring/host/config/internal/ref"
)

// Value is text mixed with references, which are resolved each time a server
// connects. The zero Value is empty.
type Value struct {
	parts ref.Value
	// inlined has the credentials, by name, that its format may have filled into it.
	inlined map[string]string
}

// Text returns a Value that is exactly s.
func Text(s string) Value { return valueOf(ref.Part{Text: s}) }

// ParseValue reads text with ${VAR} references, in which $${ is a literal ${.
// It also takes the other forms that [Value.String] shows.
func ParseValue(s string) (Value, error) {
	parts, err := ref.Native().Parse(s)
	return Value{parts: parts}, err
}

func valueOf(parts ...ref.Part) Value { return Value{parts: ref.Join(parts...)} }

// IsZero reports whether v has neither text nor references.
func (v Value) IsZero() bool { return len(v.parts) == 0 }

// String returns v unresolved, with its references as ${VAR}, ${VAR:-default},
// ${file:PATH}, ${secret:STORE:KEY}, ${personal:NAME}, ${home()}, ${project()} and ${project_name()}.
// Literal text is not redacted.
func (v Value) String() string { return v.parts.String() }

// Literal returns the text of a Value that has no references.
func (v Value) Literal() (string, bool) { return v.parts.Literal() }

// Variables returns the variables that v refers to, sorted.
func (v Value) Variables() []string {
	var names []string
	for _, p := range v.parts {
		if p.Kind == ref.Variable {
			names = append(names, p.Text)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Files returns the paths of the files that v refers to, as they are written.
func (v Value) Files() (paths []string) {
	for _, p := range v.parts {
		if p.Kind == ref.File {
			paths = append(paths, p.Text)
		}
	}
	return paths
}

// Resolver supplies what references stand for.
type Resolver struct {
	// Dir is the base of a relative path in a reference to a file.
	Dir string
	// Project is the folder of an instance whose scope is a project.
	Project string
	// Lookup finds a variable. Nil means [os.LookupEnv].
	Lookup func(name string) (string, bool)
	// Secret fetches one. Without it, a reference to a secret fails.
	Secret func(SecretKey) (string, error)
	// Personal returns the key of one person. Without it, a reference to a personal key fails.
	Personal func(name string) (string, error)
	// Found, if set, is told what each reference resolved to, under the name of
	// its variable or the base name of its file. It is not told of defaults
	// or built-in variables, or of secrets.
	Found func(name, value string)

	// InURL has the project and personal keys percent-encoded, so that they cannot change what a URL means.
	InURL bool

	// Layer is that of the entry whose references are resolved. Its variables_file is looked into first.
	Layer string

	// inFiles finds a variable that Lookup lacks.
	inFiles func(layer, name string) (value string, isSet bool, _ error)
	// filesOf returns the files that inFiles looks into, in that order.
	filesOf func(layer string) []string
}

// Resolve returns v with each reference replaced. It fails on a file that
// cannot be read, and on an unset variable that has no default.
func (v Value) Resolve(r Resolver) (string, error) {
	if r.Lookup == nil {
		r.Lookup = os.LookupEnv
	}
	if r.Found == nil {
		r.Found = func(string, string) {}
	}
	var b strings.Builder
	for _, p := range v.parts {
		text, err := r.resolve(p)
		if err != nil {
			return "", err
		}
		b.WriteString(text)
	}
	return b.String(), nil
}

func (r Resolver) resolve(p ref.Part) (string, error) {
	switch p.Kind {
	case ref.Variable:
		value, set := r.Lookup(p.Text)
		if !set && r.inFiles != nil {
			var err error
			if value, set, err = r.inFiles(r.Layer, p.Text); err != nil {
				return "", err
			}
		}
		if value == "" && p.HasDefault {
			return p.Default, nil
		}
		if !set {
			return "", r.unset(p.Text)
		}
		r.Found(p.Text, value)
		return value, nil
	case ref.File:
		text, err := readSecrets(paths.Abs(r.Dir, p.Text))
		if err != nil {
			return "", err
		}
		text = strings.TrimRight(text, "\r\n")
		r.Found(filepath.Base(p.Text), text)
		return text, nil
	case ref.Secret:
		if r.Secret == nil {
			return "", errors.New("a secret cannot be fetched here")
		}
		return r.Secret(SecretKey{p.Store, p.Text})
	case ref.Personal:
		if r.Personal == nil {
			return "", errNoPerson
		}
		key, err := r.Personal(p.Text)
		return r.escaped(key), err
	case ref.Home:
		return os.UserHomeDir()
	case ref.Project, ref.ProjectName:
		if r.Project == "" {
			return "", errNoProject
		} else if p.Kind == ref.ProjectName {
			return r.escaped(filepath.Base(r.Project)), nil
		}
		return r.escaped(r.Project), nil
	default:
		return p.Text, nil
	}
}

// unset returns the error for a variable that is not set. A remote client may get that error, so it names the
// variables_file without the folder.
func (r Resolver) unset(name string) error {
	err := fmt.Errorf("variable %s is not set; export it where Mooring runs", name)
	if r.filesOf != nil {
		if files := r.filesOf(r.Layer); len(files) > 0 {
			return fmt.Errorf("%w, or put it in the variables_file, %s", err, filepath.Base(files[0]))
		}
	}
	return err
}

func (r Resolver) escaped(text string) string {
	if r.InURL {
		return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
	}
	return text
}
