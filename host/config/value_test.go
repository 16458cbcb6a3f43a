package config_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mooring/mooring/host/config"
)

func TestResolve(t *testing.T) {
	home, err := os.UserHomeDir()
	same(t, nil, err)
	for _, test := range []struct{ text, want, found string }{
		{"", "", ""},
		{"$A and $${A}", "$A and ${A}", ""},
		{"x${A}y${A}", "xaya", "A=a A=a"},
		{"${EMPTY}", "", "EMPTY="},
		{"${A:-d} ${EMPTY:-d} ${UNSET:-d}${UNSET:-}", "a d d", "A=a"},
		{"${file:key.txt}", "k", "key.txt=k"},
		{"${home()}", home, ""},
	} {
		var found []string
		r := resolver("A", "a", "EMPTY", "")
		r.Dir = filepath.Dir(write(t, "key.txt", "k\r\n"))
		r.Found = func(name, value string) { found = append(found, name+"="+value) }
		v := value(t, test.text)
		got, err := v.Resolve(r)
		same(t, nil, err)
		same(t, []string{test.text, test.want, test.found}, []string{v.String(), got, strings.Join(found, " ")})
	}
}

func TestAnUnsetVariablesErrorNamesTheVariablesFile(t *testing.T) {
	for hcl, advice := range map[string]string{
		"":                            "",
		`variables_file = "team.env"`: ", or put it in the variables_file, team.env",
	} {
		references := load(t, write(t, "mooring.hcl", hcl)).Resolver(resolver().Lookup)
		_, err := value(t, "${UNSET}").Resolve(references)
		wantError(t, err, "UNSET")
		same(t, "variable UNSET is not set; export it where Mooring runs"+advice, err.Error())
	}
}

func TestResolveFailures(t *testing.T) {
	_, err := value(t, "hunter2${UNSET}").Resolve(resolver())
	wantError(t, err, "variable UNSET is not set")
	_, err = value(t, "${file:none}").Resolve(config.Resolver{Dir: t.TempDir()})
	same(t, true, errors.Is(err, fs.ErrNotExist))
	_, err = value(t, "${file:"+write(t, "big", strings.Repeat("x", 1<<20+1))+"}").Resolve(resolver())
	wantError(t, err, "limit of 1 MiB")
}

func TestBadReferences(t *testing.T) {
	for _, text := range []string{"${hunter2", "${}", "${1hunter2}", "${a hunter2}", "${file:}", "${A:-${B}}"} {
		_, err := config.ParseValue(text)
		wantError(t, err, "reference")
	}
}

func TestAbs(t *testing.T) {
	home, err := os.UserHomeDir()
	same(t, nil, err)
	c := &config.Config{Dir: t.TempDir()}
	for path, want := range map[string]string{
		"": "", "~": home, "~/a": filepath.Join(home, "a"), home: home,
		"a/../b": filepath.Join(c.Dir, "b"), "~a": filepath.Join(c.Dir, "~a"),
	} {
		same(t, want, c.Abs(path))
	}
}

// FuzzReferences holds that a value survives being shown and parsed again, and
// that text is never taken for a reference.
func FuzzReferences(f *testing.F) {
	for _, seed := range []string{"", "$A", "$${A}", "$$${A}", "a${A}b${B:-c}", "${file:x}", "${", "${${}}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		literal, isLiteral := value(t, config.Text(s).String()).Literal()
		same(t, true, isLiteral)
		same(t, s, literal)

		v, err := config.ParseValue(s)
		if err != nil {
			return
		}
		same(t, s, v.String())
		for _, name := range v.Variables() {
			same(t, true, strings.Contains(s, "${"+name))
		}
	})
}
