package oauthcimd

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// records reads and changes the stored record of one person at one server.
type records struct {
	store store
	key   string
	// fingerprint is that of the settings in force.
	fingerprint string
}

// current decodes a record. It retires a login that was made with other settings, and keeps the server's challenge.
func (rs *records) current(data []byte) (record, error) {
	r, err := decodeRecord(data)
	if r.Settings != rs.fingerprint {
		r = record{Challenge: r.Challenge, Retired: r.retire()}
	}
	return r, err
}

func (rs *records) load(ctx context.Context) (record, error) {
	data, err := rs.store.read(ctx, rs.key)
	if err != nil {
		return record{}, err
	}
	return rs.current(data)
}

// recent is load for the path of a call. It does not wait, so its token may have been replaced since.
func (rs *records) recent(ctx context.Context) (record, error) {
	data, err := rs.store.recent(ctx, rs.key)
	if err != nil {
		return record{}, err
	}
	return rs.current(data)
}

// patience is how long a call that could do without a change should wait for the record's lock.
func (rs *records) patience() time.Duration { return rs.store.patience() }

// modify changes the record under its lock. What change did is saved even if it
// then fails, and its context does not end with ctx: a rotated refresh token that
// is not saved is a lost login.
func (rs *records) modify(ctx context.Context, change func(context.Context, *record) error) (r record, err error) {
	var changeErr error
	err = rs.store.update(ctx, rs.key, func(old []byte) (data []byte, err error) {
		if r, err = rs.current(old); err != nil {
			return nil, err
		}
		changeErr = change(context.WithoutCancel(ctx), &r)
		if r.isBlank() {
			return old, nil
		}
		return rs.encode(r)
	})
	if err != nil {
		return record{}, fmt.Errorf("updating the login: %w", err)
	}
	return r, changeErr
}

// remember adds a challenge to the record, or makes a record of it alone. It leaves a login of other settings as it is,
// since that can still be revoked, and serves again if the settings go back.
func (rs *records) remember(ctx context.Context, c *keptChallenge) error {
	return rs.store.update(ctx, rs.key, func(old []byte) ([]byte, error) {
		r, err := decodeRecord(old)
		if err != nil {
			return nil, err
		} else if r.Challenge = c; r.Settings != rs.fingerprint && r.Target.Resource != "" {
			return json.MarshalIndent(r, "", "  ")
		}
		return rs.encode(r)
	})
}

// replace saves a login that a person has just made, even if ctx has ended, and retires the one that was there.
// It returns what it has saved.
func (rs *records) replace(ctx context.Context, r record) (record, error) {
	err := rs.store.put(context.WithoutCancel(ctx), rs.key, func(data []byte) ([]byte, error) {
		old, err := decodeRecord(data)
		if err != nil {
			return nil, err
		}
		r.Retired = slices.DeleteFunc(old.retire(), func(l retiredLogin) bool { return l.sharesTokenWith(r) })
		return rs.encode(r)
	})
	if err != nil {
		return record{}, fmt.Errorf("saving the login: %w", err)
	}
	return r, nil
}

func (rs *records) encode(r record) ([]byte, error) {
	r.Version, r.Settings = recordVersion, rs.fingerprint
	return json.MarshalIndent(r, "", "  ")
}

// retire ends the use of the login, whatever settings made it, and returns all that is to be revoked.
func (rs *records) retire(ctx context.Context) (retired []retiredLogin, _ error) {
	err := rs.store.update(ctx, rs.key, func(old []byte) ([]byte, error) {
		r, err := decodeRecord(old)
		if retired = r.retire(); err != nil || retired == nil {
			return nil, err
		}
		return rs.encode(record{Retired: retired})
	})
	return retired, err
}

// forget drops retired logins, and removes a record of which nothing else is left.
func (rs *records) forget(ctx context.Context, revoked []retiredLogin) error {
	return rs.store.update(ctx, rs.key, func(old []byte) ([]byte, error) {
		r, err := rs.current(old)
		r.Retired = slices.DeleteFunc(r.Retired, func(l retiredLogin) bool {
			return slices.ContainsFunc(revoked, l.equal)
		})
		if err != nil || r.isBlank() && len(r.Retired) == 0 && r.Challenge == nil {
			return nil, err
		}
		return rs.encode(r)
	})
}
