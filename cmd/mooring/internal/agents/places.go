package agents

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// places are the folders in which agents keep their files on this machine.
type places struct {
	// settings is the system's folder for the settings of programs. Some agents use xdg on every system.
	home, settings, xdg string
}

func findPlaces() (p places, err error) {
	if p.home, err = os.UserHomeDir(); err != nil {
		return p, err
	}
	p.xdg = cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(p.home, ".config"))
	p.settings, err = os.UserConfigDir()
	return p, err
}

// onSystem chooses among the paths for Linux, macOS and Windows.
func onSystem(linux, mac, windows string) string {
	return cmp.Or(map[string]string{"darwin": mac, "windows": windows}[runtime.GOOS], linux)
}

func (p places) claudeFolder() string {
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(p.home, ".claude"))
}

// claudeFile prefers the file of Claude Code's first releases, as Claude Code does.
func (p places) claudeFile() string {
	older := filepath.Join(p.claudeFolder(), ".config.json")
	if info, err := os.Stat(older); err == nil && info.Size() > 0 {
		return older
	}
	return filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), p.home), ".claude.json")
}

// claudeDesktopFile prefers the folder of the MSIX package. Windows shows the app that folder laid over the usual one.
func (p places) claudeDesktopFile() string {
	const name = "claude_desktop_config.json"
	usual := filepath.Join(p.settings, "Claude", name)
	local := os.Getenv("LOCALAPPDATA")
	if local == "" {
		return usual
	}
	for _, folder := range matching(filepath.Join(local, "Packages"), "Claude_*") {
		packaged := filepath.Join(folder, "LocalCache", "Roaming", "Claude", name)
		if exists(packaged) || !exists(usual) {
			return packaged
		}
	}
	return usual
}

func (p places) codexFolder() string {
	return cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(p.home, ".codex"))
}

func (p places) geminiFolder() string {
	return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), p.home), ".gemini")
}

func (p places) hermesFolder() string {
	usual := filepath.Join(p.home, ".hermes")
	if local := filepath.Join(os.Getenv("LOCALAPPDATA"), "hermes"); filepath.IsAbs(local) && exists(local) {
		usual = local
	}
	return cmp.Or(os.Getenv("HERMES_HOME"), usual)
}

// windsurfFiles has the file of Devin Desktop, as Windsurf is now called, and Windsurf's own. The older comes first
// only on a machine that has the older program alone.
func (p places) windsurfFiles() []string {
	devin := filepath.Join(onSystem(p.xdg, p.xdg, p.settings), "devin")
	windsurf := filepath.Join(p.home, ".codeium", "windsurf")
	files := []string{filepath.Join(devin, "mcp_config.json"), filepath.Join(windsurf, "mcp_config.json")}
	if exists(windsurf) && !exists(devin) {
		slices.Reverse(files)
	}
	return files
}

// vscodeFiles has the file of the default profile, and then those of the other profiles.
func vscodeFiles(user string) []string {
	return append([]string{filepath.Join(user, "mcp.json")}, matching(user, "profiles/*/mcp.json")...)
}

// matching takes no character of the folder's own path for a part of a glob.
func matching(folder string, globs ...string) (paths []string) {
	for _, glob := range globs {
		names, _ := fs.Glob(os.DirFS(folder), glob) // Each glob is a constant.
		for _, name := range names {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}
