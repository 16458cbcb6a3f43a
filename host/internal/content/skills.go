package content

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/lists"
	"github.com/mooring/mooring/host/internal/skill"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/mcp/uri"
)

var errSkillHoldsSecret = errors.New("it holds a secret, and a skill is never redacted in part")

// screenSkill passes a skill's entry whole or not at all, and keeps it for verifying the skill's files.
func (x screening) screenSkill(_ context.Context, result rawjson.Object) (rawjson.Object, error) {
	r, s, redactor := x.request, x.server, x.lists.redactor()
	raw := bytes.Clone(result.Get("skill"))
	list := catalog.NewList(protocol.ListSkills, [][]byte{raw}, x.policy(), nil, 0)
	if list.Items == nil {
		return nil, failure.Withheld(list.Names.Skipped[0].Reason)
	}
	found, ok := list.SkillOf(uri.Normal(r.Target))
	switch {
	case !ok:
		return nil, failure.Withheld(errors.New("the server gave another skill"))
	case !bytes.Equal(Shown(redactor, raw), raw), s.Config.RedactResults && redactor.Contains(raw):
		return nil, failure.Withheld(errSkillHoldsSecret)
	}
	s.Holdings.Skills.Add(found.Entry.Root, list.Items[0])
	for file := range found.Entry.Files() {
		s.Holdings.Links.Add(file)
	}
	if r.Qualified() {
		raw = qualify(r.Server, raw)
	}
	return result.With("skill", raw), nil
}

// verifySkillFile takes one element of what was read, and passes any that is no part of a skill.
func (x screening) verifySkillFile(ctx context.Context, address string, raw []byte, contents rawjson.Object) error {
	holdsSecret := x.lists.redactor().Contains
	// A client takes what it gets for what it asked for, whatever the server calls it.
	for _, address := range slices.Compact([]string{x.request.Target, address}) {
		normal := uri.Normal(strings.TrimSpace(address))
		inSkill, err := x.verifyAs(ctx, normal, contents, lists.Known)
		if err != nil { // The skill may have changed since it was listed.
			inSkill, err = x.verifyAs(ctx, normal, contents, lists.Fresh)
		}
		switch {
		case err != nil:
			return err
		case !inSkill:
		case x.server.Config.RedactResults && (holdsSecret(raw) || skill.Holds(contents, holdsSecret)):
			return errSkillHoldsSecret
		default:
			return catalog.OneReadingOfContents(raw, contents)
		}
	}
	return nil
}

// verifyAs checks contents against each skill that a file of this URI lies in, until one agrees.
func (x screening) verifyAs(
	ctx context.Context, normal string, contents rawjson.Object, need lists.Need,
) (inSkill bool, err error) {
	s := x.server
	mustVerify := strings.HasPrefix(normal, "skill:")
	if s.Catalog.InPinnedSkill(normal) {
		mustVerify, err = true, fmt.Errorf("%w: its skill is in the lock, and is no longer listed", catalog.ErrHeldBack)
	}
	var candidates []catalog.Skill
	for _, item := range s.Holdings.Skills.Above(normal) {
		candidates = append(candidates, s.Catalog.JudgeSkill(item))
	}
	for _, p := range x.lists.await(ctx, x.lists.want([]*fleet.Status{s}, need, protocol.ListSkills), mustVerify) {
		if p.list == nil && mustVerify {
			err = fmt.Errorf("it cannot be verified, since the skills could not be listed: %w", p.err)
		} else if mustVerify && err == nil && s.Catalog.Content != nil {
			err = fmt.Errorf("%w: its skill is not in the lock", catalog.ErrHeldBack)
		}
		if p.list != nil {
			if found, ok := p.list.SkillOf(normal); ok {
				candidates = append(candidates, found)
			}
		}
	}
	for _, candidate := range candidates {
		if err = candidate.Refusal; err == nil {
			err = candidate.Entry.Verify(normal, contents)
		}
		if err == nil {
			break
		}
	}
	return mustVerify || candidates != nil, err
}
