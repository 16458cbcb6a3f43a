package lockfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Diff describes how next differs from l, a line for each pin.
func (l *Lock) Diff(next *Lock) []string {
	var lines []string
	for _, server := range keys(l.Servers, next.Servers) {
		before, after := l.Servers[server], next.Servers[server]
		for _, tool := range keys(before, after) {
			if how := change(before, after, tool); how == "changed" {
				changes := strings.Join(before[tool].Changes(after[tool]), ", ")
				lines = append(lines, fmt.Sprintf("changed: tool %q of server %q (%s)", tool, server, changes))
			} else if how != "" {
				lines = append(lines, fmt.Sprintf("%s: tool %q of server %q", how, tool, server))
			}
		}
	}
	for _, server := range keys(l.Content, next.Content) {
		lines = append(lines, l.Content[server].Diff(next.Content[server], server)...)
	}
	lines = append(lines, l.diffPackages(next)...)
	for _, plugin := range keys(l.Plugins, next.Plugins) {
		before, after := l.Plugins[plugin], next.Plugins[plugin]
		for _, platform := range keys(before, after) {
			if how := change(before, after, platform); how != "" {
				lines = append(lines, fmt.Sprintf("%s: plugin %q for %s", how, plugin, platform))
			}
		}
	}
	return lines
}

// Diff describes how a server's next content differs from c.
func (c Content) Diff(next Content, server string) (lines []string) {
	if c.Instructions != next.Instructions {
		how := "changed"
		if c.Instructions == "" {
			how = "new"
		} else if next.Instructions == "" {
			how = "gone"
		}
		lines = append(lines, fmt.Sprintf("%s: the instructions of server %q", how, server))
	}
	compare := func(kind string, before, after map[string]string) {
		for _, name := range keys(before, after) {
			if how := change(before, after, name); how != "" {
				lines = append(lines, fmt.Sprintf("%s: %s %q of server %q", how, kind, name, server))
			}
		}
	}
	compare("prompt", c.Prompts, next.Prompts)
	compare("skill", c.Skills, next.Skills)
	compare("page", c.Pages, next.Pages)
	return lines
}

func change[V comparable](before, after map[string]V, key string) string {
	was, had := before[key]
	is, has := after[key]
	switch {
	case !had:
		return "new"
	case !has:
		return "gone"
	case was != is:
		return "changed"
	}
	return ""
}

func keys[V any](a, b map[string]V) []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(all)
	return slices.Compact(all)
}
