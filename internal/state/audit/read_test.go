package audit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/state/audit"
	"github.com/mooring/mooring/internal/testing/expect"
)

func rawLine(tool string) string {
	const form = `{"version":1,"time":"2026-01-02T03:04:05Z","tool":%q,"decision":"allowed","outcome":"ok"}`
	return fmt.Sprintf(form, tool)
}

func collect(tools *[]string) audit.Visit {
	return func(e *audit.Entry) error {
		*tools = append(*tools, e.Method+" "+e.Tool[:min(len(e.Tool), 10)])
		return nil
	}
}

func TestTornAndForeignLinesAreSkippedAndCounted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	bad := []string{
		rawLine("torn")[:50], "plain text", `{"level":"info"}`, "[]", "\x00\xff\x00", rawLine("a") + rawLine("b"),
		strings.Replace(rawLine("later"), `"version":1`, `"version":3`, 1),
		strings.Replace(rawLine("odd"), `"ok"`, `7`, 1), strings.Repeat("[", 100_000),
		strings.Replace(rawLine("deep"), `"tool"`, `"arguments":`+strings.Repeat("[", 5<<20), 1),
		rawLine(strings.Repeat("x", 33<<20)),
	}
	long := rawLine("long" + strings.Repeat("g", 1<<20))
	expect.Written(t, path, rawLine("first")+"\r\n\n"+strings.Join(bad, "\n")+"\n"+long+"\n"+rawLine("unended"))
	reader := expect.Value(audit.OpenFile(path))(t)
	defer reader.Close()
	var tools []string
	expect.OK(t, reader.All(collect(&tools)))
	expect.Equal(t, tools, []string{"tools/call first", "tools/call longgggggg", "tools/call unended"})
	expect.Equal(t, reader.Skipped, len(bad))
}

func TestAFollowerWaitsForTheEndOfALineAndSurvivesRotation(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows renames no file that is open")
	}
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	expect.Written(t, path, rawLine("a")[:20])
	reader := expect.Value(audit.OpenFile(path))(t)
	defer reader.Close()
	var tools []string
	expect.OK(t, reader.Next(collect(&tools)))
	expect.Written(t, path, rawLine("a")+"\n"+rawLine("b")+"\n")
	expect.OK(t, os.Rename(path, path+".1"))
	expect.Written(t, path, rawLine("rotated")+"\n")
	expect.OK(t, reader.Next(collect(&tools)))
	expect.Written(t, path, rawLine("cut")+"\n")
	expect.OK(t, reader.Next(collect(&tools)))
	expect.Equal(t, tools, []string{"tools/call a", "tools/call b", "tools/call rotated", "tools/call cut"})
	expect.Equal(t, reader.Skipped, 0)
}
