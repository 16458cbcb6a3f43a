package form

import "testing"

func TestAnswersAreCheckedAndTyped(t *testing.T) {
	const list = `{"type":"array","maxItems":2,"items":{"anyOf":[{"const":"r","title":"Red"},{"const":"g"},{"const":"b"}]}}`
	for _, test := range []struct{ schema, typed, want string }{ // no want means a refusal
		{`{"type":"integer"}`, "9007199254740993", "9007199254740993"},
		{`{"type":"integer"}`, "1.5", ""},
		{`{"type":"number","maximum":2}`, "1.5", "1.5"},
		{`{"type":"number","maximum":2}`, "3", ""},
		{`{"type":"number"}`, "NaN", ""},
		{`{"type":"number"}`, "0x10", ""},
		{`{"type":"number"}`, ".", ""},
		{`{"type":"number"}`, ".5", "0.5"},
		{`{"type":"number"}`, "-.5e3", "-0.5e3"},
		{`{"type":"number"}`, " +05. ", "5"},
		{`{"type":"integer"}`, "7.0", "7"},
		{`{"type":["string","null"]}`, "a", `"a"`},
		{`{"type":["null","integer"],"maximum":2}`, "3", ""},
		{`{"anyOf":[{"type":"integer"},{"type":"null"}],"default":null}`, "3", "3"},
		{`{"type":["string","null"],"enum":["a",null]}`, "2", ""},
		{`{"type":"boolean"}`, "Yes", "true"},
		{`{"type":"boolean"}`, "maybe", ""},
		{`{"type":"string","maxLength":2}`, "éé", `"éé"`},
		{`{"type":"string","minLength":3}`, "éé", ""},
		{`{"type":"string","pattern":"^a"}`, "b", ""},
		{`{"type":"string","format":"email"}`, "a@example.com", `"a@example.com"`},
		{`{"type":"string","format":"email"}`, "a", ""},
		{`{"type":"string","format":"uri"}`, "example.com", ""},
		{`{"type":"string","format":"date"}`, "2026-02-30", ""},
		{`{"type":"string","format":"date-time"}`, "2026-01-31T09:30:00Z", `"2026-01-31T09:30:00Z"`},
		{`{"type":"string","enum":["a","b"],"enumNames":["Ay","Bee"]}`, "bee", `"b"`},
		{`{"type":"string","enum":["a","b"]}`, "3", ""},
		{list, "red, 3, r", `["r","b"]`},
		{list, "1,2,3", ""},
	} {
		fields, err := Parse([]byte(`{"properties":{"f":` + test.schema + `}}`))
		if err != nil {
			t.Fatal(err)
		}
		if err := fields[0].Set(test.typed); string(fields[0].Value) != test.want || (err == nil) != (test.want != "") {
			t.Errorf("%s with %q: %s, %v", test.schema, test.typed, fields[0].Value, err)
		}
	}
}

func TestADefaultThatBreaksItsOwnLimitsIsLeftOut(t *testing.T) {
	fields, err := Parse([]byte(`{"properties":{
		"short":{"type":"string","minLength":3,"default":""}, "large":{"type":"integer","maximum":2,"default":3},
		"text":{"type":"number","default":"1"}, "number":{"type":"string","default":1}, "yes":{"type":"boolean","default":"y"},
		"other":{"enum":["1"],"default":1}, "list":{"type":"array","items":{"enum":["a"]},"default":["a","b"]},
		"good":{"enum":["é"],"default":"\u00e9"}, "no":{"type":"boolean","default":false}}}`))
	if got, want := string(Content(fields)), `{"good":"\u00e9","no":false}`; err != nil || got != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}

func TestFormsThatCannotBeAsked(t *testing.T) {
	for _, schema := range []string{
		`[`, `{"properties":{"f":{"type":"object"}}}`, `{"properties":{"f":{"type":"array"}}}`,
		`{"properties":{"f":{"oneOf":[{"type":"string"}]}}}`, `{"properties":{"f":7}}`,
	} {
		if _, err := Parse([]byte(schema)); err == nil {
			t.Errorf("%s was accepted", schema)
		}
	}
}
