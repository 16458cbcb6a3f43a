package wire

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/mooring/mooring/sdk"
	pluginv1 "github.com/mooring/mooring/sdk/proto/mooring/plugin/v1"
)

func serverToProto(s sdk.Server, settings json.RawMessage) *pluginv1.Server {
	return &pluginv1.Server{
		Name:    s.Name,
		Command: commandToProto(s.Command),
		Url:     s.URL,
		Headers: headersToProto(s.Headers),
		Tls: &pluginv1.Tls{
			CaFile:   s.TLS.CAFile,
			CertFile: s.TLS.CertFile,
			KeyFile:  s.TLS.KeyFile,
			Insecure: s.TLS.Insecure,
		},
		Proxy:    &pluginv1.Proxy{Http: s.Proxy.HTTP, Https: s.Proxy.HTTPS, Except: s.Proxy.Except},
		StateDir: s.StateDir,
		Settings: string(settings),

		Subject:      s.Subject,
		SubjectToken: validUTF8(s.SubjectToken),
		ClientName:   validUTF8(s.ClientName),
	}
}

func serverFromProto(s *pluginv1.Server) sdk.Server {
	tls, proxy := s.GetTls(), s.GetProxy()
	return sdk.Server{
		Name:    s.GetName(),
		Command: commandFromProto(s.GetCommand()),
		URL:     s.GetUrl(),
		Headers: headersFromProto(s.GetHeaders()),
		TLS: sdk.TLS{
			CAFile:   tls.GetCaFile(),
			CertFile: tls.GetCertFile(),
			KeyFile:  tls.GetKeyFile(),
			Insecure: tls.GetInsecure(),
		},
		Proxy:    sdk.Proxy{HTTP: proxy.GetHttp(), HTTPS: proxy.GetHttps(), Except: proxy.GetExcept()},
		StateDir: s.GetStateDir(),

		Subject:      s.GetSubject(),
		SubjectToken: s.GetSubjectToken(),
		ClientName:   s.GetClientName(),
	}
}

func commandToProto(c *sdk.Command) *pluginv1.Command {
	if c == nil {
		return nil
	}
	out := &pluginv1.Command{Path: c.Path, Args: c.Args, Dir: c.Dir}
	for _, entry := range c.Env {
		out.Env = append(out.Env, []byte(entry))
	}
	if s := c.Sandbox; s != nil {
		out.Sandbox = &pluginv1.Sandbox{
			Read: s.Read, Write: s.Write, AnyTcp: s.AnyTCP, LimitsHosts: s.Hosts != nil, Hosts: s.Hosts,
			Home: s.Home, Hidden: s.Hidden, Guarded: s.Guarded, ReadOnly: s.ReadOnly, Isolated: s.Isolated,
		}
		for _, port := range s.TCP {
			out.Sandbox.Tcp = append(out.Sandbox.Tcp, uint32(port))
		}
	}
	return out
}

func commandFromProto(c *pluginv1.Command) *sdk.Command {
	if c == nil {
		return nil
	}
	// Env is never nil, which os/exec would take to mean the plugin's own.
	out := &sdk.Command{Path: c.GetPath(), Args: c.GetArgs(), Dir: c.GetDir(), Env: []string{}}
	for _, entry := range c.GetEnv() {
		out.Env = append(out.Env, string(entry))
	}
	if s := c.GetSandbox(); s != nil {
		out.Sandbox = &sdk.Sandbox{
			Read: s.GetRead(), Write: s.GetWrite(), AnyTCP: s.GetAnyTcp(), Home: s.GetHome(),
			Hidden: s.GetHidden(), Guarded: s.GetGuarded(), ReadOnly: s.GetReadOnly(), Isolated: s.GetIsolated(),
		}
		if s.GetLimitsHosts() {
			out.Sandbox.Hosts = append([]string{}, s.GetHosts()...)
		}
		for _, port := range s.GetTcp() {
			out.Sandbox.TCP = append(out.Sandbox.TCP, uint16(port))
		}
	}
	return out
}

func headersToProto(h http.Header) []*pluginv1.Header {
	var out []*pluginv1.Header
	for name, values := range h {
		for _, value := range values {
			out = append(out, &pluginv1.Header{Name: name, Value: validUTF8(value)})
		}
	}
	return out
}

func headersFromProto(list []*pluginv1.Header) http.Header {
	if len(list) == 0 {
		return nil
	}
	h := make(http.Header, len(list))
	for _, header := range list {
		h.Add(header.GetName(), header.GetValue())
	}
	return h
}

func requestToProto(r sdk.Request) *pluginv1.HttpRequest {
	return &pluginv1.HttpRequest{
		Method:     r.Method,
		Url:        r.URL,
		Headers:    headersToProto(r.Headers),
		BodySha256: r.BodySHA256,
	}
}

func requestFromProto(r *pluginv1.HttpRequest) sdk.Request {
	return sdk.Request{
		Method:     r.GetMethod(),
		URL:        r.GetUrl(),
		Headers:    headersFromProto(r.GetHeaders()),
		BodySHA256: r.GetBodySha256(),
	}
}

func credentialsToProto(c sdk.Credentials) *pluginv1.Credentials {
	return &pluginv1.Credentials{
		Headers:          headersToProto(c.Headers),
		Id:               c.ID,
		ReuseUntilUnixMs: timeToProto(c.ReuseUntil),
		Observe:          c.Observe,
	}
}

func credentialsFromProto(c *pluginv1.Credentials) sdk.Credentials {
	return sdk.Credentials{
		Headers:    headersFromProto(c.GetHeaders()),
		ID:         c.GetId(),
		ReuseUntil: timeFromProto(c.GetReuseUntilUnixMs()),
		Observe:    c.GetObserve(),
	}
}

func responseToProto(r sdk.Response) *pluginv1.HttpResponse {
	return &pluginv1.HttpResponse{
		Status:       int32(r.Status),
		Headers:      headersToProto(r.Headers),
		CredentialId: r.CredentialID,
	}
}

func responseFromProto(r *pluginv1.HttpResponse) sdk.Response {
	return sdk.Response{
		Status:       int(r.GetStatus()),
		Headers:      headersFromProto(r.GetHeaders()),
		CredentialID: r.GetCredentialId(),
	}
}

func challengeToProto(c *sdk.Challenge) *pluginv1.Challenge {
	if c == nil {
		return nil
	}
	return &pluginv1.Challenge{
		Status:       int32(c.Status),
		Headers:      headersToProto(c.Headers),
		CredentialId: c.CredentialID,
		Attempt:      int32(c.Attempt),
		Body:         c.Body, Request: requestToProto(c.Request),
	}
}

func challengeFromProto(c *pluginv1.Challenge) *sdk.Challenge {
	if c == nil {
		return nil
	}
	return &sdk.Challenge{
		Status:       int(c.GetStatus()),
		Headers:      headersFromProto(c.GetHeaders()),
		CredentialID: c.GetCredentialId(),
		Attempt:      int(c.GetAttempt()),
		Body:         c.GetBody(), Request: requestFromProto(c.GetRequest()),
	}
}

func timeToProto(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func timeFromProto(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms)
}

// validUTF8 makes foreign text fit for a proto string, where a stray byte would
// end the whole stream.
func validUTF8(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func rawJSON(s string) json.RawMessage {
	if s == "" {
		return nil
	}
	return json.RawMessage(s)
}
