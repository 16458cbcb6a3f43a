package resolve

import (
	"errors"
	"fmt"

	"github.com/mooring/mooring/sdk"
)

// personal returns the key that a target's person has entered. A key that they can put right by entering one
// is [sdk.ErrLoginRequired].
func (f *fetcher) personal(target Target, name string) (string, error) {
	if f.resolver.PersonalKey == nil || target.Subject == "" {
		const message = "the personal key %q is for people who sign in to mooring serve, and enter it on their page"
		return "", fmt.Errorf(message, name)
	}
	key, err := f.resolver.PersonalKey(f.ctx, target.Subject, target.Name, name)
	if err != nil {
		return "", fmt.Errorf("the personal key %q: %w", name, err)
	}
	if key == "" {
		err = errors.New("it has not been entered")
	} else {
		err = target.CheckPersonalKey(name, key)
	}
	if err != nil {
		return "", fmt.Errorf("%w: the personal key %q: %w", sdk.ErrLoginRequired, name, err)
	}
	f.resolver.Redactor.Add(name, key)
	return key, nil
}
