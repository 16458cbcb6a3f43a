package audit

import (
	"strconv"
	"time"

	"github.com/segmentio/encoding/ascii"
	"github.com/segmentio/encoding/json"

	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/text/printable"
)

// appendTo adds the line and its line break to b. No character in it can act on a terminal.
//
// It writes what the tags of [Line] say, as a test checks. Each call is encoded twice, and an encoder that
// goes by reflection would be most of what the history costs.
func (l *Line) appendTo(b []byte) []byte {
	version := int64(callVersion)
	if l.Method != protocol.CallTool {
		version = requestVersion
	}
	e := encoder(strconv.AppendInt(append(b, `{"version":`...), version, 10))
	e = append(l.Time.AppendFormat(append(e, `,"time":"`...), time.RFC3339Nano), '"')
	e = e.text(`,"id":`, l.ID).
		text(`,"caller":`, l.Caller).
		textIfSet(`,"subject":`, l.Subject).
		textIfSet(`,"project":`, l.Project).
		textIfSet(`,"client":`, l.Client).
		text(`,"server":`, l.Server).
		text(`,"method":`, l.Method).
		textIfSet(`,"target":`, l.Target).
		text(`,"tool":`, l.Tool).
		text(`,"remote_tool":`, l.RemoteTool).
		text(`,"decision":`, l.Decision).
		textIfSet(`,"rule":`, l.Rule)
	e = strconv.AppendFloat(append(e, `,"duration_ms":`...), l.DurationMS, 'f', -1, 64)
	e = e.text(`,"outcome":`, string(l.Outcome)).
		textIfSet(`,"cause":`, l.Cause).
		textIfSet(`,"stopped_by":`, string(l.StoppedBy)).
		textIfSet(`,"approved_by":`, l.ApprovedBy).
		listIfSet(`,"logged":`, l.Logged)
	if l.ResultBytes != 0 {
		e = strconv.AppendInt(append(e, `,"result_bytes":`...), int64(l.ResultBytes), 10)
	}
	e = e.textIfSet(`,"person":`, l.Person).
		textIfSet(`,"address":`, l.Address).
		jsonIfSet(`,"claims":`, l.Claims)
	if l.AllClaims {
		e = append(e, `,"all_claims":true`...)
	}
	e = e.listIfSet(`,"seen":`, l.Seen).
		textIfSet(`,"conversation":`, l.Conversation).
		textIfSet(`,"counter":`, l.Counter).
		textIfSet(`,"wanted_server":`, l.WantedServer).
		textIfSet(`,"wanted_tool":`, l.WantedTool).
		textIfSet(`,"error":`, l.Error).
		jsonIfSet(`,"arguments":`, l.Arguments)
	return append(e, '}', '\n')
}

// An encoder is a line so far. Each method takes all that stands before its value.
type encoder []byte

func (e encoder) text(before, value string) encoder {
	e = append(e, before...)
	for i := range len(value) {
		if c := value[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return append(e, Printable(json.AppendEscape(nil, value, 0))...)
		}
	}
	return append(append(append(e, '"'), value...), '"')
}

func (e encoder) textIfSet(before, value string) encoder {
	if value == "" {
		return e
	}
	return e.text(before, value)
}

func (e encoder) listIfSet(before string, values []string) encoder {
	if len(values) == 0 {
		return e
	}
	e = append(e, before...).text("[", values[0])
	for _, value := range values[1:] {
		e = e.text(",", value)
	}
	return append(e, ']')
}

// jsonIfSet leaves out a value that is not valid.
func (e encoder) jsonIfSet(before string, value []byte) encoder {
	if len(value) == 0 {
		return e
	} else if value = rawjson.Compact(value); len(value) == 0 {
		return e
	}
	return append(append(e, before...), Printable(value)...)
}

// Printable returns JSON with each character escaped that could act on a terminal.
func Printable(encoded []byte) []byte {
	if ascii.ValidPrint(encoded) {
		return encoded
	}
	return []byte(printable.JSON(string(encoded)))
}
