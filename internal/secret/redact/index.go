package redact

import (
	"encoding/binary"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/armon/go-radix"
)

// An index finds any number of secrets in one pass over a text. Its zero value is
// ready, and its methods may be called concurrently.
type index struct {
	// filter is nil until there is a secret.
	filter  atomic.Pointer[filter]
	longest atomic.Int64

	// mu is held for one change or one look-up, and never for a whole text.
	mu   sync.RWMutex
	tree *radix.Tree
	// filtered counts the secrets that filter has, which include those since removed.
	filtered int
}

type secret struct {
	name string
	// users counts the calls of add that no remove has undone.
	users int
}

// add takes a text of at least minLength.
func (x *index) add(text, name string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.tree == nil {
		x.tree = radix.New()
	}
	if known := x.get(text); known != nil {
		known.users++
		if CredentialName(name) && !CredentialName(known.name) {
			known.name = name
		}
		return
	}
	x.tree.Insert(text, &secret{name: name, users: 1})
	x.longest.Store(max(x.longest.Load(), int64(len(text))))
	x.filtered++
	if f := x.filter.Load(); f != nil && x.filtered <= len(f.words) {
		f.add(text)
	} else {
		x.rebuildFilter()
	}
}

func (x *index) remove(text string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	known := x.get(text)
	known.users--
	if known.users == 0 {
		x.tree.Delete(text)
	}
}

// isEmpty is true until the first secret is added.
func (x *index) isEmpty() bool { return x.filter.Load() == nil }

// get is called with x.mu held.
func (x *index) get(text string) *secret {
	value, _ := x.tree.Get(text)
	known, _ := value.(*secret)
	return known
}

// rebuildFilter leaves room for as many secrets again.
func (x *index) rebuildFilter() {
	f, longest := newFilter(2*x.tree.Len()), 0
	x.tree.Walk(func(text string, _ any) bool {
		f.add(text)
		longest = max(longest, len(text))
		return false
	})
	x.filtered = x.tree.Len()
	x.longest.Store(int64(longest))
	x.filter.Store(f)
}

// whole is a [matcher] for each secret that stands in text.
func (x *index) whole(spans []span, text string) []span {
	f := x.filter.Load()
	for start := f.next(text, 0); start >= 0; start = f.next(text, start+1) {
		x.mu.RLock()
		x.tree.WalkPath(text[start:], func(found string, value any) bool {
			spans = append(spans, span{start, start + len(found), value.(*secret).name})
			return false
		})
		x.mu.RUnlock()
	}
	return spans
}

// begins reports whether a secret begins with text.
func (x *index) begins(text string) (found bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	x.tree.WalkPrefix(text, func(string, any) bool {
		found = true
		return true
	})
	return found
}

// A filter has a bit for the first minLength bytes of each secret, and so rules out
// nearly every place in a text. It takes as many secrets as it has words.
type filter struct {
	words []atomic.Uint64
	shift uint
}

func newFilter(secrets int) *filter {
	order := bits.Len(uint(max(secrets, 512) - 1))
	return &filter{words: make([]atomic.Uint64, 1<<order), shift: uint(64 - 6 - order)}
}

// hashFactor spreads eight bytes over the high bits of their product with it.
const hashFactor = 0x9e3779b97f4a7c15

func (f *filter) add(secret string) {
	bit := binary.BigEndian.Uint64([]byte(secret[:minLength])) * hashFactor >> f.shift
	f.words[bit/64].Or(1 << (bit % 64))
}

// next returns the first place from start on where a secret may begin, or -1.
func (f *filter) next(text string, start int) int {
	words, shift := f.words, f.shift%64
	var last uint64 // The bytes up to text[i].
	for i := start; i < len(text); i++ {
		last = last<<8 | uint64(text[i])
		bit := last * hashFactor >> shift
		if words[bit/64].Load()&(1<<(bit%64)) != 0 && i+1-start >= minLength {
			return i + 1 - minLength
		}
	}
	return -1
}
