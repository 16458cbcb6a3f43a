package oauthcimd

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"
)

const (
	// sealFormat is the first byte of a sealed record. In format 1 the rest is
	// AES-256-GCM's nonce, ciphertext and tag.
	sealFormat   = 1
	minKeyLength = 32
)

// A keyring seals with its first key, and opens with any. No record stays no
// record, both ways.
type keyring []cipher.AEAD

func newKeyring(key string, others []string) (keyring, error) {
	var ring keyring
	for _, secret := range append([]string{key}, others...) {
		derived, err := hkdf.Key(sha256.New, []byte(secret), nil, "mooring oauth store", 32)
		if err != nil {
			return nil, err
		}
		block, err := aes.NewCipher(derived)
		if err != nil {
			return nil, err
		}
		aead, err := cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return nil, err
		}
		ring = append(ring, aead)
	}
	return ring, nil
}

// binding ties a record to its name, so that it cannot be moved to another server's row.
func binding(name string) []byte { return append([]byte{sealFormat}, name...) }

func (ring keyring) seal(name string, data []byte) []byte {
	if data == nil {
		return nil
	}
	return ring[0].Seal([]byte{sealFormat}, nil, data, binding(name))
}

func (ring keyring) open(name string, sealed []byte) ([]byte, error) {
	if len(sealed) == 0 {
		return nil, nil
	}
	if sealed[0] > sealFormat {
		return nil, fmt.Errorf("the login in the token store has format %d, from a newer Mooring", sealed[0])
	}
	for _, key := range ring {
		if data, err := key.Open(nil, nil, sealed[1:], binding(name)); err == nil && sealed[0] == sealFormat {
			return data, nil
		}
	}
	return nil, errOtherKey
}

var errOtherKey = errors.New("store_key does not open the login in the token store: " +
	"add the key that saved it to store_other_keys")
