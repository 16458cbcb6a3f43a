package oauthcimd

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"
)

const (
	// checkInterval is how old a copy gets before using it also has it checked.
	checkInterval = 10 * time.Second
	// claimGrace is how long the holder of a claim, having lost its lock, gets to
	// come back with the token that it obtained. To refresh again meanwhile would
	// reuse a refresh token, for which a provider may revoke the login.
	claimGrace = 10 * time.Second
	// briefWait is the most that a database delays a call whose token is still good.
	briefWait = 200 * time.Millisecond
	rowPoll   = 25 * time.Millisecond
)

// A sharedStore keeps one server's record, encrypted, in PostgreSQL. A copy on this
// machine serves calls, and holds each change until the database has it.
type sharedStore struct {
	db     database
	keys   keyring
	copies copyStore
	// isPersons means that the record is one person's. They can replace it by signing in, even if no key opens it.
	isPersons bool

	checking atomic.Bool
	last     atomic.Pointer[visit]

	// turn is held while the database is in use, and guards what follows it.
	turn      chan struct{}
	claim     string // the last that was found on the unlocked row
	claimSeen time.Time
}

// A visit is one use of the database.
type visit struct {
	began, ended time.Time
	outage       error
	// sealed is what the row held, if known is set.
	sealed []byte
	known  bool
}

func (s *sharedStore) recent(ctx context.Context, key string) ([]byte, error) {
	kept := s.copies.load(key)
	data, err := s.keys.open(key, kept.Sealed)
	if err != nil || tokenID(data) == "" {
		return s.read(ctx, key)
	}
	if last := s.last.Load(); kept.Unsaved || last == nil || time.Since(last.ended) > checkInterval {
		s.checkLater(key)
	}
	return data, nil
}

func (s *sharedStore) patience() time.Duration {
	if last := s.last.Load(); last == nil || last.outage != nil {
		return 0
	}
	return briefWait
}

// checkLater squares the copy and the row in the background. It goes on for as long
// as the copy is unsaved and the database is away, and is safe to end with the process.
func (s *sharedStore) checkLater(key string) {
	if s.checking.Swap(true) {
		return
	}
	go func() {
		ctx := context.Background()
		for {
			_, err := s.read(ctx, key)
			s.checking.Store(false)
			if !isOutage(err) || !s.copies.load(key).Unsaved || s.checking.Swap(true) {
				return
			}
			time.Sleep(retryInterval)
			s.turn <- struct{}{}
			s.copies.retry(ctx, key)
			<-s.turn
		}
	}()
}

func (s *sharedStore) read(ctx context.Context, key string) ([]byte, error) {
	var sealed []byte
	asked := time.Now()
	err := s.inTurn(ctx, func() error {
		if last := s.last.Load(); last != nil && last.known && last.began.After(asked) {
			sealed = last.sealed // so a crowd of callers makes few connections
			return nil
		}
		return s.visit(ctx, key, func(r row) (_ []byte, err error) {
			sealed, err = s.settle(ctx, r)
			return sealed, err
		})
	})
	if isOutage(err) && s.copies.load(key).Unsaved {
		err = fmt.Errorf("%w; the latest login is kept on this machine, and is saved there at its next use", err)
	}
	if err != nil {
		return nil, err
	}
	return s.keys.open(key, sealed)
}

func (s *sharedStore) update(ctx context.Context, key string, change func([]byte) ([]byte, error)) error {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	var changed bool
	err := s.inTurn(ctx, func() error {
		return s.visit(ctx, key, func(r row) ([]byte, error) {
			sealed, err := s.lock(ctx, r)
			if err != nil {
				return nil, err
			}
			ctx := context.WithoutCancel(ctx)
			next, err := s.apply(key, sealed, change)
			if err != nil {
				_ = r.set(ctx, contents{sealed: sealed}) // a claim that stays only delays the next
				return nil, err
			}
			changed = true
			kept := rowCopy{Sealed: next, Unsaved: !bytes.Equal(next, sealed), Replaces: sealed}
			s.copies.save(ctx, key, nil, kept)
			if err := r.set(ctx, contents{sealed: next}); err != nil {
				return nil, err
			}
			s.copies.save(ctx, key, &kept, rowCopy{Sealed: next})
			return next, nil
		})
	})
	if changed && err != nil {
		s.checkLater(key)
		return nil
	}
	return err
}

// reserve has nothing to do: the claim has shown that the row can be written.
func (*sharedStore) reserve() error { return nil }

// apply returns sealed itself if change changes nothing.
func (s *sharedStore) apply(key string, sealed []byte, change func([]byte) ([]byte, error)) ([]byte, error) {
	old, err := s.keys.open(key, sealed)
	if err != nil {
		return nil, err
	}
	data, err := change(old)
	if err != nil || bytes.Equal(data, old) {
		return sealed, err
	}
	return s.keys.seal(key, data), nil
}

func (s *sharedStore) put(ctx context.Context, key string, change func([]byte) ([]byte, error)) error {
	err := s.update(ctx, key, change)
	switch {
	case isOutage(err):
		return s.putInCopy(ctx, key, change, err)
	case errors.Is(err, errOtherKey) && s.isPersons:
		if err := s.discardUnopenable(ctx, key); err != nil {
			return err
		}
		return s.update(ctx, key, change)
	}
	return err
}

// putInCopy keeps a new login on this machine, until the database is back.
func (s *sharedStore) putInCopy(
	ctx context.Context, key string, change func([]byte) ([]byte, error), outage error,
) error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	kept := s.copies.load(key)
	known, _ := s.keys.open(key, kept.Sealed) // A copy that does not open is as good as none.
	data, err := change(known)
	if err != nil {
		return err
	}
	if !kept.Unsaved {
		kept.Replaces = kept.Sealed
	}
	kept.Sealed, kept.Unsaved = s.keys.seal(key, data), true
	s.copies.save(ctx, key, nil, kept)
	s.checkLater(key)
	if copyErr := s.copies.failure(); copyErr != nil {
		return fmt.Errorf("%w; nor can the login be kept on this machine: %w", outage, copyErr)
	}
	return nil
}

// discardUnopenable empties the row, if no key opens it and nobody else is using it.
func (s *sharedStore) discardUnopenable(ctx context.Context, key string) error {
	return s.inTurn(ctx, func() error {
		return s.visit(ctx, key, func(r row) ([]byte, error) {
			found, locked, err := r.tryLock(ctx)
			if err != nil || !locked {
				return nil, cmp.Or(err, errOtherKey)
			} else if _, err := s.keys.open(key, found.sealed); !errors.Is(err, errOtherKey) {
				return found.sealed, nil
			}
			return nil, r.set(ctx, contents{})
		})
	})
}

// inTurn runs f alone. Those who waited behind an outage share it, rather than each
// wait for a timeout of their own.
func (s *sharedStore) inTurn(ctx context.Context, f func() error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	asked := time.Now()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return fmt.Errorf("waiting for the token store: %w", ctx.Err())
	}
	last := s.last.Load()
	failedMeanwhile := last != nil && last.outage != nil && last.ended.After(asked)
	if failedMeanwhile && !errors.Is(last.outage, errImpatient) {
		return last.outage
	}
	return f()
}

// errImpatient stands for an outage where the caller left before one could be told.
var errImpatient = errors.New("the token store was slow")

// visit connects, and notes how f fared. f returns what the row holds.
func (s *sharedStore) visit(ctx context.Context, key string, f func(row) ([]byte, error)) error {
	v := visit{began: time.Now()}
	r, err := s.db.connect(ctx, key)
	if err == nil {
		defer r.close()
		v.sealed, err = f(r)
	}
	v.ended, v.known = time.Now(), err == nil
	switch {
	case !isOutage(err):
	case ctx.Err() != nil:
		v.outage = errImpatient
	default:
		// Whoever holds a claim may have been kept away too, so its grace starts again.
		v.outage, s.claim = err, ""
		if last := s.last.Load(); last == nil || last.outage == nil {
			fmt.Fprintln(os.Stderr, err)
		}
	}
	s.last.Store(&v)
	return err
}

// settle gives the row what it missed, and the copy what it missed. It returns what
// both then hold.
func (s *sharedStore) settle(ctx context.Context, r row) ([]byte, error) {
	for {
		kept := s.copies.load(r.name)
		found, err := r.get(ctx)
		if err != nil {
			return nil, err
		}
		if !s.outranks(r.name, kept, found.sealed) {
			// A row that these keys cannot open is no reason to drop a copy that they can.
			if _, err := s.keys.open(r.name, found.sealed); err != nil {
				return nil, err
			}
			s.copies.save(ctx, r.name, &kept, rowCopy{Sealed: found.sealed})
			return found.sealed, nil
		}
		found, locked, err := r.tryLock(ctx)
		switch {
		case err != nil:
		case locked && s.outranks(r.name, kept, found.sealed):
			err = r.set(ctx, contents{sealed: kept.Sealed})
		default:
			err = backOff(ctx, r)
		}
		if err != nil {
			return nil, err
		}
	}
}

// outranks reports whether kept should replace what a row holds. It does unless the
// row has since been given another token, or been emptied by a logout.
func (s *sharedStore) outranks(key string, kept rowCopy, sealed []byte) bool {
	if !kept.Unsaved || bytes.Equal(sealed, kept.Sealed) {
		return false
	} else if bytes.Equal(sealed, kept.Replaces) {
		return true
	}
	ours, _ := s.keys.open(key, kept.Sealed)
	theirs, _ := s.keys.open(key, sealed)
	replaced, _ := s.keys.open(key, kept.Replaces)
	found, newer := decodeRecord(theirs)
	id := tokenID(theirs)
	isLoggedOut := theirs == nil || found.isBlank() && found.Retired != nil
	return tokenID(ours) != "" && !isLoggedOut && newer == nil && (id == "" || id == tokenID(replaced))
}

// lock returns the row's record, with the row locked and a claim on it committed.
func (s *sharedStore) lock(ctx context.Context, r row) ([]byte, error) {
	ours := rand.Text()
	// To leave after claiming would have the others wait out the claim's grace.
	committed, cancel := context.WithTimeout(context.WithoutCancel(ctx), lockWait)
	defer cancel()
	for {
		if _, err := s.settle(ctx, r); err != nil {
			return nil, err
		}
		found, locked, err := r.tryLock(ctx)
		switch {
		case err != nil:
		case locked && found.claim == ours:
			return found.sealed, nil
		case locked && s.isFree(found.claim):
			ctx = committed
			err = r.set(ctx, contents{found.sealed, ours})
		default:
			err = backOff(ctx, r)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (s *sharedStore) isFree(claim string) bool {
	if claim != s.claim {
		s.claim, s.claimSeen = claim, time.Now()
	}
	return claim == "" || time.Since(s.claimSeen) > claimGrace
}

// backOff ends the transaction, and lets whoever has the row get on.
func backOff(ctx context.Context, r row) error {
	if err := r.commit(ctx); err != nil {
		return err
	}
	select {
	case <-time.After(rowPoll):
		return nil
	case <-ctx.Done():
		return fmt.Errorf("waiting for another process to finish with the login in the token store: %w", ctx.Err())
	}
}
