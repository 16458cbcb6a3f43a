package grants

import (
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/hostrule"
)

// An Amendment changes a block that is there.
type Amendment struct {
	// Added has only Read, Write, Hosts and TCP.
	Added        config.Sandbox
	DroppedHosts []string
}

// Extending returns what a block lacks of what is asked for.
func Extending(block, asked config.Sandbox) (a Amendment) {
	lacking := func(asked []string, own ...[]string) []string {
		has := slices.Concat(own...)
		return slices.DeleteFunc(distinct(asked), func(item string) bool { return slices.Contains(has, item) })
	}
	a.Added.Read = lacking(asked.Read, block.Read, block.Write, asked.Write)
	a.Added.Write = lacking(asked.Write, block.Write)
	a.Added.Hosts = lacking(asked.Hosts, block.Hosts)
	if hosts, _ := hostrule.ParseList(asked.Hosts); len(block.TCP) > 0 { // Its ports limit its hosts too.
		for _, rule := range hosts {
			ports := hostrule.List{rule}.Ports()
			if !slices.ContainsFunc(ports, func(port uint16) bool { return slices.Contains(block.TCP, port) }) {
				a.Added.TCP = append(a.Added.TCP, ports[len(ports)-1])
			}
		}
		slices.Sort(a.Added.TCP)
		a.Added.TCP = slices.Compact(a.Added.TCP)
	}
	return a
}

// Tightened also replaces the block's rules for any public host with the used hosts that only those allowed.
func (a Amendment) Tightened(block config.Sandbox, used []string) Amendment {
	var named []string
	for _, host := range slices.Concat(block.Hosts, a.Added.Hosts) {
		if host == hostrule.Public || strings.HasPrefix(host, hostrule.Public+":") {
			a.DroppedHosts = append(a.DroppedHosts, host)
		} else {
			named = append(named, host)
		}
	}
	wide, _ := hostrule.ParseList(a.DroppedHosts) // The config has been validated.
	kept, _ := hostrule.ParseList(named)
	for _, host := range used {
		if rule, err := hostrule.Parse(host); err == nil && wide.Covers(rule) && !kept.Covers(rule) {
			a.Added.Hosts = append(a.Added.Hosts, host)
		}
	}
	return a
}
