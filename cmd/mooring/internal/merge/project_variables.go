package merge

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/fspath"
)

// This file keeps the credentials in a project's variables_file out of its repository.

// checkProjectVariables refuses a variables_file that the person has not trusted, or that would be committed.
func (t *Target) checkProjectVariables(path string) error {
	const remedy = "so it gets no credential; use the keychain"
	_, missing := os.Lstat(path)
	waits := slices.ContainsFunc(t.Config.Waiting(), func(p config.ProjectPart) bool { return p.Name == variablesKey })
	file, err := edit.Read(path)
	switch {
	case err != nil:
		return err
	case waits:
		return fmt.Errorf("the variables_file of %s waits for trust, %s, or run mooring trust", t.file.Path, remedy)
	case t.variablesFile() == "" && missing == nil:
		return fmt.Errorf("%s is there already and is not the project's variables_file, %s", path, remedy)
	case !fspath.Within(file.Target(), filepath.Dir(t.file.Path)) || file.IsLink():
		return fmt.Errorf("%s is a link or is outside the project, %s", path, remedy)
	case gitAgrees(path, "ls-files", "--error-unmatch"):
		return fmt.Errorf("git tracks %s, %s", path, remedy)
	}
	return nil
}

// gitAgrees reports whether a git command succeeds for a file. It is false without git, and outside a repository.
func gitAgrees(path string, args ...string) bool {
	args = slices.Concat([]string{"-c", "core.fsmonitor=false"}, args, []string{"--", filepath.Base(path)})
	git := exec.Command("git", args...)
	git.Dir = filepath.Dir(path)
	return git.Run() == nil
}

// ignoreInGit adds a file to the .gitignore beside it, unless git ignores the file already.
func ignoreInGit(e *edit.Editor, path string) error {
	ignored, err := edit.Read(filepath.Join(filepath.Dir(path), ".gitignore"))
	line := "/" + filepath.Base(path)
	switch {
	case err != nil:
		return err
	case ignored.IsLink():
		return fmt.Errorf("%s is a link, which git does not follow; use the keychain", ignored.Path)
	case gitAgrees(path, "check-ignore", "--quiet"), strings.HasSuffix("\n"+string(ignored.Content), "\n"+line+"\n"):
		return nil
	}
	_, err = e.Write(ignored, edit.Append(ignored.Content, line+"\n"))
	return err
}
