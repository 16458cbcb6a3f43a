package setup

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/printable"
)

func newConfig(env *command.Env) *cobra.Command {
	return &cobra.Command{
		Use:   "config",
		Short: "Print the config that is in force here, with the file and line of each value",
		Args:  cobra.NoArgs,
		RunE:  env.Runs(runConfig),
	}
}

func runConfig(_ context.Context, env *command.Env, _ []string) error {
	cfg, err := env.ReadAndReport()
	if err != nil {
		return err
	}
	names := shortNames(cfg)
	text, lines := cfg.Describe(func(path string) string { return cmp.Or(names[path], path) })
	if env.JSON {
		return show.JSON(env.Stdout, describedOf(cfg, lines))
	}
	for _, layer := range cfg.Layers() {
		fmt.Fprintf(env.Stdout, "# %s is %s\n", names[layer.Path], show.Path(layer.Path))
	}
	_, err = fmt.Fprint(env.Stdout, "\n", printable.Text(text))
	return err
}

// shortNames calls a layer's file by its kind, and a file that it includes by its path from there.
func shortNames(cfg *config.Config) map[string]string {
	names, taken := map[string]string{}, map[string]bool{}
	for _, layer := range cfg.Layers() {
		name := string(layer.Kind)
		if taken[name] {
			name += "2"
		}
		taken[name] = true
		for _, path := range layer.Files {
			relative, _ := filepath.Rel(filepath.Dir(layer.Path), path)
			names[path] = name + " " + printable.Line(cmp.Or(relative, path), 200)
		}
		names[layer.Path] = name
	}
	return names
}

type describedConfig struct {
	Layers  []describedLayer `json:"layers"`
	Values  []describedValue `json:"values"`
	Waiting []string         `json:"waiting"`
	Refused []string         `json:"refused"`
}

type describedLayer struct {
	Kind  config.LayerKind `json:"kind"`
	Files []string         `json:"files"`
}

type describedValue struct {
	Key   string   `json:"key"`
	Value string   `json:"value"`
	From  []string `json:"from"`
}

func describedOf(cfg *config.Config, lines []config.Line) describedConfig {
	d := describedConfig{Values: []describedValue{}, Waiting: []string{}, Refused: []string{}}
	for _, layer := range cfg.Layers() {
		d.Layers = append(d.Layers, describedLayer{layer.Kind, layer.Files})
	}
	for _, line := range lines {
		value := describedValue{line.Key, line.Value, []string{}}
		for _, at := range line.From {
			value.From = append(value.From, at.String())
		}
		d.Values = append(d.Values, value)
	}
	for _, part := range cfg.Waiting() {
		d.Waiting = append(d.Waiting, part.Name)
	}
	for _, refusal := range cfg.Layering.Refused {
		d.Refused = append(d.Refused, refusal.Error())
	}
	return d
}
