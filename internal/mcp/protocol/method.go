package protocol

import (
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// The requests that a client makes.
const (
	Initialize    = "initialize"
	Discover      = "server/discover"
	Ping          = "ping"
	Listen        = "subscriptions/listen"
	ListTools     = "tools/list"
	CallTool      = "tools/call"
	ListResources = "resources/list"
	ListTemplates = "resources/templates/list"
	ReadResource  = "resources/read"
	ReadDirectory = "resources/directory/read"
	Subscribe     = "resources/subscribe"
	Unsubscribe   = "resources/unsubscribe"
	ListPrompts   = "prompts/list"
	GetPrompt     = "prompts/get"
	Complete      = "completion/complete"
	SetLogLevel   = "logging/setLevel"
	ListSkills    = "skills/list"
	GetSkill      = "skills/get"
	ListTasks     = "tasks/list"
	GetTask       = "tasks/get"
	TaskResult    = "tasks/result"
	UpdateTask    = "tasks/update"
	CancelTask    = "tasks/cancel"
)

// The requests that a server makes.
const (
	Elicit    = "elicitation/create"
	Sample    = "sampling/createMessage"
	ListRoots = "roots/list"
)

// The notifications.
const (
	Initialized      = "notifications/initialized"
	Acknowledged     = "notifications/subscriptions/acknowledged"
	ToolsChanged     = "notifications/tools/list_changed"
	ResourcesChanged = "notifications/resources/list_changed"
	PromptsChanged   = "notifications/prompts/list_changed"
	RootsChanged     = "notifications/roots/list_changed"
	ResourceUpdated  = "notifications/resources/updated"
	TaskStatus       = "notifications/tasks/status"
	Progress         = "notifications/progress"
	Cancelled        = "notifications/cancelled"
	Log              = "notifications/message"
	// Drain is Mooring's own. It has a stream refuse new requests, and end after the others.
	Drain = "mooring/drain"
)

// The extensions.
const (
	Apps   = "io.modelcontextprotocol/ui"
	Skills = "io.modelcontextprotocol/skills"
	Tasks  = "io.modelcontextprotocol/tasks"

	// OwnExtensions begins the name of each extension that is MCP's own, and not a vendor's.
	OwnExtensions = "io.modelcontextprotocol/"
)

// AppPageType is the MIME type of an app's page.
const AppPageType = "text/html;profile=mcp-app"

// A Method is what the way of a request depends on.
type Method struct {
	// Capability is the one that a server declares if it has the method, and Extension what it declares besides.
	Capability, Extension string
	// Target is the parameter that names a tool, a prompt, a resource or a task, and that a header repeats.
	Target string
	// Items is the member of the result that holds one page of a list, and Key the member that names an item.
	Items, Key string
	// Changed is the notification that outdates its list.
	Changed string
	// Repeatable means that no harm is done if the server gets it twice.
	Repeatable bool
	// Interactive means that a modern server may answer it by requiring input.
	Interactive bool
}

var methods = map[string]Method{
	Discover:  {Repeatable: true},
	Ping:      {Repeatable: true},
	ListTools: {Capability: "tools", Items: "tools", Key: "name", Changed: ToolsChanged, Repeatable: true},
	CallTool:  {Capability: "tools", Target: "name", Interactive: true},
	ListResources: {
		Capability: "resources", Items: "resources", Key: "uri", Changed: ResourcesChanged, Repeatable: true,
	},
	ListTemplates: {
		Capability: "resources", Items: "resourceTemplates", Key: "uriTemplate",
		Changed: ResourcesChanged, Repeatable: true,
	},
	ReadResource: {Capability: "resources", Target: "uri", Repeatable: true, Interactive: true},
	Subscribe:    {Capability: "resources", Repeatable: true},
	Unsubscribe:  {Capability: "resources", Repeatable: true},
	ListSkills: {
		Capability: "resources", Extension: Skills, Items: "skills", Key: "uri",
		Changed: ResourcesChanged, Repeatable: true,
	},
	GetSkill:      {Capability: "resources", Extension: Skills, Repeatable: true},
	ReadDirectory: {Capability: "resources", Extension: Skills, Items: "resources", Key: "uri", Repeatable: true},
	ListPrompts:   {Capability: "prompts", Items: "prompts", Key: "name", Changed: PromptsChanged, Repeatable: true},
	GetPrompt:     {Capability: "prompts", Target: "name", Repeatable: true, Interactive: true},
	Complete:      {Capability: "completions", Repeatable: true},
	SetLogLevel:   {Capability: "logging", Repeatable: true},
	GetTask:       {Target: "taskId", Repeatable: true},
	TaskResult:    {Repeatable: true},
	UpdateTask:    {Target: "taskId", Repeatable: true},
	CancelTask:    {Target: "taskId", Repeatable: true},
}

// Lookup returns the zero Method, which is never repeated, for one that it does not know.
func Lookup(name string) Method { return methods[name] }

// DeclaredIn reports whether a server with these capabilities has the method.
func (m Method) DeclaredIn(capabilities rawjson.Object) bool {
	return capabilities.Get(m.Capability) != nil && (m.Extension == "" || HasExtension(capabilities, m.Extension))
}

// IsVendorNotification reports whether a notification's method lies outside the names that MCP uses.
func IsVendorNotification(method string) bool {
	family, _, _ := strings.Cut(strings.TrimPrefix(method, "notifications/"), "/")
	ofMCP := []string{
		"cancelled", "completion", "elicitation", "initialize", "initialized", "logging", "message", "ping", "progress",
		"prompts", "resources", "roots", "sampling", "server", "skills", "subscriptions", "tasks", "tools",
	}
	return !slices.Contains(ofMCP, family)
}

// HasLegacyTasks reports whether a server of the older era declares that it can run a tool's call as a task.
func HasLegacyTasks(capabilities rawjson.Object) bool {
	return capabilities.Object("tasks").Object("requests").Object("tools").Get("call") != nil
}

// HasExtension takes the capabilities of a client or a server.
func HasExtension(capabilities rawjson.Object, name string) bool {
	return capabilities.Object("extensions").Get(name) != nil
}
