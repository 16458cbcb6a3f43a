package display

import "testing"

func TestOnlyWhatDeceivesIsEscaped(t *testing.T) {
	const scotland = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
	for _, kept := range []string{
		"می\u200cخواهم", "क्\u200dष", "❤\ufe0f", "👩🏽\u200d💻", "🏳\ufe0f\u200d🌈", "1\ufe0f\u20e3", scotland,
		"שלום C++\u200e עולם", "山田\u3000太郎", `C:\users\xavier\`,
	} {
		if got := Escape(kept); got != kept {
			t.Errorf("%+q became %+q", kept, got)
		}
	}
	for text, want := range map[string]string{
		"a\u202eb\x1b\xff":     `a\u202eb\u001b\xff`,
		"pay\u200cpal":         `pay\u200cpal`,
		"a\u200db\ufe0f":       `a\u200db\ufe0f`,
		"❤\ufe0f\ufe0f\ufe0e":  "❤\ufe0f" + `\ufe0f\ufe0e`,
		"1\u200f2":             `1\u200f2`,
		"א\u200f\u200fב":       `א\u200f\u200fב`,
		"\U0001f3f4\U000e0041": "\U0001f3f4" + `\U000e0041`,
		"rm\u00a0x":            `rm\u00a0x`,
		`a\u202eb`:             `a\\u202eb`,
		`a\` + "\u202e":        `a\\\u202e`,
	} {
		if got := Escape(text); got != want {
			t.Errorf("%+q became %s, want %s", text, got, want)
		}
	}
}
