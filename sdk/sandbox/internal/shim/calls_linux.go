package shim

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// callRules lists what seccomp does where Landlock and the namespaces leave a gap.
func callRules(o Orders) []callRule {
	rules := []callRule{
		// io_uring can make sockets and open files unseen.
		refuse(unix.ENOSYS, unix.SYS_IO_URING_SETUP),
		// The kernel's keyrings hold secrets of the user.
		refuse(unix.ENOSYS, unix.SYS_KEYCTL),
		refuse(unix.ENOSYS, unix.SYS_ADD_KEY),
		refuse(unix.ENOSYS, unix.SYS_REQUEST_KEY),
		// These type into the terminal.
		refuse(unix.EPERM, unix.SYS_IOCTL, is(1, unix.TIOCSTI)),
		refuse(unix.EPERM, unix.SYS_IOCTL, is(1, unix.TIOCLINUX)),
	}
	if !o.OwnProcesses {
		rules = append(rules, otherProcesses()...)
	}
	if !o.ABI.limitsTruncation() {
		rules = append(rules, truncation()...)
	}
	if !o.AnyTCP {
		rules = append(rules, otherWaysToTCP()...)
	}
	if !o.ABI.LimitsUnixSockets() {
		rules = append(rules, unixSockets(o.Brokered)...)
	}
	if o.OwnNetwork { // Some families, such as vsock, know no namespaces.
		rules = append(rules, refuse(unix.EAFNOSUPPORT, unix.SYS_SOCKET,
			isNot(0, unix.AF_INET), isNot(0, unix.AF_INET6), isNot(0, unix.AF_UNIX), isNot(0, unix.AF_NETLINK)))
	}
	if o.Brokered {
		rules = append(rules, callRule{call: unix.SYS_CONNECT, verdict: unix.SECCOMP_RET_USER_NOTIF})
	}
	if o.Brokered && !o.AnyTCP {
		rules = append(rules, callRule{call: unix.SYS_LISTEN, verdict: unix.SECCOMP_RET_USER_NOTIF})
	}
	return rules
}

// otherProcesses refuses the calls that change a process by its id. The id zero means the caller.
func otherProcesses() []callRule {
	const ioPriorityOfProcess = 1
	return []callRule{
		refuse(unix.EPERM, unix.SYS_PRLIMIT64, isNot(0, 0)),
		refuse(unix.EPERM, unix.SYS_SCHED_SETAFFINITY, isNot(0, 0)),
		refuse(unix.EPERM, unix.SYS_SCHED_SETATTR, isNot(0, 0)),
		refuse(unix.EPERM, unix.SYS_SCHED_SETPARAM, isNot(0, 0)),
		refuse(unix.EPERM, unix.SYS_SCHED_SETSCHEDULER, isNot(0, 0)),
		refuse(unix.EPERM, unix.SYS_SETPRIORITY, isNot(0, unix.PRIO_PROCESS)),
		refuse(unix.EPERM, unix.SYS_SETPRIORITY, isNot(1, 0)),
		refuse(unix.EPERM, unix.SYS_IOPRIO_SET, isNot(0, ioPriorityOfProcess)),
		refuse(unix.EPERM, unix.SYS_IOPRIO_SET, isNot(1, 0)),
	}
}

// truncation refuses the ways to empty a file without opening it for writing.
func truncation() []callRule {
	const flags = unix.O_ACCMODE | unix.O_TRUNC
	rules := []callRule{refuse(unix.EACCES, unix.SYS_TRUNCATE), refuse(unix.ENOSYS, unix.SYS_OPENAT2)}
	for _, mode := range []uint32{unix.O_RDONLY, unix.O_ACCMODE} { // The latter opens for neither.
		rules = append(rules, refuse(unix.EACCES, unix.SYS_OPENAT, masked(2, flags, mode|unix.O_TRUNC)))
		if runtime.GOARCH == "amd64" {
			const open = 2 // The other machines have no such call.
			rules = append(rules, refuse(unix.EACCES, open, masked(1, flags, mode|unix.O_TRUNC)))
		}
	}
	return rules
}

// otherWaysToTCP refuses Multipath TCP, which can talk to any TCP peer, and Fast Open, which connects by
// sending. With these errors, programs fall back to plain TCP.
func otherWaysToTCP() []callRule {
	const fastOpen = unix.MSG_FASTOPEN
	return []callRule{
		refuse(unix.EPROTONOSUPPORT, unix.SYS_SOCKET, is(2, unix.IPPROTO_MPTCP)),
		refuse(unix.EOPNOTSUPP, unix.SYS_SENDTO, masked(3, fastOpen, fastOpen)),
		refuse(unix.EOPNOTSUPP, unix.SYS_SENDMSG, masked(2, fastOpen, fastOpen)),
		refuse(unix.EOPNOTSUPP, unix.SYS_SENDMMSG, masked(3, fastOpen, fastOpen)),
	}
}

// unixSockets refuses those for datagrams, which can send to any path with no call of connect.
// Without a broker, it leaves only the pairs whose ends can reach each other alone.
func unixSockets(isBrokered bool) []callRule {
	const typeMask = 0xf // The other bits are flags.
	sendsAnywhere := []condition{
		is(0, unix.AF_UNIX),
		masked(1, typeMask, unix.SOCK_STREAM).not(), masked(1, typeMask, unix.SOCK_SEQPACKET).not(),
	}
	pairs := refuse(unix.EACCES, unix.SYS_SOCKETPAIR, sendsAnywhere...)
	if isBrokered {
		return []callRule{pairs, refuse(unix.EACCES, unix.SYS_SOCKET, sendsAnywhere...)}
	}
	return []callRule{pairs, refuse(unix.EACCES, unix.SYS_SOCKET, is(0, unix.AF_UNIX))}
}
