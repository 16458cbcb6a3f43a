package lines

import (
	"testing"
)

func TestSplitFrame(t *testing.T) {
	const response = `{"result":{},"jsonrpc":"2.0","id":1}`
	const echoed = `got {"jsonrpc":"2.0","id":1,"method":"ping"}`
	for _, test := range []struct{ line, noise, frame string }{
		{" \r", "", ""},
		{response + "\r", "", response},
		{"[" + response + "]", "", "[" + response + "]"},
		{"listening", "listening", ""},
		{"\uFEFF" + response, "\uFEFF", response},
		{"[info] {ok} " + response, "[info] {ok} ", response},
		{`config {"debug":true}`, `config {"debug":true}`, ""},
		{echoed, echoed, ""},
	} {
		noise, frame := splitFrame(Line{Text: []byte(test.line)})
		if string(noise) != test.noise || string(frame) != test.frame {
			t.Errorf("splitFrame(%q) = %q, %q", test.line, noise, frame)
		}
	}
}
