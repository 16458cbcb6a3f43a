package ref

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"github.com/mooring/mooring/internal/text/lazyregexp"
)

// Native has ${VAR}, ${VAR:-default}, ${file:PATH}, ${secret:STORE:KEY}, ${personal:NAME}, ${home()},
// ${project()} and ${project_name()}, and $${ for a literal. It is how a value is shown, and written in Go.
func Native() Syntax {
	return Syntax{escapes: true, read: func(body string) (Part, error) {
		if path, ok := strings.CutPrefix(body, "file:"); ok && !strings.HasPrefix(path, "-") {
			return ToFile(path)
		}
		if rest, ok := strings.CutPrefix(body, "secret:"); ok && !strings.HasPrefix(rest, "-") {
			store, key, _ := strings.Cut(rest, ":")
			return ToSecret(store, key)
		}
		if name, ok := strings.CutPrefix(body, "personal:"); ok && !strings.HasPrefix(name, "-") {
			return ToPersonal(name)
		}
		if name, isCall := strings.CutSuffix(body, "()"); isCall {
			if part, known := Function(name); known {
				return part, nil
			}
		}
		return withDefault(body)
	}}
}

// Fisk has ${VAR} and ${file:PATH}.
func Fisk() Syntax {
	return Syntax{read: func(body string) (Part, error) {
		if path, ok := strings.CutPrefix(body, "file:"); ok {
			return ToFile(path)
		}
		return Named(body)
	}}
}

// Hermes has ${VAR}, ${env:VAR} and the editors' built-in variables.
func Hermes(workspace string) Syntax {
	return Syntax{read: func(body string) (Part, error) {
		body = strings.TrimSpace(body)
		if part, ok := builtin(body, workspace); ok {
			return part, nil
		}
		if strings.Contains(body, ":-") {
			return Part{}, errors.New("a reference has no default in this format; write ${VAR}, and set it in .env")
		}
		return Named(strings.TrimSpace(strings.TrimPrefix(body, "env:")))
	}}
}

// JSON has ${VAR}, ${VAR:-default}, ${env:VAR}, ${input:id} and the editors'
// built-in variables. An empty workspace stands for the project.
func JSON(workspace string) Syntax {
	return Syntax{read: func(body string) (Part, error) {
		if part, ok := builtin(body, workspace); ok {
			return part, nil
		}
		if id, ok := strings.CutPrefix(body, "input:"); ok && id != "" {
			return input(id)
		}
		return withDefault(strings.TrimPrefix(body, "env:"))
	}}
}

// WithDefaults gives variables that have no default the one in defaults, unless that is empty.
func (x Syntax) WithDefaults(defaults map[string]string) Syntax {
	read := x.read
	x.read = func(body string) (Part, error) {
		part, err := read(body)
		if fallback := defaults[part.Text]; part.Kind == Variable && !part.HasDefault && fallback != "" {
			part.Default, part.HasDefault = fallback, true
		}
		return part, err
	}
	return x
}

// WithFiles adds ${file:PATH}.
func (x Syntax) WithFiles() Syntax {
	read := x.read
	x.read = func(body string) (Part, error) {
		if path, ok := strings.CutPrefix(body, "file:"); ok && !strings.HasPrefix(path, "-") {
			return ToFile(path)
		}
		return read(body)
	}
	return x
}

// Leaving makes ${NAME} plain text for some names. Any other form of reference to them, such as ${env:NAME}, stays one.
func (x Syntax) Leaving(isLeft func(name string) bool) Syntax {
	if read := x.read; read != nil {
		x.read = func(body string) (Part, error) {
			part, err := read(body)
			if part.Kind == Variable && part.Text == body && isLeft(body) {
				return Part{Text: "${" + body + "}"}, nil
			}
			return part, err
		}
	}
	return x
}

const identifier = `([A-Za-z_]\w*)`

var (
	bareForm          = lazyregexp.New(`\$` + identifier)
	bareOrEscapedForm = lazyregexp.New(`\\?\$` + identifier)
	gooseForm         = lazyregexp.New(`\$\{\s*` + identifier + `\s*\}|\$` + identifier)
	opencodeForm      = lazyregexp.New(`\{(env|file):([^}]+)\}`)
	continueForm      = lazyregexp.New(`\$\{\{\s*([^}\s]+)\s*\}\}`)
	shellForm         = lazyregexp.New("\\\\[$`\\\\]|`|" + `\$\(|\$\{[^}]*\}?|\$` + identifier)
)

// WithBareNames adds $VAR. One that is unset or empty stays as written if keep.
// Otherwise it is empty, and a backslash before it makes it plain text.
func (x Syntax) WithBareNames(keep bool) Syntax {
	x.other = bareOrEscapedForm()
	if keep {
		x.other = bareForm()
	}
	x.readOther = func(groups []string) (Part, error) {
		if text, escaped := strings.CutPrefix(groups[0], `\`); escaped {
			return Part{Text: text}, nil
		}
		part, err := emptyIfUnset(groups[1])
		if keep {
			part.Default = groups[0]
		}
		return part, err
	}
	return x
}

// DevContainer adds the variables of devcontainer.json to [JSON]. The container
// is taken to be wherever Mooring runs.
func DevContainer(workspace string) Syntax {
	return Syntax{read: func(body string) (Part, error) {
		kind, rest, _ := strings.Cut(body, ":")
		switch kind {
		case "localWorkspaceFolder", "containerWorkspaceFolder":
			return Part{Text: workspace}, nil
		case "localWorkspaceFolderBasename", "containerWorkspaceFolderBasename":
			return Part{Text: filepath.Base(workspace)}, nil
		case "env", "localEnv", "containerEnv":
			variable, fallback, _ := strings.Cut(rest, ":")
			part, err := emptyIfUnset(variable)
			part.Default = fallback
			return part, err
		}
		return JSON(workspace).read(body)
	}}
}

// Opencode has {env:VAR}, which is empty if unset, and {file:PATH}, whose path goes through locate.
func Opencode(locate func(path string) string) Syntax {
	return Syntax{other: opencodeForm(), readOther: func(groups []string) (Part, error) {
		if groups[1] == "file" {
			return ToFile(locate(groups[2]))
		}
		return emptyIfUnset(groups[2])
	}}
}

// Continue has ${{ secrets.VAR }} and ${{ inputs.id }}.
func Continue() Syntax {
	return Syntax{other: continueForm(), readOther: func(groups []string) (Part, error) {
		kind, id, _ := strings.Cut(groups[1], ".")
		switch kind {
		case "secrets":
			return Named(id)
		case "inputs":
			return input(id)
		}
		return Part{}, errors.New("a reference is ${{ secrets.NAME }} or ${{ inputs.NAME }}")
	}}
}

// Goose has $VAR and ${VAR} for the known names. Any other is plain text.
func Goose(known map[string]Part) Syntax {
	return Syntax{other: gooseForm(), readOther: func(groups []string) (Part, error) {
		if part, ok := known[cmp.Or(groups[1], groups[2])]; ok {
			return part, nil
		}
		return Part{Text: groups[0]}, nil
	}}
}

var errCommand = errors.New("no command is run to fill in a value; put its output in a variable, and write $NAME")

// Shell has what a here-document does, except commands: $VAR and ${VAR}, which are
// empty if unset, ${VAR:-default}, ${VAR:?message} and escapes with a backslash.
func Shell() Syntax {
	return Syntax{other: shellForm(), readOther: func(groups []string) (Part, error) {
		match := groups[0]
		body, closed := strings.CutSuffix(strings.TrimPrefix(match, "${"), "}")
		switch {
		case groups[1] != "":
			return emptyIfUnset(groups[1])
		case match[0] == '\\':
			return Part{Text: match[1:]}, nil
		case match == "`", match == "$(":
			return Part{}, errCommand
		case !closed:
			return Part{}, errUnclosed
		case strings.Contains(body, "$"):
			return Part{}, errNested
		}
		if variable, _, required := strings.Cut(body, ":?"); required {
			return Named(variable)
		}
		variable, fallback, _ := strings.Cut(body, ":-")
		if strings.Contains(variable, "-") {
			return Part{}, errors.New("a default follows :- here, as in ${NAME:-default}")
		}
		part, err := emptyIfUnset(variable)
		part.Default = fallback
		return part, err
	}}
}

func emptyIfUnset(variable string) (Part, error) {
	part, err := Named(variable)
	part.HasDefault = true
	return part, err
}

// input stands for a value that the file's owner would prompt for.
func input(id string) (Part, error) { return Named("MOORING_INPUT_" + VariableName(id)) }

func withDefault(body string) (Part, error) {
	name, fallback, found := strings.Cut(body, ":-")
	part, err := Named(name)
	part.Default, part.HasDefault = fallback, found
	return part, err
}

func builtin(name, workspace string) (Part, bool) {
	switch name {
	case "userHome":
		return Part{Kind: Home}, true
	case "workspaceFolder":
		if workspace == "" {
			return Part{Kind: Project}, true
		}
		return Part{Text: workspace}, true
	case "workspaceFolderBasename":
		if workspace == "" {
			return Part{Kind: ProjectName}, true
		}
		return Part{Text: filepath.Base(workspace)}, true
	case "pathSeparator", "/":
		return Part{Text: string(filepath.Separator)}, true
	}
	return Part{}, false
}
