package resolve

import (
	"errors"
	"fmt"

	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/sdk"
)

// ErrNoPersonalKey is the lack of one caller's key, which is no fault of the config.
var ErrNoPersonalKey = errors.New("a personal key is missing")

// withPersonalKeys resolves a target again, with its keys. without is the same target with empty keys.
//
// The pass teaches the host's redactor nothing, since any value may now hold text that a person chose.
// The redactor has learned all the other secrets from the pass that made without.
func (f *fetcher) withPersonalKeys(target Target, without Connection) Connection {
	pass := f.begin()
	if target.Subject != "" {
		pass.redactor = new(redact.Redactor)
	}
	pass.references.Personal = func(name string) (string, error) { return f.personal(target, name) }
	c := f.connection(pass, target)
	if without.Err != nil && errors.Is(c.Err, ErrNoPersonalKey) { // No key would make the entry work.
		c.Err = without.Err
	}
	if target.Subject != "" {
		c.KeysOf = target.Subject
		c.Transport.HostSettings, c.Auth.HostSettings = without.Transport.Settings, without.Auth.Settings
	}
	return c
}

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
	// The key stays masked for as long as the host runs, unless the person enters many newer ones.
	masked := f.resolver.Redactor.For(target.Subject).Rotating("keys at " + target.Name)
	label := "personal key " + name
	masked.Add(label, key)
	masked.Add(label, "Basic "+key) // If the key is for that scheme, a server may echo the password in it.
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
