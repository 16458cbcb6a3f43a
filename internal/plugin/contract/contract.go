// Package contract holds the checks that a plugin of each kind must pass. They see
// only its gRPC connection, so they serve for any language. Package sdktest and
// the command mooring plugin test run them.
package contract

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"google.golang.org/grpc"

	"github.com/mooring/mooring/internal/plugin/settings"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/internal/state/folders"
	"github.com/mooring/mooring/sdk"
)

const (
	// checkTimeout bounds one check, so that a plugin which hangs fails it.
	checkTimeout = 10 * time.Second
	// concurrency is how many calls are made at once.
	concurrency = 16
)

var errNoAnswer = errors.New("the plugin did not answer within ten seconds")

// A check that returns one of these could not be run.
var (
	ErrNeedsSettings = errors.New("it needs settings")
	ErrNeedsServer   = errors.New("it needs an MCP server to connect to")
)

// Subject is one kind of a running plugin, and what it is tried with.
type Subject struct {
	Conn     grpc.ClientConnInterface
	Contract wire.Contract
	// Settings is nil if none were given.
	Settings json.RawMessage
	// Server is zero if none was given.
	Server sdk.Server

	// socketDir, if set, is where a transport may hand over a server's pipes.
	socketDir string
}

// A Check is one promise of a contract.
type Check struct {
	Name string
	run  func(context.Context, Subject) error
}

var suites = map[wire.Kind]func() []Check{
	wire.Transport: transportChecks,
	wire.Auth:      authChecks,
	wire.Approval:  approvalChecks,
	wire.Secrets:   secretsChecks,
	wire.Policy:    policyChecks,
}

// Suite returns the checks for one of [wire.Kinds].
func Suite(kind wire.Kind) []Check {
	// Run itself checks the settings, before each check.
	fits := Check{"its settings fit a valid schema", func(context.Context, Subject) error { return nil }}
	return append([]Check{fits}, suites[kind]()...)
}

// SuiteForBinary adds the checks that a plugin on the Go SDK cannot fail.
func SuiteForBinary(kind wire.Kind) []Check {
	if kind == wire.Transport || kind == wire.Approval || kind == wire.Policy {
		return append(Suite(kind), largeMessageCheck())
	}
	return Suite(kind)
}

// Run returns nil if the plugin keeps the promise. Like the host, it sends no
// settings that do not fit. Each run has an empty state folder.
func (c Check) Run(ctx context.Context, s Subject) error {
	if err := s.checkSettings(); err != nil {
		return err
	}
	if s.Settings == nil {
		s.Settings = json.RawMessage("{}")
	}
	if s.Server.Name == "" {
		s.Server.Name = "contract"
	}
	dir, err := folders.Temp()
	if err == nil {
		dir, err = os.MkdirTemp(dir, "mooring")
	}
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if s.socketDir = dir; s.Server.StateDir == "" {
		s.Server.StateDir = filepath.Join(dir, "state") // The plugin must create it.
	}
	ctx, cancel := context.WithTimeoutCause(ctx, checkTimeout, errNoAnswer)
	defer cancel()
	err = c.run(ctx, s)
	if errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("it lists the %s contract, but lacks a method that this needs", s.Contract.Kind)
	}
	return err
}

func (s Subject) checkSettings() error {
	text := s.Contract.Schema
	if text == nil {
		text = json.RawMessage(`{"type": "object", "additionalProperties": false}`)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(text, &schema); err != nil {
		return fmt.Errorf("the schema is invalid: %w", err)
	}
	resolved, err := schema.Resolve(nil)
	switch {
	case err != nil:
		return fmt.Errorf("the schema is invalid: %w", err)
	case s.Settings == nil && len(schema.Required) > 0:
		return fmt.Errorf("%w: %s", ErrNeedsSettings, strings.Join(schema.Required, ", "))
	case s.Settings == nil:
		return nil
	}
	var given map[string]any
	if err = json.Unmarshal(s.Settings, &given); err == nil {
		err = settings.WithoutValue(&schema, resolved.Validate(given))
	}
	if err != nil {
		return fmt.Errorf("the settings do not fit: %w", err)
	}
	return nil
}

// broken keeps the errors that are not an answer of the plugin's own.
func broken(err error) error {
	kinds := []error{wire.ErrPluginLost, wire.ErrPluginFailed, errNoAnswer, context.Canceled, context.DeadlineExceeded}
	for _, kind := range kinds {
		if errors.Is(err, kind) {
			return err
		}
	}
	return nil
}

// together calls f from many goroutines, and returns one of its errors.
func together(f func() error) error {
	var wg sync.WaitGroup
	errs := make([]error, concurrency)
	for i := range errs {
		wg.Go(func() { errs[i] = f() })
	}
	wg.Wait()
	return cmp.Or(errs...)
}
