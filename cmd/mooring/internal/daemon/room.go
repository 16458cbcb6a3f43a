package daemon

import (
	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/gateway"
)

// roomOf returns the limits of the agent that --agent names. An agent that is not in the table has none.
func roomOf(name string) gateway.Room {
	if name == "" {
		return gateway.Room{}
	}
	agent, _ := agents.Named(name)
	return gateway.Room(agent.Room)
}
