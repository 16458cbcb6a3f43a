package content

import (
	"fmt"
	"strings"

	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/secret/redact"
)

// maxInstructionBytes is for all of a run's servers together.
const maxInstructionBytes = 256 << 10

// Instructions joins those of some servers, each under its alias. It leaves out those that do not fit.
func Instructions(redactor *redact.Redactor, servers []*fleet.Status) string {
	var sections []string
	size := 0
	for _, s := range servers {
		if s.Catalog.Instructions == "" {
			continue
		}
		if text := section(redactor, s); size+len(text) <= maxInstructionBytes {
			sections, size = append(sections, text), size+len(text)
		}
	}
	return strings.Join(sections, betweenSections)
}

const betweenSections = "\n\n"

func section(redactor *redact.Redactor, s *fleet.Status) string {
	heading := "# " + s.Config.Alias + "\n\n"
	if prefix := s.Catalog.Prefix(); prefix != "" {
		heading += fmt.Sprintf("The names of this server's tools and prompts begin with %s here.\n\n", prefix)
	}
	return heading + InstructionsOf(redactor, s)
}

// InstructionsOf returns those of one server, redacted.
func InstructionsOf(redactor *redact.Redactor, s *fleet.Status) string {
	return rawjson.String(redactor.For(s.Key().Subject).JSON(rawjson.Quote(s.Catalog.Instructions)))
}
