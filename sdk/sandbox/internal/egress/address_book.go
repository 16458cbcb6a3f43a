package egress

import (
	"encoding/binary"
	"net/netip"
	"sync"
)

// The made-up addresses start at 198.18.0.1, in a range that no public host has.
const (
	firstAddress = 198<<24 | 18<<16 | 1
	maxAddresses = 1 << 14
)

// An addressBook gives each name an address. When all are taken, the oldest passes to the next name.
type addressBook struct {
	mu     sync.Mutex
	names  []string
	places map[string]int
	given  int
}

func (b *addressBook) addressOf(name string) [4]byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	place, isKnown := b.places[name]
	if !isKnown {
		place = b.add(name)
	}
	return [4]byte(binary.BigEndian.AppendUint32(nil, uint32(firstAddress+place)))
}

func (b *addressBook) add(name string) (place int) {
	if b.places == nil {
		b.places = map[string]int{}
	}
	if place = b.given % maxAddresses; place == len(b.names) {
		b.names = append(b.names, "")
	}
	delete(b.places, b.names[place])
	b.names[place], b.places[name] = name, place
	b.given++
	return place
}

// nameAt returns "" for an address that has not been given out.
func (b *addressBook) nameAt(address netip.Addr) string {
	if !address.Is4() {
		return ""
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if place := binary.BigEndian.Uint32(address.AsSlice()) - firstAddress; place < uint32(len(b.names)) {
		return b.names[place]
	}
	return ""
}
