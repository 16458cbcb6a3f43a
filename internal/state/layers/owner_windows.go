package layers

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

var errNotAFolder = windows.ERROR_DIRECTORY

func systemFile() string {
	return filepath.Join(cmp.Or(programData(), `C:\ProgramData`), "mooring", FileName)
}

// programData does not come from the environment, which the user could change.
func programData() string {
	folder, _ := windows.KnownFolderPath(windows.FOLDERID_ProgramData, 0)
	return folder
}

// CheckOwn refuses a file that belongs to neither this user nor the administrators.
func CheckOwn(path string) error {
	owner, err := ownerOf(path)
	if err != nil || isAdministrator(owner) {
		return err
	}
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err == nil && !owner.Equals(user.User.Sid) {
		return errors.New("it belongs to another user")
	}
	return err
}

// CheckManaged refuses a file that does not belong to the administrators, since any user can make one in that folder.
func CheckManaged(path string) error {
	owner, err := ownerOf(path)
	if err == nil && !isAdministrator(owner) {
		return errors.New("it must belong to the Administrators group")
	}
	return err
}

func isAdministrator(owner *windows.SID) bool {
	return owner.IsWellKnown(windows.WinBuiltinAdministratorsSid) || owner.IsWellKnown(windows.WinLocalSystemSid)
}

func ownerOf(path string) (*windows.SID, error) {
	security, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return nil, &os.PathError{Op: "stat", Path: path, Err: err}
	}
	owner, _, err := security.Owner()
	return owner, err
}
