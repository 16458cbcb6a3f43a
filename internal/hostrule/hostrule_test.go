package hostrule_test

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/hostrule"
	"github.com/mooring/mooring/internal/testing/expect"
)

func list(t *testing.T, rules string) hostrule.List {
	return expect.Value(hostrule.ParseList(strings.Fields(rules)))(t)
}

// matching returns the words that pass a test.
func matching(words string, test func(string) bool) string {
	var passed []string
	for word := range strings.FieldsSeq(words) {
		if test(word) {
			passed = append(passed, word)
		}
	}
	return strings.Join(passed, " ")
}

func TestWhatIsNoHostIsRefused(t *testing.T) {
	for _, text := range []string{
		"", "https://example.com", "example.com/path", "example.com:0", "example.com:65536", "example.com:http", "a b",
		"*example.com", "a.*.com", "*.", "a..b", "-flag", "bücher.example", "$(id).example", "1.2.3", "fe80::1%eth0", "me@example.com",
	} {
		_, err := hostrule.Parse(text)
		expect.Error(t, err, nil, "is not a host")
	}
}

func TestANameIsMatchedByWholeLabels(t *testing.T) {
	const names = "example.com api.example.com a.b.example.com badexample.com example.com.evil.org localhost"
	for rules, want := range map[string]string{
		"Example.COM.":  "example.com",
		"*.example.com": "api.example.com a.b.example.com",
		"*":             strings.TrimSuffix(names, " localhost"),
		"localhost":     "localhost",
		"127.0.0.1":     "",
	} {
		expect.Equal(t, matching(names, list(t, rules).AllowsName), want)
	}
}

func TestPortsAreThoseOfTheWebUnlessOneIsNamed(t *testing.T) {
	rules := list(t, "example.com db.example.com:5432 [::1]:80")
	expect.Equal(t, rules.Ports(), []uint16{80, 443, 5432})
	expect.Equal(t, matching("example.com db.example.com", rules.On(5432).AllowsName), "db.example.com")
	expect.Equal(t, matching("example.com db.example.com", rules.On(443).AllowsName), "example.com")
}

func TestAnAddressThatIsNotPublicMustBeNamed(t *testing.T) {
	const public = "203.0.113.1 2001:db8::1 64:ff9b::cb00:7101"
	const other = "127.0.0.1 127.0.0.2 ::1 0.0.0.0 :: 10.1.2.3 172.16.0.1 192.168.0.1 169.254.169.254 100.100.100.200 fe80::1 " +
		"fd00::1 ::ffff:10.1.2.3 64:ff9b::a01:203 2002:a01:203:: 224.0.0.1 255.255.255.255 198.18.0.1"
	allowed := func(test func(netip.Addr) bool) string {
		return matching(public+" "+other, func(text string) bool { return test(netip.MustParseAddr(text)) })
	}
	expect.Equal(t, allowed(list(t, "*").AllowsAddress), public)
	expect.Equal(t, allowed(list(t, "example.com").AllowsAddress), "")
	expect.Equal(t, allowed(list(t, "example.com").AllowsResolved), public)
	expect.Equal(t, allowed(list(t, "localhost 10.0.0.0/8").AllowsAddress), "127.0.0.1 ::1 10.1.2.3")
}

func TestAListCoversOnlyWhatItAllowsWhole(t *testing.T) {
	const rules = "* example.com example.com:443 example.com:22 *.example.com *.a.example.com localhost 203.0.113.1 10.1.0.0/16 0.0.0.0/0"
	for wider, want := range map[string]string{
		"*":                      "* example.com example.com:443 *.example.com *.a.example.com 203.0.113.1",
		"*.example.com":          "*.example.com *.a.example.com",
		"example.com:443":        "example.com:443",
		"10.0.0.0/8 127.0.0.0/8": "10.1.0.0/16",
	} {
		covers := func(text string) bool { return list(t, wider).Covers(list(t, text)[0]) }
		expect.Equal(t, matching(rules, covers), want)
	}
}
