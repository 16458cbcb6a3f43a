package formats

import (
	"fmt"
	"math"
	"strings"

	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/config/internal/ref"
	"github.com/mooring/mooring/host/config/internal/tree"
)

// An oauth is an auth "oauth" block during its translation.
type oauth struct {
	at       decode.Pos
	settings map[string]*tree.Node
	// redirects is that of the format.
	redirects map[string]string
}

// readOAuthSection reads any client's OAuth section. A key that it does not know fails the entry.
func (r *reader) readOAuthSection(b *decode.Section) *oauth {
	auth := &oauth{at: b.At, settings: map[string]*tree.Node{}, redirects: r.format.redirects}
	for _, spellings := range [][]string{
		{"client_id", "clientId", "CLIENT_ID"},
		{"client_secret", "clientSecret", "CLIENT_SECRET"},
		{"client_name", "clientName"},
		{"client_metadata_url", "clientMetadataUrl"},
		{"redirect_uri", "redirectUri", "callback_url"},
		{"issuer", "authorization_server_issuer"},
		{"authorization_endpoint", "authorizationUrl"},
		{"token_endpoint", "tokenUrl"},
		{"token_endpoint_auth_method", "tokenEndpointAuthMethod"},
	} {
		auth.setValue(spellings[0], b.Get(spellings...))
	}
	auth.setPort(b.Get("redirect_port", "redirectPort", "callback_port", "callbackPort"))
	auth.setScopes(b.Get("scopes", "scope"))
	if flow := b.Get("flow"); flow.OneOf("browser", "device") == "device" {
		auth.set("grant", flow.At, textNode("device_code"))
	}

	warnOfNoEffect(b, "timeout", "user_agent", "cimd", "redirect_host")
	for _, f := range b.Unknown() {
		b.Report.Fail(f.At, "%s", b.DescribeUnknown(f, " is authentication that Mooring cannot honour"))
	}
	return auth
}

func (o *oauth) keys() (keys block) {
	for _, key := range sortedKeys(o.settings) {
		keys.set(key, o.settings[key])
	}
	return keys
}

// set keeps the position of the original key, at which a mistake in the setting is reported later.
func (o *oauth) set(key string, at decode.Pos, value *tree.Node) {
	value.At = at.InFile()
	for _, item := range value.Items {
		item.At = value.At
	}
	o.settings[key] = value
}

func (o *oauth) has(key string) bool { return o.settings[key] != nil }

// setPort sets the whole redirect URI, if the format's owner has its own URI for that key.
func (o *oauth) setPort(f decode.Field) {
	port := f.Integer(0, math.MaxUint16)
	redirect := o.redirects[f.Key]
	switch {
	case port == 0:
	case redirect != "" && !o.has("redirect_uri"):
		o.set("redirect_uri", f.At, textNode(fmt.Sprintf(redirect, port)))
	default:
		o.set("redirect_port", f.At, numberNode(port))
	}
}

func (o *oauth) setValue(key string, f decode.Field) {
	if v := f.Value(); !v.IsZero() {
		o.set(key, f.At, valueNode(v))
	}
}

// setScopes takes a list, or one string with spaces between the scopes.
func (o *oauth) setScopes(f decode.Field) {
	var scopes []ref.Value
	for _, v := range decode.ListOf(f.OrList(), decode.Field.Value) {
		text, literal := v.Literal()
		if !literal {
			scopes = append(scopes, v)
		}
		for scope := range strings.FieldsSeq(text) {
			scopes = append(scopes, ref.Plain(scope))
		}
	}
	if scopes != nil {
		o.set("scopes", f.At, listNode(scopes, valueNode))
	}
}
