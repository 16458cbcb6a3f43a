package past

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/segmentio/encoding/ascii"

	"github.com/mooring/mooring/internal/state/audit"
	"github.com/mooring/mooring/internal/text/printable"
)

// timeLayout leaves out the year, so that a call fits in 80 columns.
const timeLayout = "01-02 15:04:05"

// text makes one line that cannot act on a terminal. It is quick for what is plain already.
func text(s string) string {
	const limit = 500
	if len(s) <= limit && ascii.ValidPrintString(s) {
		return s
	}
	return printable.Line(s, limit)
}

// subjectOf names what a request was about.
func subjectOf(line *audit.Line) string {
	switch {
	case line.Tool != "":
		return text(line.Tool)
	case line.Server == "":
		return text(line.Method)
	}
	return text(line.Server + " " + line.Method)
}

// callerOf names a caller as well as the line can.
func callerOf(line *audit.Line) string {
	return text(cmp.Or(line.Person, line.Subject, line.Client, line.Caller))
}

// appendDuration writes at most five characters, up to 99 hours.
func appendDuration(b []byte, d time.Duration) []byte {
	switch {
	case d < time.Millisecond:
		return append(b, "<1ms"...)
	case d < time.Second:
		return append(strconv.AppendInt(b, d.Milliseconds(), 10), "ms"...)
	case d < time.Minute:
		return append(strconv.AppendFloat(b, d.Seconds(), 'f', 1, 64), 's')
	case d < 2*time.Hour:
		return append(strconv.AppendInt(b, int64(d.Minutes()), 10), 'm')
	}
	return append(strconv.AppendInt(b, int64(d.Hours()), 10), 'h')
}

func sizeText(bytes int) string {
	switch {
	case bytes < 1<<10:
		return fmt.Sprintf("%d B", bytes)
	case bytes < 1<<20:
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}
