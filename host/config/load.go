package config

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/config/internal/formats"
	"github.com/mooring/mooring/host/config/internal/paths"
	"github.com/mooring/mooring/host/config/internal/tree"
)

// MaxFileBytes is the size of the largest file that [Parse] takes.
const MaxFileBytes = 8 << 20

// Load reads a config file: Mooring's own HCL with the files that it includes, or the file of another MCP client.
// It reads no variable. In Claude Code's ~/.claude.json, the working folder
// chooses the project.
//
// Faults in the file come back together as [Problems]. If the file at least
// parsed, the Config comes back beside them, with Err set on each bad entry. In
// any file but HCL and Fisk AI's, a bad entry is no error, and only has Err set.
// For a missing file, the error wraps [io/fs.ErrNotExist].
func Load(path string) (*Config, error) {
	data, err := readAtMost(path, MaxFileBytes)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is [Load] for a file that has been read. Its path gives the format and
// the base of relative paths.
func Parse(path string, data []byte) (*Config, error) {
	if len(data) > MaxFileBytes {
		return nil, fileProblem(path, "the file is larger than the limit of %d MiB", MaxFileBytes>>20)
	}
	text, err := decodeText(path, data)
	if err != nil {
		return nil, err
	}
	if separators(text) > maxValues {
		return nil, fileProblem(path, "the file has more values than the limit of %d", maxValues)
	}
	extension, full := syntaxOf(path, text), paths.Abs("", path)
	if extension == ".hcl" {
		layer, m := Layer{Kind: NamedLayer, Path: full}, newMerger(full)
		if err := newLayerReader(filepath.Dir(full), nil).readFile(&layer, path, data, nil); err != nil {
			return nil, err
		}
		m.add(layer, projectTrust{})
		return m.finish()
	}
	root, faults := parsers()[extension](text)
	if len(faults) > 0 {
		return nil, syntaxProblems(path, text, faults)
	}

	c, report := &Config{Path: full, Dir: filepath.Dir(full)}, &decode.Report{File: path}
	return c, c.readTranslated(report, formats.Translate(full, extension, report.Root(root)))
}

// maxValues bounds a parser's memory, which is some 500 bytes for each value however short.
const maxValues = 1_000_000

// separators is an estimate of a file's values that needs no parsing.
func separators(text []byte) (n int) {
	for _, separator := range []string{",", ":", "[", "{", "- "} {
		n += bytes.Count(text, []byte(separator))
	}
	return n
}

func syntaxProblems(path string, text []byte, faults []tree.Fault) (problems Problems) {
	lines := bytes.Split(text, []byte("\n"))
	for _, f := range faults {
		if f.Line > 0 && f.Line <= len(lines) {
			f.Message += pasteHint(lines[:f.Line])
		}
		problems = append(problems, problem(Pos{path, f.Line, f.Column}, "", "%s", f.Message))
	}
	return problems
}

func parsers() map[string]func([]byte) (*tree.Node, []tree.Fault) {
	return map[string]func([]byte) (*tree.Node, []tree.Fault){
		".toml": tree.TOML, ".yaml": tree.YAML, ".json": tree.JSON,
	}
}

// syntaxOf returns the key of a file's parser.
func syntaxOf(path string, text []byte) string {
	extension := strings.ToLower(filepath.Ext(path))
	switch extension {
	case ".hcl", ".toml", ".yaml", ".json":
		return extension
	case ".yml":
		return ".yaml"
	case ".jsonc":
		return ".json"
	}
	return guessExtension(text)
}

// guessExtension is for a pipe, or a name such as config.yaml.bak.
func guessExtension(text []byte) string {
	for line := range bytes.Lines(text) {
		starts := func(s string) bool { return bytes.HasPrefix(line, []byte(s)) }
		switch {
		case starts("server "):
			return ".hcl"
		case starts("{"):
			return ".json"
		case starts("[mcp_servers"):
			return ".toml"
		case starts("mcp_servers:"), starts("mcp_clients:"), starts("mcpServers:"), starts("extensions:"):
			return ".yaml"
		}
	}
	return ".hcl"
}
