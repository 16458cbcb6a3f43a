// Package merge adds servers to Mooring's own config, and removes them.
package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/sdk"
)

const newConfig = `# When an agent cannot ask for approval itself, a page opens in your browser.
approver "approval-web" {}
`

// ErrConflict means that an entry cannot stand beside what the config has.
var ErrConflict = errors.New("conflict")

// A Target is a layer to which servers are being added. No file is written until Commit.
type Target struct {
	Index *Index
	Layer Layer
	// Config has the merged layers as they were read, with only what is trusted.
	Config *config.Config
	// Notes say what could not be carried over.
	Notes []string

	file       *edit.File
	content    []byte
	ruleBlocks []string
	// added has the names of the additions, in order.
	added     []string
	additions map[string]*addition
	// rules are the config's own and those that were added, by name.
	rules       map[string]config.Rule
	credentials credentials
}

// Open reads a layer, whose file need not exist. With inFile, credentials go to its variables_file and not to the
// keychain. The caller must close the target.
func Open(ctx context.Context, layer Layer, opts host.Options, inFile bool) (t *Target, err error) {
	t = &Target{Layer: layer, rules: map[string]config.Rule{}, additions: map[string]*addition{}}
	if t.file, err = edit.Read(layer.Path); err != nil {
		return nil, err
	}
	t.content = layer.contentOf(t.file)
	if t.Config, err = layer.read(); err != nil {
		return nil, err
	}
	for _, rule := range t.Config.Rules {
		t.rules[rule.Name] = rule
	}
	t.credentials = credentials{reserved: map[string]bool{}, values: map[string]string{}, isStored: map[string]bool{}}
	if inFile {
		path := cmp.Or(t.variablesFile(), filepath.Join(filepath.Dir(layer.Path), defaultVariablesFile))
		if t.credentials.file, err = t.openVariablesFile(path); err != nil {
			return nil, err
		}
	}
	if t.Index, err = NewIndex(ctx, t.Config, opts); err != nil {
		return nil, err
	}
	t.credentials.index = t.Index
	t.Reserve(t.Config)
	return t, nil
}

// Close stops the stores that it has asked.
func (t *Target) Close() { t.Index.Close() }

// variablesFile returns that of the target's own layer, or "" if it has none in force.
func (t *Target) variablesFile() string {
	own := t.Config.OfLayer(t.Layer.Path)
	return own.Abs(own.VariablesFile)
}

func (t *Target) writesVariables() bool { return t.credentials.file != nil && t.Secrets() != nil }

// block returns the source of a server's block. store gives each credential its place.
func (t *Target) block(s config.Server, store func(name, credential string) config.Value) (string, error) {
	writer := t.Config
	if t.Layer.IsProject() {
		writer, s = &config.Config{Path: t.file.Path, Dir: "."}, relativeToFile(s, t.file.Path)
	}
	var block strings.Builder
	_, err := writer.WriteServerHCL(&block, s, store)
	return block.String(), err
}

// Reserve keeps credentials from the names of the variables that a config refers to.
func (t *Target) Reserve(of *config.Config) {
	for _, name := range of.Variables() {
		t.credentials.reserved[name] = true
	}
}

// Add takes an entry whose name is free, with the rules that its file has for it. Its credentials go to the keychain
// now, so that the config never refers to one that is not there. An entry that fails leaves the target as it was.
func (t *Target) Add(ctx context.Context, editor *edit.Editor, e Entry) error {
	if owner := t.Index.aliases[e.WithDefaults().Alias]; owner != "" && owner != e.Name {
		return sdk.Tag(fmt.Errorf("its tools would have the same prefix as those of %q", owner), ErrConflict)
	}
	admitted, err := t.Admit(e)
	if err != nil {
		return err
	} else if e.from.Folder != "" && t.Layer.IsProject() && !e.Disabled && e.IsLaxerThan(admitted) {
		const text = "server %q would get the limits of another entry for the same program or address"
		return sdk.Tag(fmt.Errorf(text, e.Name), ErrConflict)
	}
	rules, err := t.rulesFor(e, e.Server)
	if err != nil {
		return sdk.Tag(err, ErrConflict)
	}
	t.Reserve(&config.Config{Servers: []config.Server{e.Server}})
	placed := len(t.credentials.names)
	if _, err := t.block(e.Server, t.credentials.place); err != nil {
		t.credentials.forget(placed)
		return err
	}
	willBeRefused := t.file.CheckWritable() != nil // Commit says so, and the keychain gets nothing.
	if err := t.credentials.keep(ctx, placed, editor.DryRun() || willBeRefused); err != nil {
		return fmt.Errorf("server %q: %w", e.Name, err)
	}
	t.Index.add(e.Server)
	t.Index.noteReferences(&config.Config{Servers: []config.Server{e.Server}})
	t.addRules(rules)
	t.added, t.additions[e.Name] = append(t.added, e.Name), &addition{first: e}
	t.Notes = append(t.Notes, e.notes...)
	return nil
}

// MergeInto lets a twin stand for an entry, and adds the rules that the entry's file has for it.
func (t *Target) MergeInto(twin config.Server, e Entry) error {
	rules, err := t.rulesFor(e, twin)
	if err != nil {
		return sdk.Tag(err, ErrConflict)
	}
	t.addRules(rules)
	if a := t.additions[twin.Name]; a != nil {
		a.twins = append(a.twins, e)
	}
	return nil
}

// Added returns a new entry as Commit writes it, and reports whether the name is a new entry's. The entry depends on
// the twins that have been merged into it.
func (t *Target) Added(name string) (Entry, bool) {
	if a := t.additions[name]; a != nil {
		return a.settled(t.Index.referenced), true
	}
	return Entry{}, false
}

// serverBlocks gives each credential the place that it got in Add.
func (t *Target) serverBlocks() (blocks []string, _ error) {
	for _, name := range t.added {
		entry, _ := t.Added(name)
		block, err := t.block(entry.Server, t.credentials.place)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}

// Secrets returns the names under which credentials are stored.
func (t *Target) Secrets() []string { return t.credentials.names }

// Commit writes the variables_file before the config that refers to it.
func (t *Target) Commit(ctx context.Context, e *edit.Editor) (change edit.Change, err error) {
	blocks, err := t.serverBlocks()
	if err != nil {
		return change, err
	}
	blocks = append(blocks, t.ruleBlocks...)
	if change.Path = t.file.Path; ctx.Err() != nil || blocks == nil {
		return change, ctx.Err()
	} else if !t.file.Exists() && !t.Layer.IsProject() {
		change.Added = append(change.Added, newConfig)
	}
	if cause := t.credentials.noKeychain; cause != nil && e.DryRun() {
		const note = "without --dry-run, this needs the keychain for %s: %v\n%s"
		t.Notes = append(t.Notes, fmt.Sprintf(note, strings.Join(t.Secrets(), ", "), cause, useAFile))
	} else if cause != nil {
		const failure = "nothing was changed, since the credentials cannot be moved to the keychain: %w\n%s"
		return change, fmt.Errorf(failure, cause, useAFile)
	}
	if t.variablesFile() == "" && t.writesVariables() {
		line := fmt.Sprintf("variables_file = %q\n", defaultVariablesFile)
		t.content, change.Added = edit.Append(t.content, line), append(change.Added, line)
	}
	t.content, change.Added = edit.Append(t.content, strings.Join(blocks, "\n")), append(change.Added, blocks...)
	merged, err := t.Layer.preview(t.file.Path, t.content)
	if err != nil {
		return change, fmt.Errorf("nothing was changed, since the config would not be valid:\n%w", err)
	}
	t.noteUnsetVariables(merged)
	if err = t.file.CheckWritable(); err == nil && t.writesVariables() {
		err = t.credentials.file.write(e)
	}
	if err == nil {
		change.Backup, err = e.Write(t.file, t.content)
	}
	return change, err
}

// Written returns the names, as a project's parts have them, of what Commit writes or changes.
func (t *Target) Written() (parts []string) {
	for _, name := range t.added {
		parts = append(parts, PartName(name))
	}
	if t.writesVariables() {
		parts = append(parts, variablesKey)
	}
	return parts
}

// Below returns the layer of a folder's project. It sees this target as Commit has left it, also in a dry run.
func (t *Target) Below(folder string) (Layer, error) {
	return ProjectLayer(t.Layer.with(t.file.Path, t.content).options, folder)
}

// noteUnsetVariables is about the servers that were added.
func (t *Target) noteUnsetVariables(merged *config.Config) {
	added := slices.DeleteFunc(slices.Clone(merged.Servers), func(s config.Server) bool {
		return s.Disabled || t.additions[s.Name] == nil
	})
	for _, name := range VariablesOf(t.Config).Unset(added...) {
		if _, isCredential := t.credentials.values[name]; !isCredential {
			const advice = " is not set here; export it, put it in the variables_file, or use mooring secret set"
			t.Notes = append(t.Notes, name+advice)
		}
	}
}
