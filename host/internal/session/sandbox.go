package session

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mooring/mooring/internal/hostrule"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/text/printable"
	"github.com/mooring/mooring/sdk"
)

const (
	// namedRefusals is how many of the latest refused hosts an error names.
	namedRefusals = 5
	// loggedRefusals is how many different hosts one connection logs.
	loggedRefusals = 200
)

// Sandbox is the host's side of a server's sandbox.
type Sandbox struct {
	// Command changes the sandbox, as in: mooring sandbox NAME. It is empty for one that no block has asked for.
	Command string
	// Reached is told of each host that the server reaches, and may block.
	Reached func(host string)
}

// refusals remembers the hosts that a server's sandbox has refused it.
type refusals struct {
	count atomic.Uint64

	mu     sync.Mutex
	latest []refusal
	logged map[string]bool
}

type refusal struct {
	host   string
	number uint64
}

// add reports whether the host is one to log.
func (r *refusals) add(host string) (isNew bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest = slices.DeleteFunc(r.latest, func(earlier refusal) bool { return earlier.host == host })
	r.latest = append(r.latest[max(0, len(r.latest)-namedRefusals+1):], refusal{host, r.count.Add(1)})
	if r.logged == nil {
		r.logged = map[string]bool{}
	}
	if isNew = !r.logged[host] && len(r.logged) < loggedRefusals; isNew {
		r.logged[host] = true
	}
	return isNew
}

// since returns the hosts that have been refused since count had a value.
func (r *refusals) since(count uint64) (hosts []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, refused := range r.latest {
		if refused.number > count {
			hosts = append(hosts, refused.host)
		}
	}
	return hosts
}

// contact takes what the transport reports. Only a host that is fit to stand in a command gets further.
func (c *conn) contact(contact sdk.Contact) {
	host := contact.Host
	if _, err := hostrule.Parse(host); err != nil || strings.ContainsAny(host, "*/") || c.opts.Sandbox == nil {
		return
	}
	if !contact.Refused {
		c.spawn(func() { c.opts.Sandbox.Reached(host) })
	} else if c.refusals.add(host) {
		c.opts.Log.Warn(c.describeRefusals([]string{host}))
	}
}

func (c *conn) describeRefusals(hosts []string) string {
	words := []string{c.opts.Sandbox.Command}
	for _, host := range hosts {
		words = append(words, "--host", printable.Word(host))
	}
	const advice = "its sandbox refused %s; to allow that, run: %s"
	return c.opts.Redactor.String(fmt.Sprintf(advice, strings.Join(hosts, ", "), strings.Join(words, " ")))
}

// blameSandbox adds to a call's failure the hosts that were refused while it ran. If the
// failure is about a file, it adds how to grant one.
func (c *conn) blameSandbox(result Result, err error, refusedBefore uint64) (Result, error) {
	var advice string
	switch {
	case c.opts.Sandbox == nil || err == nil && !result.Fields.True("isError"):
		return result, err
	case c.refusals.count.Load() != refusedBefore:
		advice = c.describeRefusals(c.refusals.since(refusedBefore))
	case saysNoAccess(string(result.Raw)) || err != nil && saysNoAccess(redact.WithoutOutput(err)):
		advice = c.opts.Sandbox.describePaths()
	default:
		return result, err
	}
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok { // A client is passed this error, and not its text.
		return result, &jsonrpc.Error{Code: answer.Code, Message: answer.Message + "; " + advice, Data: answer.Data}
	} else if err != nil {
		return result, adviceError{err, advice}
	}
	content, err := rawjson.ParseArray(result.Fields.Get("content"))
	if err == nil {
		text := rawjson.Object{}.With("type", rawjson.Quote("text")).With("text", rawjson.Quote("Mooring: "+advice))
		result.Fields = result.Fields.With("content", rawjson.Array(append(content, text.Bytes())))
		result.Raw = result.Fields.Bytes()
	}
	return result, nil
}

// saysNoAccess knows how Node.js, Python and Go word the errors that a sandbox gives for a file.
func saysNoAccess(text string) bool {
	signs := []string{"EACCES", "EROFS", "[Errno 13]", "[Errno 30]", ": permission denied", ": read-only file system"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
}

func (s *Sandbox) describePaths() string {
	if s.Command == "" {
		return `with scope = "user" it can write only to its own home; to change that, give it a sandbox block`
	}
	return "it runs in a sandbox; if it lacks a path, run: " + s.Command + " --read PATH, or --write PATH"
}

// explainStart says of a server which did not start that it has a sandbox, and what that has refused.
func (c *conn) explainStart(err error) error {
	sandbox := c.opts.Sandbox
	if sandbox == nil || errors.Is(err, errNotEnforced) {
		return err
	}
	if refused := c.refusals.since(0); refused != nil {
		return adviceError{err, c.describeRefusals(refused)}
	}
	return adviceError{err, sandbox.describePaths()}
}

// An adviceError keeps a quotation of the server's output at the end of its text.
type adviceError struct {
	cause  error
	advice string
}

func (e adviceError) Error() string {
	text := e.cause.Error()
	own := redact.WithoutOutput(e.cause)
	return own + "; " + e.advice + text[len(own):]
}

func (e adviceError) Unwrap() error { return e.cause }
