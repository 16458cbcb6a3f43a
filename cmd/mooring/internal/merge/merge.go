// Package merge adds servers to Mooring's own config, and removes them.
package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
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

// A Target is a config to which servers are being added. No file is written until Commit.
type Target struct {
	Index *Index
	// Config is as it was read.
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

// Open reads a config, which need not exist. With inFile, credentials go to its variables_file and not to the
// keychain. The caller must close the target.
func Open(ctx context.Context, path string, opts host.Options, inFile bool) (t *Target, err error) {
	t = &Target{rules: map[string]config.Rule{}, additions: map[string]*addition{}}
	if t.file, err = readHCL(path); err != nil {
		return nil, err
	}
	if t.content = t.file.Content; !t.file.Exists() {
		t.content = []byte(newConfig)
	}
	if t.Config, err = config.Parse(t.file.Path, t.content); err != nil {
		return nil, err
	}
	for _, rule := range t.Config.Rules {
		t.rules[rule.Name] = rule
	}
	t.credentials = credentials{reserved: map[string]bool{}, values: map[string]string{}, isStored: map[string]bool{}}
	if inFile {
		path := t.Config.Abs(cmp.Or(t.Config.VariablesFile, defaultVariablesFile))
		if t.credentials.file, err = readVariablesFile(path); err != nil {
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

func isHCL(path string) bool { return strings.EqualFold(filepath.Ext(path), ".hcl") }

func readHCL(path string) (*edit.File, error) {
	if !isHCL(path) {
		const text = "%s is not a .hcl file, and only Mooring's own config is edited; " +
			"name that with -c, and take this one's servers with: mooring import FILE"
		return nil, fmt.Errorf(text, path)
	}
	return edit.Read(path)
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
	if owner := t.Index.aliases[e.WithDefaults().Alias]; owner != "" {
		return sdk.Tag(fmt.Errorf("its tools would have the same prefix as those of %q", owner), ErrConflict)
	}
	rules, err := t.rulesFor(e, e.Server)
	if err != nil {
		return sdk.Tag(err, ErrConflict)
	}
	t.Reserve(&config.Config{Servers: []config.Server{e.Server}})
	placed := len(t.credentials.names)
	if _, err := t.Config.WriteServerHCL(io.Discard, e.Server, t.credentials.place); err != nil {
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
		var block strings.Builder
		entry, _ := t.Added(name)
		if _, err := t.Config.WriteServerHCL(&block, entry.Server, t.credentials.place); err != nil {
			return nil, err
		}
		blocks = append(blocks, block.String())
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
	} else if !t.file.Exists() {
		change.Added = append(change.Added, newConfig)
	}
	if cause := t.credentials.noKeychain; cause != nil && e.DryRun() {
		const note = "without --dry-run, this needs the keychain for %s: %v\n%s"
		t.Notes = append(t.Notes, fmt.Sprintf(note, strings.Join(t.Secrets(), ", "), cause, useAFile))
	} else if cause != nil {
		const failure = "nothing was changed, since the credentials cannot be moved to the keychain: %w\n%s"
		return change, fmt.Errorf(failure, cause, useAFile)
	}
	variables := t.credentials.file
	if t.Config.VariablesFile == "" && variables != nil && t.Secrets() != nil {
		line := fmt.Sprintf("variables_file = %q\n", defaultVariablesFile)
		t.content, change.Added = edit.Append(t.content, line), append(change.Added, line)
	}
	t.content, change.Added = edit.Append(t.content, strings.Join(blocks, "\n")), append(change.Added, blocks...)
	merged, err := config.Parse(t.file.Path, t.content)
	if err != nil {
		return change, fmt.Errorf("nothing was changed, since the config would not be valid:\n%w", err)
	}
	t.noteUnsetVariables(merged)
	if err = t.file.CheckWritable(); err == nil && variables != nil {
		err = variables.write(e)
	}
	if err == nil {
		change.Backup, err = e.Write(t.file, t.content)
	}
	return change, err
}

// noteUnsetVariables is about the servers that were added, which come last.
func (t *Target) noteUnsetVariables(merged *config.Config) {
	added := slices.DeleteFunc(slices.Clone(merged.Servers[len(t.Config.Servers):]), func(s config.Server) bool {
		return s.Disabled
	})
	for _, name := range VariablesOf(merged).Unset(added...) {
		if _, isCredential := t.credentials.values[name]; !isCredential {
			const advice = " is not set here; export it, put it in the variables_file, or use mooring secret set"
			t.Notes = append(t.Notes, name+advice)
		}
	}
}

// Remove takes out an entry, even one that is not valid. It returns the config as it was.
func Remove(e *edit.Editor, path, name string) (change edit.Change, was *config.Config, err error) {
	file, err := readHCL(path)
	if err != nil {
		return change, nil, err
	} else if !file.Exists() {
		return change, nil, fmt.Errorf("the config %s does not exist; check -c and MOORING_CONFIG", path)
	}
	change.Path = file.Path
	was, faults := config.Parse(file.Path, file.Content)
	if was == nil {
		return change, nil, faults
	}
	content, source, err := edit.CutBlock(file.Content, "server", name)
	if err != nil || source == "" {
		if err == nil && slices.ContainsFunc(was.Servers, func(s config.Server) bool { return s.Name == name }) {
			err = errors.New("its entry is not written as a block, so remove it by hand")
		}
		return change, was, err
	}
	if _, err := config.Parse(file.Path, content); err != nil && faults == nil {
		return change, was, fmt.Errorf("nothing was removed, since the config would no longer be valid:\n%w", err)
	}
	change.Removed = []string{source}
	change.Backup, err = e.Write(file, content)
	return change, was, err
}
