package merge

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/joho/godotenv"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
)

const (
	variablesKey         = "variables_file"
	defaultVariablesFile = "mooring.env"
)

// A variablesFile gathers the lines that are to be added to a config's variables_file.
type variablesFile struct {
	path        string
	stored      map[string]string
	added       []string
	isInProject bool
	// refusal, if set, is why the file may get no credential.
	refusal error
}

func (t *Target) openVariablesFile(path string) (*variablesFile, error) {
	f := &variablesFile{path: path, isInProject: t.Layer.IsProject()}
	if f.isInProject {
		if f.refusal = t.checkProjectVariables(path); f.refusal != nil {
			return f, nil //nolint:nilerr // An entry without credentials can still be added.
		}
	}
	var err error
	if f.stored, err = config.ReadDotenv(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	return f, nil
}

// CredentialsFile returns the file to which literal credentials move. The target must have been opened with one.
func (t *Target) CredentialsFile() string { return t.credentials.file.path }

// add takes all the named values or none.
func (f *variablesFile) add(names []string, values map[string]string) error {
	if f.refusal != nil && len(names) > 0 {
		return f.refusal
	}
	var lines []string
	for _, name := range names {
		if _, isStored := f.stored[name]; isStored {
			continue
		}
		line, err := dotenvLine(name, values[name])
		if err != nil {
			return err
		}
		lines = append(lines, line)
	}
	f.added = append(f.added, lines...)
	return nil
}

func (f *variablesFile) write(e *edit.Editor) error {
	if f.added == nil {
		return nil
	}
	if f.isInProject {
		if err := ignoreInGit(e, f.path); err != nil {
			return err
		}
	}
	file, err := edit.Read(f.path)
	if err != nil {
		return err
	}
	file.Private = true
	_, err = e.Write(file, edit.Append(file.Content, strings.Join(f.added, "")))
	return err
}

// dotenvLine takes the first way of quoting that reads back as the value.
func dotenvLine(name, value string) (string, error) {
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(value)
	plain := strings.NewReplacer("$", "_") // As in config.ReadDotenv, a $ is nothing special.
	for _, written := range []string{"'" + value + "'", `"` + escaped + `"`, value} {
		line := name + "=" + written + "\n"
		read, err := godotenv.Unmarshal(plain.Replace(line))
		if err == nil && len(read) == 1 && read[name] == plain.Replace(value) && !strings.Contains(line, "\r") {
			return line, nil
		}
	}
	return "", fmt.Errorf("a variables_file cannot hold the value of %s; use the keychain", name)
}
