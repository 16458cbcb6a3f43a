package merge

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/mcp/naming"
)

// An Exclusion takes some of a server's tools away, and nothing else. It has the server's own names.
type Exclusion struct {
	Server      string
	Tools, Kept []string
	// HasResources and HasPrompts say what the server declares.
	HasResources, HasPrompts bool
}

// An ExclusionPlan is the edits of one layer, which have been checked and not yet written.
type ExclusionPlan struct {
	// Exclusions are those that the edits make, and Notes say why any others are not made.
	Exclusions []Exclusion
	Notes      []string
	// Was is the config before the edits, with only what is trusted.
	Was *config.Config

	layer Layer
	files map[string]*editedFile
}

type editedFile struct {
	*edit.File
	content []byte
	change  edit.Change
}

// PlanExclusions adds to each server's block in this layer. For a server of a layer above, it writes a block that
// adjusts the entry.
func (l Layer) PlanExclusions(all []Exclusion) (_ *ExclusionPlan, err error) {
	p := &ExclusionPlan{layer: l, files: map[string]*editedFile{}}
	if p.Was, err = l.read(); err != nil {
		return nil, err
	}
	for _, x := range all {
		s, isInConfig := serverNamed(p.Was, x.Server)
		if !isInConfig {
			p.note("%q is this project's; to change the project's file, add --project", x.Server)
			continue
		}
		if x.Tools = p.withoutNamesakes(s, x); len(x.Tools) == 0 {
			continue
		}
		if err := p.exclude(s, x); err != nil {
			return nil, err
		}
		p.Exclusions = append(p.Exclusions, x)
	}
	for path, file := range p.files {
		l = l.with(path, file.content)
	}
	l.options.TrustAll = true
	if _, err := l.load(); err != nil {
		return nil, fmt.Errorf("nothing was changed, since the config would no longer be valid:\n%w", err)
	}
	return p, nil
}

func (p *ExclusionPlan) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// withoutNamesakes leaves out a tool whose own name is the imported name of a kept one, since exclude matches both.
func (p *ExclusionPlan) withoutNamesakes(s config.Server, x Exclusion) []string {
	rules := naming.Rules(p.Was.Naming.WithDefaults())
	speller := rules.Speller(s.Name, s.WithDefaults().Alias, s.Tools.Rename, s.NoPrefix)
	keptAs := map[string]string{}
	for _, kept := range x.Kept {
		for _, name := range speller.Spellings(kept) {
			keptAs[name] = kept
		}
	}
	return slices.DeleteFunc(slices.Clone(x.Tools), func(tool string) bool {
		kept, isNamesake := keptAs[tool]
		if isNamesake {
			p.note("%q of %q stays, since to exclude it would hide %q too", tool, s.Name, kept)
		}
		return isNamesake
	})
}

func (p *ExclusionPlan) exclude(s config.Server, x Exclusion) error {
	read, hasBlock, err := p.layer.fileOfBlock(p.Was, s.Name)
	if err != nil {
		return err
	}
	if p.files[read.Path] == nil {
		p.files[read.Path] = &editedFile{read, p.layer.contentOf(read), edit.Change{Path: read.Path}}
	}
	file := p.files[read.Path]
	if !hasBlock && !p.layer.Defines(s) {
		file.content = edit.Append(file.content, fmt.Sprintf("server %s {\n}\n", quoted(s.Name)))
	}
	var patterns []string
	for _, tool := range x.Tools {
		patterns = append(patterns, quoted(exactly(tool)))
	}
	key := edit.InnerKey{Kind: "server", Name: s.Name, Block: "tools", Key: "exclude"}
	file.content, err = key.Extend(file.content, patterns)
	added := []string{"server " + quoted(s.Name) + " {", "  tools { exclude = [" + strings.Join(patterns, ", ") + "] }"}
	for _, block := range offersToKeep(s, x) {
		if key.Block, key.Key = block, "enabled"; err == nil {
			file.content, err = key.Set(file.content, "true")
			added = append(added, "  "+block+" { enabled = true }")
		}
	}
	if file.change.Added = append(file.change.Added, strings.Join(added, "\n")+"\n}\n"); err != nil {
		return fmt.Errorf("%s: %w", file.Path, err)
	}
	return nil
}

// offersToKeep returns the blocks that must be enabled by name, since an exclude turns them off by default.
func offersToKeep(s config.Server, x Exclusion) (blocks []string) {
	after := s
	after.Tools.Exclude = make([]config.Pattern, 1)
	if x.HasResources && s.OffersResources() && !after.OffersResources() {
		blocks = append(blocks, "resources")
	}
	if x.HasPrompts && s.OffersPrompts() && !after.OffersPrompts() {
		blocks = append(blocks, "prompts")
	}
	return blocks
}

// exactly returns the pattern that matches one name and no other.
func exactly(name string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
	if strings.Trim(name, plain) == "" {
		return name
	}
	return "/^" + regexp.QuoteMeta(name) + "$/"
}

func quoted(text string) string { return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes()) }

// Parts returns the names under which the edited blocks are trusted.
func (p *ExclusionPlan) Parts() (names []string) {
	for _, x := range p.Exclusions {
		names = append(names, PartName(x.Server))
	}
	return names
}

// Write returns the changes that it has made, also with an error.
func (p *ExclusionPlan) Write(e *edit.Editor) (changes []edit.Change, err error) {
	for _, path := range slices.Sorted(maps.Keys(p.files)) {
		file := p.files[path]
		if file.change.Backup, err = e.Write(file.File, file.content); err != nil {
			break
		}
		changes = append(changes, file.change)
	}
	return changes, err
}
