package content

import (
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/text/hidden"
)

// IdentityOf returns what a server that has been listed says of itself, fit to be shown, or nil.
func IdentityOf(redactor *redact.Redactor, s *fleet.Status) []byte {
	identity, _ := hidden.RemoveFromProse(s.Listing.Identity)
	return Shown(redactor.For(s.Key().Subject), identity)
}

// Declared returns the identity of a server that has been listed, and those of its capabilities that a view may use.
func Declared(redactor *redact.Redactor, v *fleet.View, s *fleet.Status) (identity, capabilities []byte) {
	declared, _ := rawjson.ParseObject(redactor.For(s.Key().Subject).JSON(s.Listing.Capabilities))
	if len(s.Catalog.Tools) > 0 && declared.Get("tools") == nil { // Some servers have tools that they do not declare.
		declared = declared.With("tools", []byte("{}"))
	}
	if !v.Offers(s, protocol.ListPrompts) {
		declared = declared.Without("prompts")
	}
	if !v.Offers(s, protocol.ListResources) {
		declared = declared.Without("resources")
		if extensions := declared.Object("extensions"); extensions != nil {
			declared = declared.With("extensions", extensions.Without(protocol.Apps).Without(protocol.Skills).Bytes())
		}
	}
	return IdentityOf(redactor, s), declared.Bytes()
}
