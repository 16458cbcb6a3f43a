// Package hostrule reads the hosts of a sandbox, and says which destinations they allow.
package hostrule

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Public is the rule for every public address.
const Public = "*"

// A Rule is one item of hosts.
type Rule struct {
	// name is a whole name, "*." and a domain, or Public. It is empty if the rule names addresses.
	name      string
	addresses []netip.Prefix
	ports     []uint16
}

// Parse reads a name, "*.domain", "*", an address or a range of addresses, with an optional port.
func Parse(text string) (Rule, error) {
	rule, err := parse(strings.ToLower(text))
	if err != nil {
		return Rule{}, fmt.Errorf("%q is not a host: %w", text, err)
	}
	return rule, nil
}

func parse(text string) (Rule, error) {
	if strings.Contains(text, "://") {
		return Rule{}, errors.New("leave out the scheme and the path")
	}
	rule := Rule{ports: []uint16{443, 80}}
	host, portText, err := net.SplitHostPort(text)
	if err != nil {
		host = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
	} else if port, err := strconv.ParseUint(portText, 10, 16); err != nil || port == 0 {
		return Rule{}, errors.New("a port is a number from 1 to 65535")
	} else {
		rule.ports = []uint16{uint16(port)}
	}
	if name := strings.TrimSuffix(host, "."); name != Public {
		host = name
	}
	address, addressErr := netip.ParseAddr(host)
	prefix, prefixErr := netip.ParsePrefix(host)
	switch {
	case addressErr == nil && address.Zone() == "":
		rule.addresses = []netip.Prefix{only(address.Unmap())}
	case prefixErr == nil:
		rule.addresses = []netip.Prefix{prefix.Masked()}
	case host == "localhost":
		rule.name = host
		rule.addresses = []netip.Prefix{only(netip.AddrFrom4([4]byte{127, 0, 0, 1})), only(netip.IPv6Loopback())}
	case host == Public || IsName(strings.TrimPrefix(host, "*.")):
		rule.name = host
	default:
		return Rule{}, errors.New(`write a name in ASCII, "*.domain", "*" or an address, with an optional port`)
	}
	return rule, nil
}

func only(address netip.Addr) netip.Prefix { return netip.PrefixFrom(address, address.BitLen()) }

// IsName reports whether text is a name in lower case. Such a name is one word to a shell.
func IsName(text string) bool {
	labels := strings.Split(text, ".")
	isNumber := strings.Trim(labels[len(labels)-1], "0123456789") == ""
	return len(text) <= 253 && !isNumber && !slices.ContainsFunc(labels, func(label string) bool {
		return label == "" || label[0] == '-' || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != ""
	})
}

// Format returns the rule that allows one destination. It leaves out a port that needs no mention, and zero.
func Format(host string, port uint16) string {
	if port == 443 || port == 80 || port == 0 {
		return host
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// matches takes a name, or the name of another rule.
func (r Rule) matches(name string) bool {
	if r.name == Public {
		return name != "" && name != "localhost"
	}
	if domain, isWildcard := strings.CutPrefix(r.name, "*"); isWildcard {
		return strings.HasSuffix(name, domain)
	}
	return r.name != "" && r.name == name
}

func (r Rule) names(address netip.Addr) bool {
	return slices.ContainsFunc(r.addresses, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

// covers reports whether r allows all that other does on one port.
func (r Rule) covers(other Rule, port uint16) bool {
	isOutside := func(theirs netip.Prefix) bool {
		if r.name == Public {
			return !theirs.IsSingleIP() || !IsPublic(theirs.Addr())
		}
		holds := func(own netip.Prefix) bool { return own.Bits() <= theirs.Bits() && own.Contains(theirs.Addr()) }
		return !slices.ContainsFunc(r.addresses, holds)
	}
	return slices.Contains(r.ports, port) &&
		(other.name == "" || r.matches(other.name)) && !slices.ContainsFunc(other.addresses, isOutside)
}
