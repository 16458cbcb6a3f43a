package audit

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mooring/mooring/internal/text/printable"
)

// drawLine fills whatever fields a line has, so that the test knows of a new one.
func drawLine(t *rapid.T) (line Line) {
	for field, value := range reflect.ValueOf(&line).Elem().Fields() {
		if rapid.Bool().Draw(t, "lacks "+field.Name) {
			continue
		}
		text := rapid.String().Draw(t, field.Name)
		switch v := value.Addr().Interface().(type) {
		case *time.Time:
			*v = time.Unix(0, rapid.Int64Min(0).Draw(t, "time")).UTC()
		case *int:
			*v = len(text)
		case *float64:
			*v = float64(len(text)) / 1000
		case *bool:
			*v = true
		case *[]string:
			*v = []string{text, "second"}
		default:
			if value.Kind() == reflect.String {
				value.SetString(text)
			} else {
				object, _ := json.MarshalIndent(map[string]string{"key": text}, "", " ")
				value.SetBytes(object)
			}
		}
	}
	line.Version = requestVersion
	return line
}

func TestALineIsWrittenAsItsTagsSayAndCannotActOnATerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := drawLine(t)
		written := string(line.appendTo(nil))
		byTags, err := json.Marshal(line)
		var got, want map[string]any
		if err != nil || json.Unmarshal([]byte(written), &got) != nil || json.Unmarshal(byTags, &want) != nil {
			t.Fatalf("this is no JSON: %s", written)
		}
		if !reflect.DeepEqual(got, want) || printable.Text(written) != written || strings.Count(written, "\n") != 1 {
			t.Fatalf("got %swant %s", written, byTags)
		}
	})
}
