package egress

import (
	"errors"
	"net"
	"strings"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/mooring/mooring/internal/hostrule"
)

// answerDNS serves until the socket is closed. No question leaves the sandbox.
func (g *Gate) answerDNS(socket *net.UDPConn) {
	packet, control := make([]byte, 1500), make([]byte, 128)
	for {
		n, controlLength, _, from, err := socket.ReadMsgUDPAddrPort(packet, control)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		var message dnsmessage.Message
		if err != nil || message.Unpack(packet[:n]) != nil || message.Response || len(message.Questions) != 1 {
			continue
		}
		reply := g.replyTo(message)
		if packed, err := reply.Pack(); err == nil {
			// With the question's own control data, the answer comes from the address that was asked.
			_, _, _ = socket.WriteMsgUDPAddrPort(packed, control[:controlLength], from)
		}
	}
}

// replyTo gives an allowed name one IPv4 address and no other record. The gate itself reaches hosts by IPv6 too.
func (g *Gate) replyTo(query dnsmessage.Message) dnsmessage.Message {
	reply := dnsmessage.Message{Questions: query.Questions, Header: dnsmessage.Header{
		ID: query.ID, Response: true, RecursionDesired: query.RecursionDesired, RecursionAvailable: true,
	}}
	question := query.Questions[0]
	name := strings.ToLower(strings.TrimSuffix(question.Name.String(), "."))
	isAllowed := g.opts.Hosts.AllowsName(name)
	asksForAddress := question.Type == dnsmessage.TypeA || question.Type == dnsmessage.TypeAAAA
	switch {
	case name == "localhost" && question.Type == dnsmessage.TypeA:
		reply.Answers = addressRecord(question, localhost4.As4())
	case isAllowed && question.Type == dnsmessage.TypeA:
		reply.Answers = addressRecord(question, g.names.addressOf(name))
	case !isAllowed && name != "localhost":
		reply.RCode = dnsmessage.RCodeNameError
		if asksForAddress && hostrule.IsName(name) {
			g.refuse(name)
		}
	}
	return reply
}

func addressRecord(question dnsmessage.Question, address [4]byte) []dnsmessage.Resource {
	header := dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 60}
	return []dnsmessage.Resource{{Header: header, Body: &dnsmessage.AResource{A: address}}}
}
