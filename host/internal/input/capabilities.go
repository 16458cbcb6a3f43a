package input

import (
	"fmt"
	"slices"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// Capabilities returns the most that is offered to a server. Callers who share an instance
// all get that, because servers list other tools for other capabilities.
func Capabilities(entry config.Server) []byte {
	var offered rawjson.Object
	if !entry.Elicitation.Disabled {
		offered = offered.With("elicitation", []byte(`{"form":{},"url":{}}`))
	}
	if entry.Sampling.Enabled && entry.Sampling.MaxToolRounds > 0 {
		offered = offered.With("sampling", []byte(`{"tools":{}}`))
	} else if entry.Sampling.Enabled {
		offered = offered.With("sampling", []byte(`{}`))
	}
	if OffersRoots(&entry) {
		offered = offered.With("roots", []byte(`{"listChanged":true}`))
	}
	return offered.Bytes()
}

// WithApps adds the extension for apps, without which many servers list no page.
func WithApps(capabilities []byte) []byte {
	offered, _ := rawjson.ParseObject(capabilities)
	apps := fmt.Appendf(nil, `{%q:{"mimeTypes":[%q]}}`, protocol.Apps, protocol.AppPageType)
	return offered.With("extensions", apps).Bytes()
}

// WithoutRoots takes that capability out again.
func WithoutRoots(capabilities []byte) []byte {
	offered, _ := rawjson.ParseObject(capabilities)
	return offered.Without("roots").Bytes()
}

// OfClient returns what is offered to a server that has one client, which has declared some capabilities.
func OfClient(allowed, declared []byte) []byte {
	offered, _ := rawjson.ParseObject(Narrowed(allowed, declared, false))
	if theirs, _ := rawjson.ParseObject(declared); !protocol.HasExtension(theirs, protocol.Apps) {
		offered = offered.Without("extensions")
	}
	return offered.Bytes()
}

// Narrowed leaves out of what is offered the requests that a client, which has declared
// these capabilities, could not answer. With fixedRoots, it is not asked for those.
func Narrowed(offered, declared []byte, fixedRoots bool) []byte {
	ours, _ := rawjson.ParseObject(offered)
	theirs, _ := rawjson.ParseObject(declared)
	var shared rawjson.Object
	for _, m := range ours {
		features := theirs.Object(m.Key)
		if m.Key == "elicitation" && features != nil && features.Get("url") == nil {
			features = features.With("form", []byte("{}")) // That is what an empty one means.
		}
		switch {
		case m.Key == "extensions", m.Key == "roots" && fixedRoots:
		case features == nil:
			continue
		case m.Key != "roots":
			own, _ := rawjson.ParseObject(m.Value)
			undeclared := func(feature rawjson.Member) bool { return features.Get(feature.Key) == nil }
			m.Value = slices.DeleteFunc(own, undeclared).Bytes()
		}
		shared = append(shared, m)
	}
	return shared.Bytes()
}

// OffersRoots reports whether a server may ask for roots.
func OffersRoots(s *config.Server) bool {
	if s.Roots != nil {
		return *s.Roots
	}
	return s.Scope.HasProject()
}
