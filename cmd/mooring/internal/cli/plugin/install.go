package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/exit"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/release"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/text/printable"
)

type install struct{ want release.Expected }

func newInstall(env *command.Env) *cobra.Command {
	var c install
	cmd := &cobra.Command{
		Use:   "install FILE-OR-URL",
		Short: "Put a plugin's program into the plugin folder, from an archive if need be, without running it",
		Args:  cobra.ExactArgs(1),
		RunE:  env.Runs(c.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&c.want.Name, "name", "",
		"the `name` that configs will use (default what follows "+launch.FilePrefix+" in the program's name)")
	flags.StringVar(&c.want.SHA256, "sha256", "",
		"refuse the file unless it, or the program in it, has this `checksum`")
	flags.StringVar(&c.want.PublicKey, "public-key", "",
		"refuse the file unless this minisign `key` made the .minisig beside it")
	flags.StringVar(&c.want.Version, "version", "", "the `version` that the signature must name")
	return cmd
}

func (c *install) run(ctx context.Context, env *command.Env, args []string) error {
	location, want := args[0], c.want
	if (want.PublicKey == "") != (want.Version == "") {
		return errors.New("--public-key and --version go together, since a signature names its version")
	}
	cfg, err := env.LoadConfigIfAny()
	if err != nil {
		return err
	}
	if _, err := openFolder(env, cfg); err != nil { // It fails before anything is downloaded.
		return err
	}
	file, err := openRelease(ctx, env, location)
	if err != nil {
		return err
	}
	if want.Name, err = nameFor(env, file, want.Name); err != nil {
		return err
	}
	folder, err := openFolder(env, layerWith(cfg, want.Name))
	if err != nil {
		return err
	}
	program, err := folder.install(ctx, file, want)
	if err == nil {
		err = keepTrust(env, cfg)
	}
	if err != nil {
		return err
	}

	path, sum := folder.pathOf(want.Name), release.Checksum(program)
	if entry := folder.inspect(want.Name); entry.Path != path {
		env.Stderr.Warn("the config's plugin %q block points at %s instead", entry.Name, entry.Path)
	} else if entry.Err != nil {
		env.Stderr.Warn("%v", entry.Err)
	}
	if env.JSON {
		return show.JSON(env.Stdout, map[string]string{"name": want.Name, "path": path, "sha256": sum})
	}
	_, err = fmt.Fprintf(env.Stdout, "Installed %s as %s\nsha256 %s\n", want.Name, printable.Text(path), sum)
	return err
}

// install puts a file's program into the folder. If the plugin's block has a source, the file is verified against that
// block, wherever the file came from.
func (f *folder) install(ctx context.Context, file *release.File, want release.Expected) (program []byte, err error) {
	i := slices.IndexFunc(f.cfg.Plugins, func(p config.Plugin) bool { return p.Name == want.Name && p.Source != "" })
	hasChecks := want.PublicKey != "" || want.SHA256 != ""
	if i < 0 || hasChecks {
		if program, err = file.Program(ctx, want); err != nil {
			return nil, err
		}
	}
	if i >= 0 {
		return f.installRelease(ctx, file, f.cfg.Plugins[i], false)
	}
	if err := f.checkPin(want.Name, program); err != nil {
		return nil, err
	}
	if file.Downloaded() && !hasChecks {
		f.env.Stderr.Warn("nothing shows that this is the vendor's file; to check that, give --public-key or --sha256")
	}
	return program, f.write(want.Name, program)
}

// checkPin refuses to replace a file that some block's sha256 pins with a program that could then not be run.
func (f *folder) checkPin(name string, program []byte) error {
	sum := release.Checksum(program)
	for _, block := range f.cfg.Plugins {
		isThatFile := block.Name == name && block.Path == "" || f.cfg.Abs(block.Path) == f.pathOf(name)
		if isThatFile && block.SHA256 != "" && block.SHA256 != sum {
			const text = "%v: plugin %q is pinned to another program, so nothing was installed; " +
				"if you trust this one, first set sha256 = %q"
			return exit.Check.Because(fmt.Errorf(text, block.Pos, block.Name, sum))
		}
	}
	return nil
}

// nameFor returns the name that was given, or else the program's own.
func nameFor(env *command.Env, file *release.File, name string) (_ string, err error) {
	if name == "" {
		if name, err = file.PluginName(); err != nil {
			return "", err
		}
	}
	if name == "" {
		const text = "the program of %v is not named %sNAME; give the plugin's name with --name"
		return "", fmt.Errorf(text, file, launch.FilePrefix)
	}
	if err := (&config.Config{Plugins: []config.Plugin{{Name: name}}}).Validate(); err != nil {
		return "", fmt.Errorf("%w; give another with --name", err)
	}
	if _, bundled := env.Bundle[name]; bundled {
		const text = "%q is bundled, so a file of that name would not be used; " +
			"give another with --name, or replace it with: plugin %[1]q { path = %q }"
		return "", fmt.Errorf(text, name, file)
	}
	return name, nil
}
