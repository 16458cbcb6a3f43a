package edit_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/internal/testing/expect"
)

var fields = []edit.Field{{Key: "command", Value: `"C:\\a b\\m.exe"`}, {Key: "args", Value: `["serve", "é"]`}}

func addNew(d *edit.Document) error {
	return d.AddAll([]edit.Entry{{Name: "new", Source: d.Format("new", fields)}})
}

type sample struct {
	syntax edit.Syntax
	text   string
}

// samples have the entries a and b below the key s, and the word KEEP in each comment that belongs to neither.
func samples() []sample {
	return []sample{
		{edit.JSON{}, "// KEEP\n{\n\t\"s\": { // KEEP\n\t\t/* KEEP */\n\t\t\"a\": {\"x\": 1e2}, // KEEP\n\t\t\"b\": {\n\t\t\t\"y\": [] // its own\n\t\t},\n\t},\n\t\"n\": 1.0\n}\n"},
		{edit.JSON{}, "{\n  \"s\": {\n    \"a\": {},\n    // KEEP\n    \"b\": {} // KEEP\n  }\n}\n"},
		{edit.JSON{}, `{"n":9007199254740993,"s":{"a":{"x":"}"},"b":{}}}` + "\n"},
		{edit.JSON{}, "{\"s\": {/* KEEP\n KEEP */ \"a\": {} /* KEEP */, \"\\u0062\": {}}} // KEEP\n"},
		{edit.TOML{}, "# KEEP\nn = 1\n\n[s.a] # its own\nx = '''\n[s.b]\n'''\n\n# KEEP\n[other]\nk = 1\n\n[s.\"b\"]\ny = [\n 1,\n]\n\n[s.a.env]\nK = 'v'\n"},
		{edit.TOML{}, "[s] # KEEP\na = { x = 1 } # its own\n# KEEP\nb.y = 2\nb.z = 3\n"},
		{edit.YAML{}, "# KEEP\ns: # KEEP\n    a:\n        x: |\n            one\n\n            two\n        l:\n        - 1\n    # KEEP\n    b: {y: 1}\n\n# KEEP\nn: 1\n"},
		{edit.YAML{}, "---\nn: 1\ns:\n  'a':\n    x: 1\n  b:\n    y: 2\n"},
	}
}

// saved returns a text as some editor might have saved it.
func saved(t *rapid.T, text string) string {
	if rapid.Bool().Draw(t, "no final line end") {
		text = strings.TrimSuffix(text, "\n")
	}
	if rapid.Bool().Draw(t, "CRLF") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark") + text
}

func TestAnEditChangesNothingElseAndCanBeUndone(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		check := func(err error) {
			if err != nil {
				r.Fatal(err)
			}
		}
		s := rapid.SampledFrom(samples()).Draw(r, "sample")
		original := saved(r, s.text)
		d, err := edit.Open(s.syntax, []byte(original), "s")
		check(err)
		check(addNew(d))
		if check(d.CutAll([]string{"new"})); string(d.Bytes()) != original {
			r.Fatalf("adding and cutting gave:\n%q\nof:\n%q", d.Bytes(), original)
		}

		names, sources := rapid.Permutation([]string{"a", "b"}).Draw(r, "order"), d.Sources()
		var entries []edit.Entry
		for _, name := range names {
			entries = append(entries, edit.Entry{Name: name, Source: sources[name]})
		}
		values := fmt.Sprint(d.Values("a"), d.Values("b"))
		switch rapid.SampledFrom([]string{"all at once", "one by one", "in place"}).Draw(r, "way") {
		case "all at once":
			check(d.CutAll(names))
			check(d.AddAll(entries))
		case "one by one":
			check(d.CutAll(names[:1]))
			check(d.CutAll(names[1:]))
			check(d.AddAll(entries[:1]))
			check(d.AddAll(entries[1:]))
		case "in place":
			for _, entry := range entries {
				check(d.ReplaceAll([]edit.Entry{d.Amended(entry, d.Values(entry.Name), []string{"x", "env"}, fields)}))
				if got := d.Values(entry.Name); got["args"] != `["serve","é"]` || got["x"]+got["env"] != "" {
					r.Fatalf("amending gave:\n%s", d.Bytes())
				}
			}
			check(d.ReplaceAll(entries))
		}
		if now := fmt.Sprint(d.Values("a"), d.Values("b")); now != values {
			r.Fatalf("the entries were %s, and are %s", values, now)
		}
		now := string(d.Bytes())
		for _, word := range []string{"KEEP", "its own", "\ufeff"} {
			if strings.Count(now, word) != strings.Count(original, word) {
				r.Fatalf("%q was lost in:\n%s", word, now)
			}
		}
		if strings.Contains(original, "\r") && strings.Count(now, "\r\n") != strings.Count(now, "\n") {
			r.Fatalf("the line ends are mixed in %q", now)
		}
	})
}

func TestAnAmendedEntryKeepsItsPlaceAndItsOtherLines(t *testing.T) {
	set := []edit.Field{{Key: "cmd", Value: `"m"`}, {Key: "env", Value: `{"A B": "1"}`}}
	for _, c := range []struct {
		syntax        edit.Syntax
		before, after string
	}{{
		edit.JSON{},
		"{\"s\": {\n\t\"z\": {},\n\t\"a.b\": {\n\t\t\"t\": 1.0, // why\n\t\t\"url\": \"u\"\n\t}\n}}",
		"{\"s\": {\n\t\"z\": {},\n\t\"a.b\": {\n\t\t\"cmd\": \"m\",\n" +
			"\t\t\"env\": {\"A B\": \"1\"},\n\t\t\"t\": 1.0 // why\n\t}\n}}",
	}, {
		edit.TOML{},
		"[s.'a.b'] # mine\nurl = 'u'\n# why\nt = 1.0\n\n[s.'a.b'.env]\nK = 'v'\n\n[s.'a.b'.tools.x]\ny = 1\n\n[s.z]\n",
		"[s.'a.b'] # mine\ncmd = \"m\"\nenv = { \"A B\" = \"1\" }\n# why\nt = 1.0\n\n" +
			"[s.'a.b'.tools.x]\ny = 1\n\n[s.z]\n",
	}, {
		edit.YAML{},
		"s:\n  a.b:\n    url:\n    - u\n    # why\n    t: no\n    cmd: old\n  z: {}\n",
		"s:\n  a.b:\n    cmd: \"m\"\n    env: {\"A B\": \"1\"}\n    # why\n    t: no\n  z: {}\n",
	}, {
		edit.YAML{},
		"d: &d {url: u, t: 1}\ns:\n  a.b:\n    <<: *d\n",
		"d: &d {url: u, t: 1}\ns:\n  \"a.b\":\n    cmd: \"m\"\n    env: {\"A B\": \"1\"}\n    t: 1\n",
	}} {
		d := expect.Value(edit.Open(c.syntax, []byte(c.before), "s"))(t)
		entry := edit.Entry{Name: "a.b", Source: d.Sources()["a.b"]}
		expect.OK(t, d.ReplaceAll([]edit.Entry{d.Amended(entry, d.Values("a.b"), []string{"url"}, set)}))
		expect.Equal(t, string(d.Bytes()), c.after)
		expect.OK(t, d.ReplaceAll([]edit.Entry{entry}))
		expect.Equal(t, string(d.Bytes()), c.before)
	}
}

func TestAPartOfAFileIsEditedAsADocument(t *testing.T) {
	content := []byte("\ufeff{\"p\": {\"one\": {\"s\": {\"a\": {}}}, \"n\": 1, \"two\": {\"s\": {\"a\": {}}}}}")
	parts := edit.Parts(content, "p")
	expect.Equal(t, len(parts), 2)
	d := expect.Value(edit.Open(edit.JSON{}, parts["two"], "s"))(t)
	expect.OK(t, d.CutAll([]string{"a"}))
	edited := edit.WithParts(content, "p", map[string][]byte{"two": d.Bytes()})
	expect.Equal(t, string(edited), "\ufeff{\"p\": {\"one\": {\"s\": {\"a\": {}}}, \"n\": 1, \"two\": {\"s\": {}}}}")
}

func TestTheKeyIsMadeAndTakenAway(t *testing.T) {
	for _, s := range []sample{
		{edit.JSON{}, "{}"}, {edit.JSON{}, "{\n    \"n\": 1\n}\n"}, {edit.JSON{}, "{\n  // a comment\n}\n"}, {edit.JSON{}, `{"n":1}`},
		{edit.TOML{}, ""}, {edit.TOML{}, "n = 1"}, {edit.YAML{}, ""}, {edit.YAML{}, "# a comment\n"}, {edit.YAML{}, "n: 1"},
	} {
		d := expect.Value(edit.Open(s.syntax, []byte(s.text), "s"))(t)
		expect.OK(t, addNew(d))
		expect.Equal(t, d.Has("new"), true)
		expect.OK(t, d.CutAll([]string{"new"}))
		expect.OK(t, d.CutKey())
		expect.Equal(t, string(d.Bytes()), s.text)
	}
	for _, s := range []sample{{edit.JSON{}, ""}, {edit.JSON{}, "// none yet"}, {edit.JSON{}, `{"s": null}`}, {edit.YAML{}, "s: {} # none\n"}, {edit.YAML{}, "s:"}} {
		d := expect.Value(edit.Open(s.syntax, []byte(s.text), "s"))(t)
		expect.OK(t, addNew(d))
	}
}

func TestWhatCannotBeEditedAloneIsRefused(t *testing.T) {
	for _, s := range []sample{
		{edit.JSON{}, `{"s": {"a": {}, "a": {}}}`},
		{edit.TOML{}, "s = { a = { x = 1 }, b = { y = 2 } }\n"},
		{edit.YAML{}, "s: {a: {x: 1}, b: {y: 2}}\n"},
		{edit.YAML{}, "s:\n  a: &shared\n    x: 1\n  b: *shared\n"},
	} {
		d := expect.Value(edit.Open(s.syntax, []byte(s.text), "s"))(t)
		expect.Error(t, d.CutAll([]string{"a"}), nil, "cannot be edited alone")
		expect.Equal(t, string(d.Bytes()), s.text)
	}
}

func TestOfManyEntriesTheOneThatCannotBeCutIsNamed(t *testing.T) {
	const text = `{"s": {"a": {}, "b": {}, "twice": {}, "twice": {}, "c": {}}}`
	d := expect.Value(edit.Open(edit.JSON{}, []byte(text), "s"))(t)
	err := d.CutAll([]string{"a", "b", "twice", "c"})
	expect.Error(t, err, nil, `"twice" cannot be edited alone`)
	expect.Equal(t, string(d.Bytes()), text)
}

func TestAFileThatDoesNotParseIsNotQuoted(t *testing.T) {
	for _, s := range []sample{{edit.JSON{}, "{\n\"k\": hunter2}"}, {edit.TOML{}, "\nk = hunter2"}, {edit.YAML{}, "k: 1\nhunter2: a: b"}} {
		_, err := edit.Open(s.syntax, []byte(s.text), "s")
		expect.Error(t, err, nil, "line 2")
		expect.Lacks(t, err.Error(), "hunter2")
	}
}

func TestABlockOfHCLComesAndGoes(t *testing.T) {
	for _, original := range []string{"", "# mine\nserver \"a\" {}\n", "\ufeffx = 1\r\ny = 2", "server \"a\" {} # server \"b\" {}\n\n"} {
		rest, source, err := edit.CutBlock(edit.Append([]byte(original), "server \"b\" {\n  url = \"u\"\n}\n"), "server", "b")
		expect.OK(t, err)
		expect.Contains(t, source, `url = "u"`)
		expect.Equal(t, string(rest), original)
	}
}

func TestADiffHasNoSecret(t *testing.T) {
	source := "url = \"https://u:pw@h/mcp?k=in-query\"\nargs = [\"a\\\"known-one\"]\n# OLD_TOKEN = \"commented\"\nPIN = \"123\"\n  API_KEY: in-yaml\nTOKEN = \"${VAR}\"\n"
	diff := edit.Change{Path: "f", Removed: []string{source}}.Diff([]string{`a"known-one`, "123"})
	expect.Lacks(t, diff, "pw", "in-query", "known-one", "commented", "123", "in-yaml")
	expect.Contains(t, diff, "--- f\n", `-TOKEN = "${VAR}"`)
}
