package resolve

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/sdk"
)

// A Digest tells a reload whether a connection would now be made in another way. It is the same for every subject.
type Digest struct {
	// References changes when a variable, a file, a certificate, a plugin or the package does.
	References string
	// Secrets changes when the value of a secret does. It is empty if no store was asked, or if StoreFailed is set.
	Secrets     string
	StoreFailed bool
}

// DiffersFrom goes by what both digests know.
func (d Digest) DiffersFrom(other Digest) bool {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	return differ(d.References, other.References) || differ(d.Secrets, other.Secrets)
}

// Digests returns the digest of each target's connection, under the target's key. Where arguments are
// audited it also learns every other secret, since an argument may hold any.
func Digests[K comparable](
	ctx context.Context, r *Resolver, targets map[K]Target, asksStores bool,
) (map[K]Digest, error) {
	return async.Interruptibly(ctx, func() (map[K]Digest, error) {
		pass, fetcher, digests := r.Begin(), r.fetcher(ctx, storeTimeout), map[K]Digest{}
		for key, target := range targets {
			var digest Digest
			if asksStores && r.hasSecrets() {
				digest = fetcher.connection(fetcher.begin(), target).Digest
			}
			digest.References = pass.connection(target).Digest.References
			digests[key] = digest
		}
		if r.Registry.Config.Audit != nil && r.Registry.Config.Audit.Arguments {
			pass.LearnAll()
		}
		return digests, nil
	})
}

// sumOfReferences is for a connection whose secrets are empty, and that has no subject yet.
func (c Connection) sumOfReferences() string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(c.Server)
	fmt.Fprintf(sum, "%#v %q %#v %q", c.Transport.Spec, c.Transport.Settings, c.Auth.Spec, c.Auth.Settings)
	fmt.Fprint(sum, c.Package.Digest())
	for _, path := range []string{c.Server.TLS.CAFile, c.Server.TLS.CertFile, c.Server.TLS.KeyFile} {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			content, _ := os.ReadFile(path) // The transport reports a file that cannot be read.
			fmt.Fprintf(sum, "%x", sha256.Sum256(content))
		}
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// connection resolves a target with its secrets, in a pass that it uses up. Of the digest, only the part about
// the secrets is to be used.
func (f *fetcher) connection(pass *Pass, target Target) Connection {
	used, storeFailed := map[string]string{}, false
	pass.references.Secret = func(key config.SecretKey) (string, error) {
		value, err := f.secret(key)
		used[fmt.Sprintf("%q %q", key.Store, key.Key)] = value
		storeFailed = storeFailed || err != nil && !errors.Is(err, sdk.ErrNoSecret)
		return value, err
	}
	c := pass.connection(target)
	if c.Digest.StoreFailed = storeFailed; !storeFailed {
		c.Digest.Secrets = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", used)))
	}
	return c
}
