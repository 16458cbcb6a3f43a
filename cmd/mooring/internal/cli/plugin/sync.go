package plugin

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/text/printable"
)

type syncer struct{ force bool }

func newSync(env *command.Env) *cobra.Command {
	var c syncer
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Download, verify and install the plugins that have a source, and record them in the lock",
		Args:  cobra.NoArgs,
		RunE:  env.Runs(c.run),
	}
	cmd.Flags().BoolVar(&c.force, "force", false,
		"download each again, and accept one that verifies but differs from the lock")
	return cmd
}

type syncedPlugin struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Path    string `json:"path"`
	// SHA256 is empty if Error is not.
	SHA256  string `json:"sha256"`
	Changed bool   `json:"changed"`
	Error   string `json:"error"`
}

// run goes on to the other plugins when one fails.
func (c *syncer) run(ctx context.Context, env *command.Env, _ []string) error {
	cfg, err := env.LoadAsFarAsTrusted()
	if err != nil {
		return err
	}
	if _, err := openFolder(env, cfg); err != nil {
		return err
	}
	var errs []error
	synced := []syncedPlugin{}
	for _, block := range cfg.Plugins {
		if block.Source == "" || ctx.Err() != nil {
			continue
		}
		folder, err := openFolder(env, layerWith(cfg, block.Name))
		if err != nil {
			return err
		}
		p := syncedPlugin{Name: block.Name, Version: block.Version, Path: folder.pathOf(block.Name)}
		if p.Changed, err = folder.sync(ctx, block, c.force); err == nil {
			p.SHA256, err = launch.Checksum(p.Path)
		}
		switch {
		case err != nil:
			p.Error = redact.URL(err.Error())
			errs = append(errs, fmt.Errorf("plugin %q: %w", block.Name, err))
		case env.JSON:
		case p.Changed:
			fmt.Fprintf(env.Stdout, "Installed %s %s as %s\n", p.Name, p.Version, printable.Text(p.Path))
		default:
			fmt.Fprintf(env.Stdout, "%s %s is up to date\n", p.Name, p.Version)
		}
		synced = append(synced, p)
	}
	errs = append(errs, keepTrust(env, cfg))
	if env.JSON {
		errs = append(errs, show.JSON(env.Stdout, map[string][]syncedPlugin{"plugins": synced}))
	} else if len(synced) == 0 {
		env.Stderr.Note("No plugin block of %s has a source", pathsOf(cfg))
	}
	return errors.Join(append(errs, ctx.Err())...)
}

// keepTrust is for a command that may have written to a project's lock and its plugin folder.
func keepTrust(env *command.Env, before *config.Config) error {
	if before.ProjectLayer() == nil {
		return nil
	}
	after, err := env.Config.Read()
	if err != nil {
		return err
	}
	if now := after.ProjectLayer(); now != nil && now.Digest == before.ProjectLayer().Digest {
		return env.Config.KeepTrust(before, "plugin_dir")
	}
	return env.Config.KeepTrust(before) // An edit meanwhile may have named another folder.
}

func pathsOf(cfg *config.Config) string {
	var paths []string
	for _, layer := range cfg.Layers() {
		paths = append(paths, layer.Path)
	}
	return strings.Join(paths, " or ")
}

// layerWith returns the config with the lock and the plugin folder that hold for a plugin.
func layerWith(cfg *config.Config, plugin string) *config.Config {
	if layer := cfg.OtherLayerOf(plugin); layer != nil {
		return cfg.OfLayer(layer.Path)
	}
	return cfg
}

func (f *folder) sync(ctx context.Context, block config.Plugin, force bool) (changed bool, _ error) {
	if _, bundled := f.env.Bundle[block.Name]; bundled {
		const text = "it is bundled, so a download of that name would not be used; " +
			"to replace it, give a path and no source"
		return false, errors.New(text)
	}
	if !force && f.inspect(block.Name).Err == nil {
		return false, nil
	}
	address := block.SourceFor(runtime.GOOS, runtime.GOARCH)
	f.env.Stderr.Note("Downloading %s", redact.URL(address))
	file, err := openRelease(ctx, f.env, address)
	if err == nil {
		_, err = f.installRelease(ctx, file, block, force)
	}
	return err == nil, err
}
