package config

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config/internal/ascii"
	"github.com/mooring/mooring/internal/secret/redact"
)

// Plugin says where a plugin is, and what it may see.
type Plugin struct {
	Name string
	Pos  Pos
	Path string
	// SHA256 is that of the program. With a Source, it may be that of the archive.
	SHA256  string
	Env     map[string]Value
	PassEnv []string
	// Source is the URL from which mooring plugin sync gets Version. It may hold {version},
	// {os} and {arch}. Such a plugin runs only as that command has recorded it in the lock.
	Source  string
	Version string
	// PublicKey is the vendor's minisign key.
	PublicKey string
	// Sandbox confines the plugin, which keeps its socket and its own state folder.
	Sandbox *Sandbox
}

// SourceFor fills in Source for a system, as GOOS and GOARCH name it.
func (p Plugin) SourceFor(goos, goarch string) string {
	return strings.NewReplacer("{version}", p.Version, "{os}", goos, "{arch}", goarch).Replace(p.Source)
}

func (c *Config) pluginFaults() (fs faults) {
	declared := map[string]bool{}
	for _, p := range c.Plugins {
		if !isPluginName(p.Name) {
			fs.addAt(p.Pos, badPluginName, p.Name)
		}
		if declared[p.Name] {
			fs.addAt(p.Pos, "plugin %q is declared twice; merge the blocks", p.Name)
		}
		declared[p.Name] = true
		if anyUsesProject(valuesIn(&p)) {
			fs.addAt(p.Pos, "plugin %q: %v", p.Name, errNoProject)
		}
		for _, f := range p.keys().faults() {
			fs.addAt(p.Pos, "plugin %q: %s", p.Name, f.message)
		}
	}
	return fs
}

func (p *Plugin) envFaults() faults { return envFaults(p.Env) }

func (p *Plugin) passEnvFaults() faults { return passEnvFaults(p.PassEnv) }

func (p *Plugin) checksumFaults() faults {
	sum, err := hex.DecodeString(p.SHA256)
	return faultIf(p.SHA256 != "" && (err != nil || len(sum) != 32), "sha256 must be 64 hexadecimal digits")
}

func (p *Plugin) versionFaults() faults {
	isRelease := !strings.HasPrefix(p.Version, ".") && ascii.MadeOf(p.Version, ".-_+")
	return faultIf(!isRelease, `version must be one release, such as "1.2.0"`)
}

// publicKeyFaults does not quote the value, which may be the secret key.
func (p *Plugin) publicKeyFaults() faults {
	return faultIf(p.PublicKey != "" && !isMinisignKey(p.PublicKey),
		"public_key must be the last line of the vendor's minisign.pub: 56 characters that start with RW")
}

func isMinisignKey(text string) bool {
	const size = 2 + 8 + 32 // The algorithm, an id and the key.
	key, err := base64.StdEncoding.DecodeString(text)
	return err == nil && len(key) == size && bytes.HasPrefix(key, []byte("Ed"))
}

func (p *Plugin) sourceFaults() (fs faults) {
	if p.Source == "" {
		if p.Version != "" || p.PublicKey != "" {
			fs.add("version and public_key need a source, the URL of the vendor's release")
		}
		return fs
	}
	if p.Path != "" {
		fs.add("it has both path and source; a download goes into the plugin folder, which plugin_dir sets")
	}
	if p.Version == "" {
		fs.add("source needs a version")
	}
	if p.PublicKey == "" && p.SHA256 == "" {
		fs.add("source needs the vendor's public_key, or a sha256")
	}
	address := p.SourceFor("os", "arch")
	switch u, err := url.Parse(address); {
	case strings.ContainsAny(address, "{}"):
		fs.add("source can use only {version}, {os} and {arch}")
	case err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "":
		fs.add("source must be a URL that starts with https:// or http://")
	case u.User != nil || slices.ContainsFunc(sortedKeys(u.Query()), redact.CredentialName):
		fs.add("source cannot hold credentials; fetch the release yourself, and give it to: mooring plugin install")
	}
	return fs
}
