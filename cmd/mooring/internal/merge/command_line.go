package merge

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/text/lazyregexp"
)

// A commandLine is an entry's command and arguments, with their references as they are written. The words of a
// line for a shell count as arguments.
type commandLine []string

func commandLineOf(s config.Server) commandLine {
	line := commandLine{s.Command.String()}
	for _, arg := range s.Args {
		if shellOption().MatchString(line[len(line)-1]) {
			line = append(line, strings.Fields(arg.String())...)
		} else {
			line = append(line, arg.String())
		}
	}
	return line
}

var (
	containerEngines = strings.Fields("docker podman nerdctl")
	// launchers run the package, module or script that an argument names.
	launchers = strings.Fields(`npx npm pnpm pnpx yarn bun bunx deno node tsx uv uvx pipx poetry python py
		go java dotnet dnx ruby php env sudo cmd sh bash zsh`)
	subcommands = strings.Fields("run exec dlx x tool container compose /c")
	// Most options of a launcher have no value, and most options of a container engine have one.
	launcherOptionsWithValue = strings.Fields(`--python --with --directory --project --index --index-url --env-file
		--extra-index-url --default-index --registry --prefix --cache --require --import -r -cp -e`)
	engineOptionWithoutValue = lazyregexp.New(
		`^(-[ditqPT]+|-[evp].+|--(rm|init|interactive|tty|detach|quiet|privileged|read-only))$`)

	// engineVariableOption matches two words with a NUL between them, of which the second ends in the name.
	engineVariableOption = lazyregexp.New(
		`(?:^|\x00)(?:(?:-[dit]*e|--env)[=\x00]([A-Za-z_]\w*)|-e([A-Z_][A-Z0-9_]*))$`)
	shellOption    = lazyregexp.New(`^(-[eil]?c|/c)$`)
	assignment     = lazyregexp.New(`^\w+=($|[^=])`)
	variableInText = lazyregexp.New(`\$\{?([A-Za-z_]\w*)`)
)

// programName returns python for /usr/bin/python3.12, and npx for C:\node\npx.cmd.
func programName(command string) string {
	name, _, _ := strings.Cut(lastSegment(command), ".")
	return strings.ToLower(strings.TrimRight(name, "0123456789"))
}

func lastSegment(name string) string { return path.Base(strings.ReplaceAll(name, `\`, "/")) }

// containerVariables returns the variables that a container engine is told to take from its own environment.
func (line commandLine) containerVariables() (names []string) {
	isEngine := func(word string) bool { return slices.Contains(containerEngines, programName(word)) }
	engine := slices.IndexFunc(line, isEngine)
	for i := engine + 1; engine >= 0 && i < len(line); i++ {
		match := engineVariableOption().FindStringSubmatch(line[i-1] + "\x00" + line[i])
		if match == nil {
			continue
		}
		// A key in a name's place is a mistake, and is not copied.
		if name := match[1] + match[2]; !redact.IsKey("", name) {
			names = append(names, name)
		}
	}
	return names
}

// packageName returns what the line runs: its command, or the package, script or image that the command is given.
func (line commandLine) packageName() string {
	isEngine := false
	for i := 0; i < len(line); i++ {
		switch word := line[i]; {
		case strings.HasPrefix(word, "-"):
			engineTakesValue := !strings.Contains(word, "=") && !engineOptionWithoutValue().MatchString(word)
			takesValue := isEngine && engineTakesValue || !isEngine && slices.Contains(launcherOptionsWithValue, word)
			if takesValue && i+1 < len(line) && !strings.HasPrefix(line[i+1], "-") {
				i++
			}
		case slices.Contains(subcommands, word), assignment().MatchString(word):
		case !isEngine && slices.Contains(containerEngines, programName(word)):
			isEngine = true
		case isEngine || !slices.Contains(launchers, programName(word)):
			return word
		}
	}
	return ""
}

// commonWords say nothing of whose credential a variable holds.
var commonWords = strings.Fields(`MCP SERVER SERVERS CLIENT API APP CLI SDK TOOL TOOLS SERVICE AGENT AI REMOTE LOCAL
	PROXY STDIO HTTP WEB MAIN INDEX RUN START MY THE FOR OF TO IO COM JS TS PY SH EXE DEV TEST PROD CODE CONFIG DATA
	FILE PATH URL ID USER ACCESS ACCOUNT PERSONAL PRIVATE PUBLIC SESSION ADMIN BOT OAUTH`)

// distinctiveWords returns the words of a name in upper case, less those that any server or credential may have.
func distinctiveWords(name string) []string {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return slices.DeleteFunc(strings.FieldsFunc(strings.ToUpper(name), isSeparator), func(word string) bool {
		isWord := len(word) > 1 && strings.ContainsFunc(word, unicode.IsLetter)
		return !isWord || slices.Contains(commonWords, word) || redact.CredentialName(word)
	})
}

// sharesAWord reports whether a variable has a word of a server's name or package. Of a package only the last
// segment and an npm scope count: that its source is on github.com gives it no claim to GITHUB_TOKEN.
func sharesAWord(s config.Server, variable string) bool {
	full := commandLineOf(s).packageName()
	name := lastSegment(full)
	if version := strings.IndexAny(name, "@:=#?$ "); version >= 0 {
		name = name[:version]
	}
	if scope, _, _ := strings.Cut(full, "/"); strings.HasPrefix(scope, "@") {
		name += scope
	}
	own := distinctiveWords(s.Name + " " + name)
	return slices.ContainsFunc(distinctiveWords(variable), func(word string) bool { return slices.Contains(own, word) })
}

// variablesInText returns each $NAME and ${NAME} that reaches a server as text, for it or a shell to fill in.
func variablesInText(s config.Server) (names []string) {
	for _, arg := range s.Args {
		text, _ := arg.Literal()
		for _, match := range variableInText().FindAllStringSubmatch(text, -1) {
			names = append(names, match[1])
		}
	}
	return names
}
