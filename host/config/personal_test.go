package config_test

import (
	"errors"
	"testing"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/testing/expect"
)

func personalEntry(keys string) []byte {
	return []byte("server \"s\" {\nscope = \"user\"\n" + keys + "\n}\n")
}

func TestAPersonalKeyIsResolvedAndWrittenBack(t *testing.T) {
	c := expect.Value(config.Parse("m.hcl", personalEntry(`url = "https://example.com/mcp?key=${personal("B")}"
		headers = { Authorization = "Bearer ${personal("A")}", X-Again = personal("A") }`)))(t)
	s := c.Servers[0]
	expect.OK(t, s.Err)
	expect.Equal(t, s.PersonalKeys(), []string{"A", "B"})
	expect.Equal(t, value(t, s.URL.String()).String(), "https://example.com/mcp?key=${personal:B}")

	r := config.Resolver{InURL: true, Personal: func(name string) (string, error) { return name + "&admin=1#", nil }}
	expect.Equal(t, expect.Value(s.URL.Resolve(r))(t), "https://example.com/mcp?key=B%26admin%3D1%23")
	_, err := s.URL.Resolve(config.Resolver{})
	wantError(t, err, `scope = "user"`)
}

func TestAPersonalKeyChoosesNoProgramFileOrHost(t *testing.T) {
	const url = "url = \"https://example.com\"\n"
	for text, want := range map[string]string{
		string(personalEntry(`command = personal("K")`)):                        "can stand only in",
		string(personalEntry("command = \"c\"\ncwd = personal(\"K\")")):         "can stand only in",
		string(personalEntry(url + `tls { ca_file = personal("K") }`)):          "can stand only in",
		string(personalEntry(`url = "https://${personal("K")}.example.com/a"`)): "follows the host",
		string(personalEntry(`url = "https://example.com${personal("K")}"`)):    "follows the host",
		string(personalEntry(url + `headers = { A = personal("a b") }`)):        "is named with",
		"server \"s\" {\n" + url + "headers = { A = personal(\"K\") }\n}":       `scope = "user"`,
		`client "c" { token = personal("K") }`:                                  `scope = "user"`,
		`plugin "p" { env = { A = personal("K") } }`:                            `scope = "user"`,
	} {
		c, err := config.Parse("m.hcl", []byte(text))
		if c != nil {
			for _, s := range c.Servers {
				err = errors.Join(err, s.Err)
			}
		}
		wantError(t, err, want)
	}
}

func TestAKeyInAnArgumentIsNoFlagAndNoCommand(t *testing.T) {
	s := expect.Value(config.Parse("m.hcl", personalEntry(`command = "c"
		args = [personal("ARG")]
		env = { A = personal("ENV") }`)))(t).Servers[0]
	expect.OK(t, s.CheckPersonalKey("ARG", "sk_live-a.b+c/d=="))
	for _, key := range []string{"--config=other", "key;reboot", "key$(reboot)"} {
		wantError(t, s.CheckPersonalKey("ARG", key), "takes no key that")
		expect.OK(t, s.CheckPersonalKey("ENV", key))
	}
}
