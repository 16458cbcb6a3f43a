// Package broker carries out a confined process's calls of connect and listen, which seccomp holds for it.
//
// It never lets a call go on in the process, where another thread could change the socket or the address
// after the check. It takes a copy of both, judges those, and makes the call itself.
package broker

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// maxCalls bounds the threads that one sandbox can hold in calls that block.
const maxCalls = 64

// Check returns why this process cannot be a broker.
func Check() error {
	self, err := unix.PidfdOpen(os.Getpid(), 0)
	if err == nil {
		defer unix.Close(self)
		var taken int
		if taken, err = unix.PidfdGetfd(self, self, 0); err == nil {
			return unix.Close(taken)
		}
	}
	const message = "its sandbox cannot be enforced, since pidfd_getfd is refused here (%w); " +
		"in a container, allow that call in the seccomp profile"
	return fmt.Errorf(message, err)
}

// Serve takes over seccomp's descriptor. After stop has returned, rules are not used again, and each call fails.
func Serve(listener *os.File, rules Rules) (stop func()) {
	b := &broker{listener: listener, rules: rules, room: make(chan struct{}, maxCalls), stopping: make(chan struct{})}
	b.running.Go(b.receive)
	return func() {
		close(b.stopping)
		_ = listener.Close()
		b.running.Wait()
	}
}

type broker struct {
	listener *os.File
	rules    Rules
	room     chan struct{}
	stopping chan struct{}
	running  sync.WaitGroup
}

func (b *broker) receive() {
	for {
		c, err := nextCall(b.listener)
		if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EINTR) { // A signal has withdrawn the call.
			continue
		} else if err != nil {
			return
		}
		select {
		case b.room <- struct{}{}:
		case <-b.stopping:
			return
		}
		b.running.Go(func() {
			defer func() { <-b.room }()
			c.answer(b.carryOut(c))
		})
	}
}

func (b *broker) carryOut(c *call) error {
	s, address, err := c.copyArguments()
	if err != nil {
		return err
	}
	defer s.close()
	if c.Number == unix.SYS_LISTEN {
		return b.rules.listen(s, int(int32(c.Arguments[1])))
	}
	s.stopping = b.stopping
	return b.rules.connect(s, address, c.Thread)
}
