package show

import (
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/host"
)

// ServerJSON is a server as info and status print it with --json.
type ServerJSON struct {
	Name         string             `json:"name"`
	Alias        string             `json:"alias"`
	State        host.State         `json:"state"`
	Required     bool               `json:"required"`
	Transport    string             `json:"transport"`
	Endpoint     string             `json:"endpoint"`
	Protocol     string             `json:"protocol"`
	ConnectMS    int64              `json:"connect_ms"`
	Advertised   int                `json:"advertised"`
	Kept         int                `json:"kept"`
	Error        string             `json:"error"`
	Tools        []toolNameJSON     `json:"tools"`
	Skipped      []host.SkippedTool `json:"skipped"`
	Warnings     []string           `json:"warnings"`
	Identity     mcp.Implementation `json:"identity"`
	Instructions string             `json:"instructions"`
	Resources    string             `json:"resources"`
	Prompts      string             `json:"prompts"`
	Login        *loginJSON         `json:"login,omitempty"`
	Scope        string             `json:"scope"`
	Project      string             `json:"project,omitempty"`
	Instances    []instanceJSON     `json:"instances,omitempty"`
}

type instanceJSON struct {
	Project string     `json:"project"`
	Subject string     `json:"subject"`
	Session string     `json:"session"`
	State   host.State `json:"state"`
	IdleMS  int64      `json:"idle_ms"`
	Error   string     `json:"error"`
}

type toolNameJSON struct {
	Name       string `json:"name"`
	RemoteName string `json:"remote_name"`
}

type loginJSON struct {
	LoggedIn bool      `json:"logged_in"`
	Detail   string    `json:"detail"`
	Expires  time.Time `json:"expires,omitzero"`
}

// ServersJSON returns the servers of a response, each with its login.
func ServersJSON(resp control.Response) []ServerJSON {
	servers := make([]ServerJSON, len(resp.Servers))
	for i, s := range resp.Servers {
		servers[i] = serverJSON(s)
		if login, ok := resp.Logins[s.Name]; ok {
			servers[i].Login = &loginJSON{login.LoggedIn, login.Detail, login.Expires}
		}
	}
	return servers
}

func serverJSON(s host.ServerReport) ServerJSON {
	out := ServerJSON{
		Name:         s.Name,
		Alias:        s.Alias,
		State:        s.State,
		Required:     s.Required,
		Transport:    s.Transport,
		Endpoint:     s.Endpoint,
		Protocol:     s.Protocol,
		ConnectMS:    s.ConnectTime.Milliseconds(),
		Advertised:   s.Advertised,
		Kept:         s.Kept,
		Error:        ErrorText(s.Err),
		Tools:        []toolNameJSON{},
		Skipped:      OrEmpty(s.Skipped),
		Warnings:     OrEmpty(s.Warnings),
		Identity:     s.Identity,
		Instructions: s.Instructions,
		Resources:    s.Resources,
		Prompts:      s.Prompts,
		Scope:        s.Scope.String(),
		Project:      s.Project,
	}
	for _, in := range s.Instances {
		instance := instanceJSON{in.Project, in.Subject, in.Session, in.State, in.Idle.Milliseconds(), ErrorText(in.Err)}
		out.Instances = append(out.Instances, instance)
	}
	for _, tool := range s.Tools {
		out.Tools = append(out.Tools, toolNameJSON{tool.Name, tool.RemoteName})
	}
	return out
}
