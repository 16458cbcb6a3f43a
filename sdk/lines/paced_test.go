package lines_test

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/sdk/lines"
)

// The clock here is synctest's, which only a sleep moves.
func TestOnlyWhatIsNoMessageIsSlowed(t *testing.T) {
	const mib = 1 << 20
	for name, test := range map[string]struct {
		text    string
		message bool
		want    time.Duration
	}{
		"messages":        {strings.Repeat("x", mib), true, 0},
		"an endless line": {strings.Repeat("x", mib), false, 2 * time.Second},
		"short lines":     {strings.Repeat("\n", mib/64), true, 2 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				src, began := new(strings.Reader), time.Now()
				r := lines.NewPaced(src, mib)
				for range 69 {
					src.Reset(test.text)
					expect.Equal(t, expect.Value(io.Copy(io.Discard, r))(t), int64(len(test.text)))
					if test.message {
						r.FoundMessage()
					}
				}
				expect.Equal(t, time.Since(began).Round(time.Second/10), test.want)
			})
		})
	}
}
