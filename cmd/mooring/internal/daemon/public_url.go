package daemon

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/account"
	"github.com/mooring/mooring/cmd/mooring/internal/sso"
)

// normalPublicURL spells the origin as a browser would, and leaves out a final slash or /mcp.
func normalPublicURL(address string) (string, error) {
	if err := sso.CheckURL(address); err != nil {
		return "", err
	}
	u, _ := url.Parse(address)
	path := strings.TrimSuffix(strings.TrimSuffix(u.EscapedPath(), "/"), mcpPath)
	segments := strings.Split(path, "/")[1:]
	switch {
	case strings.Contains(address, "?") || strings.Contains(u.Host, "*") || slices.ContainsFunc(segments, isOddSegment):
		return "", errors.New("it takes a scheme, a host and a path of letters, digits and - . _ ~, " +
			"such as https://example.com/tools")
	case path == mcpPath || strings.HasPrefix(path+"/", account.Path+"/") || strings.HasPrefix(path, "/.well-known"):
		return "", errors.New("its path is one of Mooring's own; choose another, such as /tools")
	}
	origin, err := normalOrigin(u.Scheme + "://" + u.Host)
	return origin + path, err
}

// isOddSegment reports whether proxies, browsers and cookies may not all read a part of a path alike.
func isOddSegment(segment string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyz0123456789-._~"
	return strings.Trim(segment, ".") == "" || strings.Trim(strings.ToLower(segment), plain) != ""
}

// publicPath returns the path of --public-url, which may be empty.
func (f Flags) publicPath() string {
	u, _ := url.Parse(f.PublicURL) // It has been checked.
	return u.Path
}

// alsoBelow serves each route with and without a path in front, so that a proxy may pass that path on or strip it.
func alsoBelow(path string, routes http.Handler) http.Handler {
	if path == "" {
		return routes
	}
	mux := http.NewServeMux()
	mux.Handle("/", routes)
	mux.Handle(path+"/", http.StripPrefix(path, routes))
	return mux
}
