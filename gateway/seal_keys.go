package gateway

import (
	"crypto/sha256"
	"slices"
	"sync/atomic"

	"github.com/mooring/mooring/internal/secret/seal"
)

// stateFormat names what clients carry, with its version.
const stateFormat = "mooring gateway state 1"

// maxSealKeys bounds how many of a caller's earlier secrets still open what was sealed under them.
const maxSealKeys = 16

// sealKeys seal what an endpoint hands to its clients. A key outlives the secret from which it was made, so that a
// session outlives the rotation of its token. That lets nobody in: each request still needs a secret that is in force.
type sealKeys struct {
	// latestFirst is never empty once the endpoint serves.
	latestFirst atomic.Pointer[[]sealKey]
}

type sealKey struct {
	of  digest
	key seal.Key
}

// use makes the key of a secret the one that seals. It must not be called concurrently with itself.
func (k *sealKeys) use(secret string) {
	latest := sealKey{sha256.Sum256([]byte(secret)), seal.NewKey(secret, stateFormat)}
	keys := []sealKey{latest}
	if earlier := k.latestFirst.Load(); earlier != nil {
		isLatest := func(other sealKey) bool { return other.of == latest.of }
		keys = append(keys, slices.DeleteFunc(slices.Clone(*earlier), isLatest)...)
	}
	k.latestFirst.Store(new(keys[:min(len(keys), maxSealKeys)]))
}

func (k *sealKeys) first() seal.Key { return (*k.latestFirst.Load())[0].key }

func unseal[T any](keys *sealKeys, purpose []byte, text string) (value T, ok bool) {
	for _, k := range *keys.latestFirst.Load() {
		if value, ok = seal.FromText[T](k.key, purpose, text); ok {
			break
		}
	}
	return value, ok
}
