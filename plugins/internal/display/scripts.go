package display

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	nonJoiner, joiner             = '\u200c', '\u200d'
	leftToRightMark               = '\u200e'
	rightToLeftMark, arabicMark   = '\u200f', '\u061c'
	asText, asEmoji               = '\ufe0e', '\ufe0f'
	keycap, wavingFlag, wideSpace = '\u20e3', '\U0001f3f4', '\u3000'
)

// IsRightToLeft reports whether r is a letter of a script that is written from right to left.
func IsRightToLeft(r rune) bool {
	return r >= 0x590 && unicode.IsLetter(r) &&
		unicode.In(r, unicode.Hebrew, unicode.Arabic, unicode.Syriac, unicode.Thaana, unicode.Nko, unicode.Adlam)
}

// isNeeded reports whether an invisible character does its ordinary work between its neighbours.
// None is needed twice in a row, so a run of them cannot carry a hidden message.
func isNeeded(before, r rune, rest string, lineHasRightToLeft bool) bool {
	after, _ := utf8.DecodeRuneInString(rest)
	switch r {
	case nonJoiner:
		return joins(before) && joins(after)
	case joiner:
		return joins(before) && joins(after) || (isPictograph(before) || before == asEmoji) && isPictograph(after)
	case asText, asEmoji:
		return isPictograph(before) || after == keycap && strings.ContainsRune("0123456789#*", before)
	case leftToRightMark, rightToLeftMark, arabicMark:
		return lineHasRightToLeft && isVisible(before) && (rest == "" || isVisible(after))
	case wideSpace:
		return unicode.In(before, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
	}
	return false
}

// joins reports whether r is of a script whose letters change their shapes beside a joiner.
func joins(r rune) bool {
	return unicode.In(r, unicode.Arabic, unicode.Syriac, unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi,
		unicode.Gujarati, unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam,
		unicode.Sinhala) && (unicode.IsLetter(r) || unicode.IsMark(r))
}

// isPictograph is a little wider than Unicode's emoji, of which Go has no table.
func isPictograph(r rune) bool {
	const skinTones, others = "🏻🏼🏽🏾🏿", "‼⁉ℹ↔⤴⤵◻◼◽◾〰〽"
	return r != utf8.RuneError && (unicode.Is(unicode.So, r) || strings.ContainsRune(skinTones+others, r))
}

// flagTags returns the tags at the start of text that make a waving flag that of England, Scotland or Wales, or "".
func flagTags(text string) string {
	for _, region := range [...]string{"gbeng", "gbsct", "gbwls"} {
		tags := strings.Map(func(r rune) rune { return 0xe0000 + r }, region+"\x7f")
		if strings.HasPrefix(text, tags) {
			return tags
		}
	}
	return ""
}
