// Package testplugin lets a test binary play a plugin, well or badly. The part
// follows from the name that it is started under: mooring-plugin-PART.
package testplugin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/sdk"
	"github.com/mooring/mooring/sdk/serve"
)

// Link makes the test binary the plugin of a part in dir, and returns its path.
func Link(t testing.TB, dir, part string) string {
	t.Helper()
	path := launch.InFolder(dir, part)
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, path)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Main plays a part and exits, if this process was started as a plugin. Call it in TestMain.
func Main() {
	part, ok := launch.NameOf(os.Args[0])
	if !ok {
		return
	}
	switch part {
	case "quits":
	case "crashes":
		fmt.Fprintln(os.Stderr, "no licence for", os.Getenv("LICENCE"))
		os.Exit(7)
	case "panics":
		recurse(20)
	case "chats":
		fmt.Println("Welcome!")
		sleep()
	case "hangs":
		sleep()
	case "newer-handshake":
		fmt.Println("1|2|unix|/nowhere|grpc")
		sleep()
	case "empty":
		serve.Main(serve.Plugin{Name: part})
	case "dlp":
		serve.Main(serve.Plugin{Name: part, Policy: policy{}})
	case "signer":
		serve.Main(serve.Plugin{Name: part, Version: "1", Auth: &signer{}})
	case "witness":
		serve.Main(serve.Plugin{Name: part, Version: "1", Auth: &witness{}})
	case "heedless":
		serve.Main(serve.Plugin{Name: part, Version: "1", Transport: heedless{}})
	case "tcp", "bare", "newer", "clings", "nameless", "bad-schema", "no-service", "default-limit":
		serveBare(part)
	default:
		serve.Main(serve.Plugin{Name: "good", Version: "1.2.3", Auth: &auth{Header: "Authorization"}, Approver: approver{}})
	}
	os.Exit(0)
}

// sleep is bounded, in case a failing test leaves the process behind.
func sleep() { time.Sleep(3 * time.Minute) }

func recurse(depth int) {
	if depth == 0 {
		panic("out of order")
	}
	recurse(depth - 1)
}

type auth struct {
	Token  string `json:"token" mooring:"secret" jsonschema:"What to send"`
	Header string `json:"header,omitempty"`
	// Act is a way to go wrong when asked for credentials.
	Act   string `json:"act,omitempty"`
	Retry struct {
		Times int    `json:"times,omitempty"`
		PIN   string `json:"pin,omitempty" mooring:"secret"`
	} `json:"retry,omitzero"`
}

func (a *auth) Credentials(_ context.Context, server sdk.Server, _ sdk.Request) (sdk.Credentials, error) {
	credentials := sdk.Credentials{Headers: http.Header{a.Header: {a.Token}}}
	switch a.Act {
	case "complain":
		fmt.Println("trying", a.Token)
		return sdk.Credentials{}, errors.New(a.Token + " has expired")
	case "die":
		fmt.Fprintln(os.Stderr, "dying with", a.Token)
		os.Exit(9)
	case "spawn": // The ID is that of a child which would run on.
		child := &exec.Cmd{Path: os.Args[0], Args: []string{launch.FilePrefix + "hangs"}}
		if err := child.Start(); err != nil {
			return credentials, err
		}
		credentials.ID = strconv.Itoa(child.Process.Pid)
	case "pry": // The header names each plugin whose login it can read.
		credentials.Headers[a.Header] = nil
		for _, plugin := range []string{"good", "oauth-cimd"} {
			if _, err := os.ReadFile(filepath.Join(server.StateDir, "..", plugin, "login")); err == nil {
				credentials.Headers[a.Header] = append(credentials.Headers[a.Header], plugin)
			}
		}
	case "name-build": // The script that starts the plugin has set the variable.
		credentials.Headers["X-Build"] = []string{os.Getenv("BUILD")}
	case "identify":
		credentials.ID = strconv.Itoa(os.Getpid())
	}
	return credentials, nil
}

type approver struct{}

// Approve allows every call. For the word "whoami" in its arguments, it names the caller as the one who did.
func (approver) Approve(_ context.Context, call sdk.Approval) (sdk.Decision, error) {
	if bytes.Contains(call.Arguments, []byte("whoami")) {
		who := fmt.Sprintf("%s %s %s %s", call.Subject, call.SubjectName, call.Claims, call.Client)
		return sdk.Decision{Allow: true, By: who}, nil
	}
	return sdk.Decision{Allow: true}, nil
}

// policy acts on the words "deny", "ask" and "die" in arguments, and "withhold" in a result. It replaces Mask in both.
type policy struct {
	Mask string `json:"mask"`
	With string `json:"with"`
}

func (p policy) CheckCall(_ context.Context, call sdk.Call) (sdk.Verdict, error) {
	has := func(word string) bool { return bytes.Contains(call.Arguments, []byte(word)) }
	if has("die") {
		os.Exit(9)
	} else if has("deny whoami") {
		who := fmt.Sprintf("%s %s %s %s", call.Subject, call.SubjectName, call.Claims, call.Client)
		return sdk.Verdict{Deny: true, Reason: who}, nil
	}
	return sdk.Verdict{Deny: has("deny"), Ask: has("ask"), Reason: "It has a word.", Replacement: p.masked(call.Arguments)}, nil
}

func (p policy) CheckResult(_ context.Context, _ sdk.Call, result json.RawMessage) (sdk.Verdict, error) {
	return sdk.Verdict{Deny: bytes.Contains(result, []byte("withhold")), Reason: "It has a word.", Replacement: p.masked(result)}, nil
}

func (p policy) masked(data []byte) []byte {
	return bytes.ReplaceAll(data, []byte(p.Mask), []byte(p.With+os.Getenv("BUILD")))
}
