package content

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/internal/secret/redact"
)

const cutMark = "…"

// InstructionsWithin is [Instructions] for a client that keeps only so many characters. Each server has an equal share,
// and what a short one leaves over goes to the longer ones. Characters are counted as JavaScript does.
func InstructionsWithin(redactor *redact.Redactor, servers []*fleet.Status, characters int) string {
	var sections [][]uint16
	for _, s := range servers {
		if s.Catalog.Instructions != "" {
			sections = append(sections, utf16.Encode([]rune(section(redactor, s))))
		}
	}
	shortestFirst := make([]int, len(sections))
	for i := range shortestFirst {
		shortestFirst[i] = i
	}
	slices.SortStableFunc(shortestFirst, func(a, b int) int { return cmp.Compare(len(sections[a]), len(sections[b])) })

	texts := make([]string, len(sections))
	left := characters - len(betweenSections)*(len(sections)-1)
	for done, i := range shortestFirst {
		share := min(len(sections[i]), max(left, 0)/(len(sections)-done))
		texts[i], left = cutTo(sections[i], share), left-share
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), betweenSections)
}

// cutTo ends a text that it shortens with a mark, and splits no character.
func cutTo(text []uint16, length int) string {
	if len(text) <= length {
		return string(utf16.Decode(text))
	} else if length < 2 {
		return ""
	}
	kept := text[:length-1]
	if last := kept[len(kept)-1]; 0xD800 <= last && last < 0xDC00 { // It is the first half of a pair.
		kept = kept[:len(kept)-1]
	}
	return string(utf16.Decode(kept)) + cutMark
}
