// Package config holds Mooring's one config model, and reads it from HCL or
// from the files of other MCP clients.
//
// A [Config] can also be built in Go. The zero value of each field is its
// default, and a relative path is relative to [Config.Dir].
//
// Each key of a config is a row in keys.go. Reading, writing and checking follow from that table.
package config

import "time"

// Config is everything that an operator decides.
type Config struct {
	// Path is the absolute path of the file that was read, if any.
	Path string
	// Dir is the base of relative paths. Empty means the working folder.
	Dir string
	// ProjectDir is the working folder, if that chose a part of the file, as in ~/.claude.json.
	ProjectDir string
	// Layering is set by [LoadLayers]. Path is then the named file or the user's, which need not exist.
	Layering *Layering
	// Include and AllowServers are keys of one layer, and are empty in a config that has been read.
	Include, AllowServers []string

	Servers []Server
	Naming  Naming
	// VariablesFile is a dotenv file, consulted for a variable that is not set.
	VariablesFile string
	PluginDir     string
	Plugins       []Plugin
	// Approver is the approval surface. Nil means approval-tty.
	Approver *Use
	// ApprovalTimeout (5m) is how long a call waits for approval, wherever that is asked.
	ApprovalTimeout time.Duration
	// Stores are where secrets are kept. The keychain is one without being here.
	Stores []Store
	// Rules and Policies restrict calls. Policies are plugins, and are asked in order.
	Rules    []Rule
	Policies []Use
	Audit    *Audit
	// History, if set, says whether the history of calls is kept. Otherwise the program that has the host decides.
	History *bool
	// Clients may use the HTTP endpoint of mooring serve.
	Clients []Client
	// OIDC is the provider at which the people of a team sign in.
	OIDC *OIDC
	// Database is what the key "store" names.
	Database *Database
	// Warnings are what the file's reader found questionable.
	Warnings []Problem
	// Advice is about a file that is sound, and is for whoever checks it rather than for each use.
	Advice []Problem
}

// Server is one MCP server and the policy for it.
type Server struct {
	Name string
	// Alias is the prefix of its tools. Empty means Name.
	Alias string
	// NoPrefix leaves its tools and prompts their own names.
	NoPrefix bool
	Pos      Pos
	// Layer is the path of the layer that defines the entry, unless that is [Config.Path].
	Layer string
	// Err is why this entry cannot be used, in a format where a bad entry fails alone.
	Err error
	// Disabled servers are not started, reached, resolved or listed.
	Disabled bool
	// DisabledFor names the agents to which mooring serve does not offer the server.
	DisabledFor []string
	// Optional servers do not keep a run from starting.
	Optional bool

	Scope Scope
	// ScopeImplied means that Scope follows from where another program's file is. A client on
	// another machine then has the host's own project, and is otherwise refused [ScopeProject].
	ScopeImplied bool
	// MaxInstances bounds those that run at once. It defaults to 64 for a command, and 10,000 for a URL.
	MaxInstances int

	Command Value
	Args    []Value
	Env     map[string]Value
	// Cwd is the child's working folder. Empty means the project, or without one [Config.Dir].
	Cwd Value
	// EnvFile is a dotenv file, added to the child's environment under Env. It may start with ${project()}.
	EnvFile string
	// ScrubbedEnv gives the child all of the host's environment but its
	// credentials, in place of a minimal one.
	ScrubbedEnv bool
	// PassEnv adds variables of the host, by name or glob.
	PassEnv []string
	// UnsetEnv names variables that the child does not get, from any source.
	UnsetEnv []string
	// SearchPath has folders that go at the start of the child's PATH, if that lacks them.
	SearchPath []string
	Sandbox    *Sandbox

	URL     Value
	Headers map[string]Value
	TLS     TLS
	Auth    *Use

	// Transport is nil for stdio with a Command, and for streamable HTTP with a
	// fallback to SSE with a URL.
	Transport *Use
	// Protocol is an MCP revision. Empty means that the server is probed.
	Protocol string
	// ConnectTimeout (30s) applies to the start and handshake, and again to listing.
	ConnectTimeout time.Duration
	// CallTimeout (120s) does not count time spent waiting for a person.
	CallTimeout time.Duration
	// MaxCallTimeout, if set, lets progress restart CallTimeout, until a call has taken this long.
	MaxCallTimeout time.Duration
	// MaxMessageBytes defaults to 64 MiB.
	MaxMessageBytes int
	// Lazy servers start at their first call, once their tools are cached.
	Lazy bool
	// IdleTimeout, if set, stops a server that has had no call for so long. Where
	// Scope is not shared, it defaults to 15 minutes.
	IdleTimeout time.Duration

	Tools    Tools
	Approval Approval
	// Labels are seen by each caller that uses it, for rules to act on.
	Labels      []string
	Sampling    Sampling
	Elicitation Elicitation
	// Resources are matched by URI, and Prompts by the server's own names.
	Resources Filter
	Prompts   Filter
	// NoInstructions keeps the server's instructions from clients.
	NoInstructions bool
	// Roots lets the server ask for its caller's roots. Nil means only with [ScopeSession] or [ScopeProject].
	Roots *bool
	// RedactResults redacts successful results too.
	RedactResults bool
	// Expose says whether mooring serve offers the server. Nil leaves it to --expose.
	Expose *bool
}

// Tools chooses and renames a server's tools. Patterns match the server's own names.
type Tools struct {
	// Include keeps only what matches. Nil keeps every tool, and empty keeps none.
	Include []Pattern
	// AlsoInclude has the include lists of lower layers. A tool must be in each of them too.
	AlsoInclude [][]Pattern
	Exclude     []Pattern
	// Approve adds to the tools that need approval.
	Approve []Pattern
	// Rename maps a server's name for a tool to the {tool} of its imported name.
	Rename map[string]string
	// Resources and Prompts add the utility tools that list and fetch them.
	Resources, Prompts bool
	// KeepUndescribed keeps tools that have no description.
	KeepUndescribed bool
}

// Filter chooses among a server's resources, or among its prompts.
type Filter struct {
	// Enabled, if nil, leaves them on unless the entry restricts its tools and says nothing of these.
	Enabled *bool
	// Include keeps only what matches. Nil keeps all, and empty keeps none.
	Include []Pattern
	// AlsoInclude is as in [Tools].
	AlsoInclude [][]Pattern
	Exclude     []Pattern
}

// Approval says which calls need a person's consent.
type Approval int

// The approval policies.
const (
	ApproveNever Approval = iota
	// ApproveWrites covers every tool without readOnlyHint.
	ApproveWrites
	ApproveAlways
)

// Sampling limits a server's use of the embedder's model.
type Sampling struct {
	Enabled bool
	// Model overrides the server's hints.
	Model string
	// AllowedModels are those that a hint may choose. The first is the default.
	AllowedModels []string
	// MaxTokensCap defaults to 4096, and MaxRPM to 10 requests a minute.
	MaxTokensCap, MaxRPM int
	// MaxToolRounds defaults to 5. Below zero it allows no tools.
	MaxToolRounds int
	// Timeout defaults to 30s.
	Timeout time.Duration
}

// Elicitation limits a server's questions to a person.
type Elicitation struct {
	Disabled bool
	// Timeout defaults to five minutes.
	Timeout time.Duration
}

// TLS names the PEM files for a private CA and a client certificate.
type TLS struct {
	CAFile, CertFile, KeyFile Value
	Insecure                  bool
}

// Naming shapes the names of imported tools.
type Naming struct {
	// Template uses {tool}, and {alias} or {server}. It defaults to {alias}_{tool}.
	Template string
	// MaxLength defaults to 64. A longer name is cut, and ends in a hash.
	MaxLength   int
	FoldHyphens bool
}

// Audit asks for one JSON line per call.
type Audit struct {
	Path string
	// Arguments adds each call's arguments, redacted.
	Arguments bool
}
