package account

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
)

// Keys are what people have entered for references to ${personal("NAME")}. A key is for one person at one server.
type Keys struct {
	// Store must seal its values, and keep them through restarts.
	Store host.Store
}

// A keyRecord has a person's keys at a server, by their names.
type keyRecord struct {
	Keys map[string]string `json:"keys"`
}

// KeyLife is how long keys last from their latest use, so that the keys of people who have left do not stay for good.
const KeyLife = 400 * 24 * time.Hour

var keyRecords = records[keyRecord]{"personal keys 1", KeyLife}

// keysField is in a form that has keys. Each key's field is its name after keysField and a dot.
const keysField = "key"

// Get is for [host.Options.PersonalKey].
func (k Keys) Get(ctx context.Context, subject, server, name string) (string, error) {
	keys, err := k.all(ctx, subject, server)
	if keys[name] != "" { // Writing the record renews it, and seals it under the store's latest key.
		_ = keyRecords.update(ctx, k.Store, accountID(subject, server), func(r *keyRecord) *keyRecord { return r })
	}
	return keys[name], err
}

func (k Keys) all(ctx context.Context, subject, server string) (map[string]string, error) {
	r, err := keyRecords.get(ctx, k.Store, accountID(subject, server))
	if r == nil {
		return nil, err
	}
	return r.Keys, nil
}

// add leaves the person's other keys at the server as they are.
func (k Keys) add(ctx context.Context, subject, server string, keys map[string]string) error {
	return keyRecords.update(ctx, k.Store, accountID(subject, server), func(r *keyRecord) *keyRecord {
		if r == nil {
			return &keyRecord{keys}
		}
		maps.Copy(r.Keys, keys)
		return r
	})
}

func (k Keys) remove(ctx context.Context, subject, server string) error {
	return keyRecords.put(ctx, k.Store, accountID(subject, server), nil)
}

// saveKeys saves all the keys of a form, or none. An empty field keeps the key that the person has.
func (p *Page) saveKeys(v *visit, a attempt, server *config.Server) error {
	ctx, told := context.WithoutCancel(v.req.Context()), report{Server: a.Server, Deed: savingKeys}
	run, err := p.runOf(v.session)
	if err != nil {
		return err
	}
	had, err := p.Keys.all(ctx, a.Subject, a.Server)
	if err != nil {
		return err
	}
	entered := map[string]string{}
	for _, name := range server.PersonalKeys() {
		key := strings.TrimSpace(v.req.PostFormValue(keysField + "." + name))
		if key == "" && had[name] != "" {
			continue
		} else if err := server.CheckPersonalKey(name, key); err != nil {
			told.Cause, told.Detail = unfitKey, "For "+name+", "+err.Error()+"."
			v.reportAt(a.page(), told)
			return nil
		}
		entered[name] = key
	}
	if err := p.Keys.add(ctx, a.Subject, a.Server, entered); err != nil {
		return err
	}
	run.LoginChanged(a.Server)
	if takesLogin(server) { // An agent's link is still needed for the login.
		p.Log.Info("a personal key was saved", "server", a.Server, "subject", a.Subject)
		v.reportAt(a.page(), told)
		return nil
	}
	p.conclude(ctx, a, nil)
	v.reportAt(Path, told)
	return nil
}
