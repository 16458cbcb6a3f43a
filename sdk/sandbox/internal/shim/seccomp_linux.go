package shim

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// A callRule decides a system call whose arguments meet all its conditions. The first rule that matches wins.
type callRule struct {
	call       uint32
	conditions []condition
	verdict    uint32
}

func refuse(errno unix.Errno, call uint32, conditions ...condition) callRule {
	return callRule{call, conditions, unix.SECCOMP_RET_ERRNO | uint32(errno)}
}

// A condition is about the low half of an argument. The kernel ignores the rest of an int, so a caller can set it.
type condition struct {
	argument, mask, value uint32
	differs               bool
}

func masked(argument, mask, value uint32) condition { return condition{argument, mask, value, false} }
func is(argument, value uint32) condition           { return masked(argument, math.MaxUint32, value) }
func isNot(argument, value uint32) condition        { return is(argument, value).not() }

func (c condition) not() condition {
	c.differs = !c.differs
	return c
}

// Offsets in struct seccomp_data, on a little-endian machine.
const (
	offsetCall      = 0
	offsetArch      = 4
	offsetArguments = 16
)

// instructions ends at the next rule's first instruction if the rule does not match.
func (r callRule) instructions() []bpf.Instruction {
	const perCondition = 3
	rest := uint8(perCondition*len(r.conditions) + 1)
	program := []bpf.Instruction{
		bpf.LoadAbsolute{Off: offsetCall, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: r.call, SkipFalse: rest},
	}
	for _, c := range r.conditions {
		rest -= perCondition
		test := bpf.JumpIf{Cond: bpf.JumpEqual, Val: c.value, SkipFalse: rest}
		if c.differs {
			test.Cond = bpf.JumpNotEqual
		}
		program = append(program, bpf.LoadAbsolute{Off: offsetArguments + 8*c.argument, Size: 4},
			bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: c.mask}, test)
	}
	return append(program, bpf.RetConstant{Val: r.verdict})
}

// assemble refuses the calls of any other machine that the kernel can run, since those have other numbers.
func assemble(rules []callRule) ([]bpf.RawInstruction, error) {
	arch, isKnown := map[string]uint32{
		"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64,
	}[runtime.GOARCH]
	if !isKnown {
		return nil, fmt.Errorf("%s is not supported", runtime.GOARCH)
	}
	const firstX32Call = 0x40000000
	program := []bpf.Instruction{
		bpf.LoadAbsolute{Off: offsetArch, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: arch, SkipFalse: 2},
		bpf.LoadAbsolute{Off: offsetCall, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpGreaterOrEqual, Val: firstX32Call, SkipFalse: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
	}
	for _, rule := range rules {
		program = append(program, rule.instructions()...)
	}
	return bpf.Assemble(append(program, bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}))
}

// enterSeccomp filters the calling thread's calls. If some are brokered, it returns the descriptor at which they wait.
func enterSeccomp(o Orders) (calls int, _ error) {
	instructions, err := assemble(callRules(o))
	if err != nil {
		return 0, err
	}
	filter := make([]unix.SockFilter, len(instructions))
	for i, raw := range instructions {
		filter[i] = unix.SockFilter{Code: raw.Op, Jt: raw.Jt, Jf: raw.Jf, K: raw.K}
	}
	if !o.Brokered {
		return install(filter, 0)
	}
	// From Linux 5.19, a signal need not restart a call that the broker is already carrying out.
	calls, err = install(filter, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errors.Is(err, unix.EINVAL) {
		calls, err = install(filter, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	}
	if errors.Is(err, unix.EBUSY) {
		err = errors.New("a container or another sandbox already intercepts system calls here; run it outside that")
	}
	return calls, err
}

func install(filter []unix.SockFilter, flags uintptr) (int, error) {
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	fd, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, fmt.Errorf("seccomp: %w", errno)
	}
	return int(fd), nil
}
