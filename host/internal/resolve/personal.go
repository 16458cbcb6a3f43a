package resolve

import (
	"errors"
	"fmt"

	"github.com/mooring/mooring/sdk"
)

// ErrNoPersonalKey is the lack of one caller's key, which is no fault of the config.
var ErrNoPersonalKey = errors.New("a personal key is missing")

// personal returns the key of a target's person. A lack that they can put right is also [sdk.ErrLoginRequired].
func (f *fetcher) personal(target Target, name string) (string, error) {
	if target.Subject == "" {
		return f.operatorsKey(name)
	} else if f.resolver.PersonalKey == nil {
		return "", fmt.Errorf("the personal key %q is known only to mooring serve, on whose page it is entered", name)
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
		return "", sdk.Tag(fmt.Errorf("%w: the personal key %q: %w", sdk.ErrLoginRequired, name, err), ErrNoPersonalKey)
	}
	f.resolver.Redactor.Add(name, key)
	return key, nil
}

// operatorsKey is for the operator's own instance, which commands such as lock use. No person ever gets that key.
func (f *fetcher) operatorsKey(name string) (string, error) {
	key, _ := f.resolver.lookup(name)
	if key == "" {
		err := fmt.Errorf("the operator's own personal key is the variable %s; export it where Mooring runs", name)
		return "", sdk.Tag(err, ErrNoPersonalKey)
	}
	f.resolver.Redactor.Add(name, key)
	return key, nil
}
