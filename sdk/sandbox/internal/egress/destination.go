package egress

import (
	"net/netip"
	"strings"

	"github.com/mooring/mooring/internal/hostrule"
)

var localhost4 = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// A destination is where a process means to connect.
type destination struct {
	// name is empty unless the address is a made-up one.
	name    string
	address netip.Addr
	port    uint16
	// hosts has the rules for this port.
	hosts hostrule.List
}

func (d destination) isAllowed() bool {
	if d.name != "" {
		return d.hosts.AllowsName(d.name)
	}
	return d.hosts.AllowsAddress(d.address)
}

// host returns the name or the address that the process asked for.
func (d destination) host() string {
	switch {
	case d.name != "":
		return d.name
	case d.address == localhost4 || d.address == netip.IPv6Loopback():
		return "localhost"
	}
	return d.address.String()
}

// String returns the rule that allows d.
func (d destination) String() string { return hostrule.Format(d.host(), d.port) }

// checkSite refuses a connection that asks its server, by TLS or HTTP, for a site that is not allowed.
// Many sites share one address, so the site decides where the data goes.
func (d destination) checkSite(site string) error {
	site = strings.ToLower(strings.TrimSuffix(site, "."))
	if address, err := netip.ParseAddr(site); err == nil && d.hosts.AllowsAddress(address.Unmap()) {
		return nil
	}
	switch {
	case site == "", site == d.host(), d.hosts.AllowsName(site):
		return nil
	case hostrule.IsName(site):
		return refusal{hostrule.Format(site, d.port)}
	}
	return errUnreadable
}

// A refusal names the rule that would have allowed a connection.
type refusal struct{ host string }

func (r refusal) Error() string { return r.host + " is not allowed" }
