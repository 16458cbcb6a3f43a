package form

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// parseNumber keeps the digits as they were typed, so that a large integer is not rounded.
func (f *Field) parseNumber(line string) (json.RawMessage, error) {
	line = strings.TrimSpace(line)
	n, err := strconv.ParseFloat(line, 64)
	spelt := spellAsJSON(line, f.Type == "integer")
	switch {
	case err != nil || !json.Valid([]byte(spelt)):
		return nil, errors.New("that is not a number")
	case f.Type == "integer" && strings.ContainsAny(spelt, ".eE"):
		return nil, errors.New("that is not a whole number")
	}
	return json.RawMessage(spelt), within("it", n, f.limits.Minimum, f.limits.Maximum)
}

// spellAsJSON rewrites the numbers that people write and JSON does not, such as .5, 5., +5 and 05.
// For a whole number it also drops a fraction of zeros.
func spellAsJSON(number string, whole bool) string {
	digits := strings.TrimLeft(number, "+-")
	sign, exponent := strings.TrimPrefix(number[:len(number)-len(digits)], "+"), ""
	if at := strings.IndexAny(digits, "eE"); at >= 0 {
		digits, exponent = digits[:at], digits[at:]
	}
	units, fraction, _ := strings.Cut(digits, ".")
	units = cmp.Or(strings.TrimLeft(units, "0"), "0")
	if fraction == "" || whole && strings.Trim(fraction, "0") == "" {
		return sign + units + exponent
	}
	return sign + units + "." + fraction + exponent
}

// withOffset completes a date and time that has no zone, with that of this machine. It leaves any other text as it is.
func withOffset(line string) string {
	for _, layout := range [...]string{"2006-01-02T15:04", "2006-01-02T15:04:05"} {
		if t, err := time.ParseInLocation(layout, strings.Replace(line, " ", "T", 1), time.Local); err == nil {
			return t.Format(time.RFC3339Nano)
		}
	}
	return line
}

func (f *Field) checkCount(choices int) error {
	return within("the number of choices", float64(choices), f.limits.MinItems, f.limits.MaxItems)
}

func (f *Field) checkText(text string) error {
	length := float64(utf8.RuneCountInString(text))
	if err := within("its length", length, f.limits.MinLength, f.limits.MaxLength); err != nil {
		return err
	}
	// A pattern in another dialect is left for the server to check.
	if pattern, err := regexp.Compile(f.limits.Pattern); err == nil && !pattern.MatchString(text) {
		return fmt.Errorf("it must match %s", f.limits.Pattern)
	}
	switch f.Format {
	case "email":
		if address, err := mail.ParseAddress(text); err != nil || address.Address != text {
			return errors.New("that is not an email address")
		}
	case "uri":
		if u, err := url.Parse(text); err != nil || !u.IsAbs() {
			return errors.New("write an address such as https://example.com/")
		}
	case "date":
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			return errors.New("write a date such as 2026-01-31")
		}
	case "date-time":
		if _, err := time.Parse(time.RFC3339, text); err != nil {
			return errors.New("write a date and time such as 2026-01-31 09:30")
		}
	}
	return nil
}

func within(what string, n float64, least, most *float64) error {
	switch {
	case least != nil && n < *least:
		return fmt.Errorf("%s must be at least %v", what, *least)
	case most != nil && n > *most:
		return fmt.Errorf("%s must be at most %v", what, *most)
	}
	return nil
}
