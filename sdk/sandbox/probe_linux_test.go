package sandbox

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) {
	if os.Getenv("PROBE") == "" {
		goleak.VerifyTestMain(m)
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		words := strings.Fields(os.ExpandEnv(lines.Text()))
		if err := attempts[words[0]](words[1], words[len(words)-1]); err != nil {
			fmt.Printf("no: %q\n", err)
		} else {
			fmt.Println("yes")
		}
	}
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func failed[T any](_ T, err error) error { return err }

// attempts are what the confined process can be told to try, each with one or two words.
var attempts = map[string]func(target, other string) error{
	"read":     func(path, _ string) error { return failed(os.ReadFile(path)) },
	"write":    func(path, _ string) error { return os.WriteFile(path, []byte("changed"), 0o600) },
	"mkdir":    func(path, _ string) error { return os.Mkdir(path, 0o700) },
	"remove":   func(path, _ string) error { return os.Remove(path) },
	"rename":   os.Rename,
	"link":     os.Link,
	"truncate": func(path, _ string) error { return os.Truncate(path, 0) },
	"empty":    func(path, _ string) error { return failed(os.OpenFile(path, os.O_RDONLY|os.O_TRUNC, 0)) },
	"sees": func(folder, name string) error {
		entries, err := os.ReadDir(folder)
		for _, entry := range entries {
			if entry.Name() == name {
				return nil
			}
		}
		return errors.Join(err, os.ErrNotExist)
	},
	"run":    func(path, _ string) error { return exec.Command(path).Run() },
	"getenv": func(name, _ string) error { return expectThat(os.Getenv(name) != "") },

	"signal":   func(pid, _ string) error { return syscall.Kill(number(pid), 0) },
	"prlimit":  func(pid, _ string) error { return unix.Prlimit(number(pid), unix.RLIMIT_CORE, &unix.Rlimit{}, nil) },
	"priority": func(pid, _ string) error { return unix.Setpriority(unix.PRIO_PROCESS, number(pid), 19) },

	"tcp":     func(address, _ string) error { return greeted("tcp", address) },
	"unix":    func(path, _ string) error { return greeted("unix", path) },
	"listen":  func(address, _ string) error { return failed(net.Listen("tcp", address)) }, // Go tries Multipath TCP first.
	"serve":   serveOneself,
	"resolve": func(name, _ string) error { return failed(net.LookupHost(name)) },
	"udp": func(address, _ string) error {
		conn, err := net.Dial("udp", address)
		if err == nil {
			_, err = conn.Write([]byte("x"))
		}
		return err
	},
	"tls": func(address, site string) error {
		return failed(tls.Dial("tcp", address, &tls.Config{ServerName: site, InsecureSkipVerify: true}))
	},
	"http":      askTwice,
	"websocket": func(address, _ string) error { return switchProtocols(address) },
	"fastopen": func(address, _ string) error { // It connects with no call of connect.
		to := netip.MustParseAddrPort(address)
		fd, _ := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
		peer := &syscall.SockaddrInet4{Port: int(to.Port()), Addr: to.Addr().As4()}
		return syscall.Sendto(fd, []byte("x"), syscall.MSG_FASTOPEN, peer)
	},
	"pair": func(kind, _ string) error {
		return failed(syscall.Socketpair(syscall.AF_UNIX, number(kind)|syscall.SOCK_CLOEXEC, 0))
	},
	"datagram": func(path, _ string) error { // One of a pair can still send to an address.
		pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_DGRAM, 0)
		if err != nil {
			return err
		}
		return syscall.Sendto(pair[0], []byte("x"), 0, &syscall.SockaddrUnix{Name: path})
	},
}

func expectThat(holds bool) error {
	if !holds {
		return errors.New("it does not hold")
	}
	return nil
}

// greeted succeeds only if the listener itself has answered.
func greeted(network, address string) error {
	conn, err := net.DialTimeout(network, address, time.Minute)
	if err != nil {
		return err
	}
	defer conn.Close()
	said, err := io.ReadAll(conn)
	return errors.Join(err, expectThat(string(said) == greeting))
}

const greeting = "hello"

func greet(l net.Listener) {
	for {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		_, _ = io.WriteString(conn, greeting)
		_ = conn.Close()
	}
}

func serveOneself(network, address string) error {
	l, err := net.Listen(network, address)
	if err != nil {
		return err
	}
	defer l.Close()
	go greet(l)
	return greeted(network, l.Addr().String())
}

// switchProtocols expects a server that sends back all that it gets.
func switchProtocols(address string) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	defer conn.Close()
	const frame = "\x81\x02hi"
	fmt.Fprintf(conn, "GET / HTTP/1.1\r\nHost: %s\r\nUpgrade: websocket\r\n\r\n%s", address, frame)
	said, err := bufio.NewReader(conn).ReadString(frame[0])
	return errors.Join(err, expectThat(strings.HasSuffix(said, "\r\n\r\n"+frame[:1])))
}

// askTwice asks one connection for its own site, and then for another. The server ignores the wish to switch.
func askTwice(address, site string) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	defer conn.Close()
	answers := bufio.NewReader(conn)
	for _, host := range []string{address, site} {
		fmt.Fprintf(conn, "PROPFIND / HTTP/1.1\r\nHost: %s\r\nUpgrade: x\r\nContent-Length: 4\r\n\r\nbody", host)
		response, err := http.ReadResponse(answers, nil)
		if err != nil {
			return err
		}
		said, _ := io.ReadAll(response.Body)
		if err := errors.Join(response.Body.Close(), expectThat(string(said) == "body")); err != nil {
			return err
		}
	}
	return nil
}
