package process

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

var otherTempFolders []string

func makePrivateFolder(path string) error {
	security, err := ownUserOnly()
	if err == nil {
		err = windows.CreateDirectory(wide(path), security)
	}
	if err != nil {
		return &os.PathError{Op: "mkdir", Path: path, Err: err}
	}
	return nil
}

// isOwnFolder accepts a group of this account too: what an administrator makes
// belongs to Administrators.
func isOwnFolder(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.IsDir() {
		return false
	}
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return false
	}
	owner, _, err := descriptor.Owner()
	if err != nil || owner == nil {
		return false
	}
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	member, _ := windows.Token(0).IsMember(owner)
	return member || err == nil && owner.Equals(user.User.Sid)
}

// lockFolder opens a file in the folder, and shares it with nobody.
func lockFolder(path string) (*os.File, error) {
	path = filepath.Join(path, "lock")
	handle, err := windows.CreateFile(wide(path), windows.GENERIC_WRITE, 0, nil, windows.OPEN_ALWAYS, 0, 0)
	if err != nil {
		return nil, &os.PathError{Op: "lock", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

var rename = os.Rename
