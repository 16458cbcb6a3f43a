package packages

import (
	"errors"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/sdk"
)

func parseLine(line string) (*Request, error) {
	words := strings.Fields(line)
	return Parse(&sdk.Command{Path: words[0], Args: words[1:]})
}

func TestTheFormsThatPeopleWriteAreRead(t *testing.T) {
	for line, want := range map[string]string{ // the request | the program | its arguments
		"npx -y pkg":                                         "pkg |  | ",
		"npx pkg@latest --port 1 -y":                         "pkg@latest |  | --port 1 -y",
		"/opt/node/bin/npx --yes @scope/pkg@1.2 .":           "@scope/pkg@1.2 |  | .",
		"npx -y -p a@^1 --package=@s/b tool x":               "a@^1 @s/b | tool | x",
		"npx -q -- pkg":                                      "pkg |  | ",
		"cmd /c npx -y pkg a":                                "pkg |  | a",
		`C:\Windows\cmd.exe /d /C npx.cmd pkg`:               "pkg |  | ",
		`C:\nodejs\NPX.CMD -y pkg`:                           "pkg |  | ",
		"npx --registry https://r.example --@s:registry=x p": "p |  | ",
		"npx --legacy-peer-deps pkg":                         "pkg --legacy-peer-deps |  | ",
		"uvx pkg --from x":                                   "pkg | pkg | --from x",
		"uvx pkg@1":                                          "pkg==1 | pkg | ",
		"uvx pkg@latest":                                     "pkg | pkg | ",
		"uvx.exe pkg[cli]==1":                                "pkg[cli]==1 | pkg | ",
		"uvx awslabs.core-server@latest":                     "awslabs.core-server | awslabs.core-server | ",
		"uvx --from pkg>=1,<2 -w a>1,<3,b[x,y] --with=c t":   "pkg>=1,<2 a>1,<3 b[x,y] c | t | ",
		"uv tool run -p 3.12 -i https://r.example pkg":       "pkg --python=3.12 | pkg | ",
	} {
		r, err := parseLine(line)
		if err != nil || r == nil {
			t.Errorf("%s: %v, %v", line, r, err)
			continue
		}
		expect.Equal(t, strings.Join(r.words(), " ")+" | "+r.program+" | "+strings.Join(r.args, " "), want)
	}
}

func TestAFormThatCannotBeLockedSaysWhyAndQuotesNoAddress(t *testing.T) {
	for line, reason := range map[string]string{
		"npx -y github:me/secret": "from git",
		"npx me/secret":           "from git",
		"npx pkg@npm:secret":      "from git",
		"npx ./secret":            "local path",
		"npx .":                   "local path",
		"npx secret.tgz":          "local path",
		"npx -c secret":           "the flag -c",
		"npx --no-install pkg":    "the flag --no-install",
		"npx --//secret.example/:_authToken=secret pkg": "the flag --",
		"npx -y": "no package",
		"npx -p": "no package",
		"uvx --from git+https://secret@x.example/r t": "from git",
		"uvx --with pkg@https://secret.example t":     "a URL",
		"uvx --from . t":                       "local path",
		"uvx --with a,,b t":                    "local path",
		"uvx --with-requirements secret.txt t": "the flag --with-requirements",
		"uvx python@3.12":                      "Python itself",
	} {
		_, err := parseLine(line)
		if _, ok := errors.AsType[*UnlockableError](err); !ok {
			t.Errorf("%s: %v", line, err)
			continue
		}
		expect.Contains(t, err.Error(), reason)
		expect.Lacks(t, err.Error(), "secret")
	}
}

func TestOtherCommandsAreNoRequest(t *testing.T) {
	for _, line := range []string{
		"node npx", "uv run pkg", "uv", "cmd", "cmd /c", "cmd /c npx pkg %HOME%", "cmd /c npx a && b",
	} {
		if r, err := parseLine(line); r != nil || err != nil {
			t.Errorf("%s: %v, %v", line, r, err)
		}
	}
}
