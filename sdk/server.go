package sdk

import "net/http"

// Server is one entry of the operator's config, with its references resolved.
// It holds secrets: never print it.
type Server struct {
	Name string
	// Command is nil unless the server is a child process.
	Command *Command
	URL     string
	// Headers go to the origin of URL, and nowhere else.
	Headers http.Header
	TLS     TLS
	Proxy   Proxy
	// StateDir is a folder for this plugin alone, shared by all its servers and
	// processes. A plugin that needs it creates it, with mode 0700.
	StateDir string
	// Subject is the person whose session this is. It is empty for the operator, and unless
	// the entry's scope is "user". It is any text, and so not fit for a file's name.
	Subject string
	// SubjectToken is the token with which Subject last called the host. Only an [Auth]
	// gets it, and only if its block has grant = "token_exchange". Never send it to the server.
	SubjectToken string
	// ClientName is what the host's program calls itself, if it is not Mooring.
	ClientName string
}

// Command describes a child process.
type Command struct {
	// Path is relative to Dir if it has a separator, and is otherwise looked up
	// in the PATH of Env.
	Path string
	Args []string
	// Env is the child's whole environment, as NAME=value.
	Env []string
	Dir string
	// Sandbox, if set, must be enforced or the command not started.
	Sandbox *Sandbox
}

// Sandbox lists what a confined process may reach besides the system's folders and its own
// program. All paths are absolute. Package sandbox enforces it.
type Sandbox struct {
	// Write implies Read. A Unix socket can be connected to if Write names the socket itself.
	Read, Write []string
	// TCP lists the ports that it may connect to or listen on.
	TCP []uint16
	// AnyTCP lifts the limit on TCP.
	AnyTCP bool

	// Only a [Confiner] is trusted to enforce the fields below.

	// Hosts limits all traffic, unless it is nil. An item is a name, "*.domain", "*", an address or
	// a range of addresses, with an optional port.
	Hosts []string
	// Home, unless it is empty, is a folder of the process's own, which it may write. The
	// process then has its own temporary folder too.
	Home string
	// Hidden paths cannot be read or written through a grant of a folder above them, and Guarded
	// paths cannot be written. That also holds for a path that is made later.
	Hidden, Guarded []string
	// ReadOnly paths that exist cannot be written through a grant of a folder above them, where the
	// process can have namespaces. Unlike Guarded, this lets the process make new files beside them.
	ReadOnly []string
	// Isolated means that the process must have namespaces of its own, as it must with Hosts.
	Isolated bool
}

// A Contact is a confined process's try to reach a host.
type Contact struct {
	// Host is written as an item of [Sandbox.Hosts] that would allow the try.
	Host    string
	Refused bool
}

// TLS names the PEM files for a private CA and a client certificate.
type TLS struct {
	// CAFile adds to the system's roots.
	CAFile string
	// CertFile holds the key too when KeyFile is empty.
	CertFile, KeyFile string
	Insecure          bool
}

// Proxy holds the host's HTTP_PROXY, HTTPS_PROXY and NO_PROXY.
type Proxy struct {
	HTTP, HTTPS, Except string
}
