package hostrule

import "net/netip"

// notPublic has the ranges that package netip takes for global, and that lead to no host on the internet.
var notPublic = [...]string{
	"0.0.0.0/8",
	"100.64.0.0/10",    // behind a carrier's NAT, and in many VPNs
	"168.63.129.16/32", // Azure's agent for the machine
	"192.0.0.0/24",     // assigned to protocols
	"198.18.0.0/15",    // for benchmarks
	"240.0.0.0/4",      // reserved
	"::/96",            // an old way to write an IPv4 address
	"64:ff9b:1::/48",   // translated to IPv4 within a site
	"2001::/32",        // tunnelled by Teredo
	"2002::/16",        // tunnelled by 6to4
	"fec0::/10",        // local to a site
}

// translated has the addresses that NAT64 turns into the IPv4 address in their last four bytes.
const translated = "64:ff9b::/96"

// IsPublic is false of loopback, private and link-local addresses, however they are written.
func IsPublic(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if netip.MustParsePrefix(translated).Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	for _, prefix := range notPublic {
		if netip.MustParsePrefix(prefix).Contains(address) {
			return false
		}
	}
	return address.IsGlobalUnicast() && !address.IsPrivate()
}
