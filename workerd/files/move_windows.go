package files

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

const nonblocking = 0

// openIn opens a name in a folder without following a link, and fails while a program has it open to write.
func openIn(dir *os.File, name string, access uint32) (handle windows.Handle, err error) {
	object := windows.OBJECT_ATTRIBUTES{RootDirectory: windows.Handle(dir.Fd()), Attributes: windows.OBJ_CASE_INSENSITIVE}
	object.Length = uint32(unsafe.Sizeof(object))
	if object.ObjectName, err = windows.NewNTUnicodeString(name); err != nil {
		return 0, err
	}
	err = windows.NtCreateFile(&handle, access|windows.SYNCHRONIZE, &object, &windows.IO_STATUS_BLOCK{}, nil, 0,
		windows.FILE_SHARE_READ|windows.FILE_SHARE_DELETE, windows.FILE_OPEN,
		windows.FILE_OPEN_REPARSE_POINT|windows.FILE_SYNCHRONOUS_IO_NONALERT, 0, 0)
	return handle, plainError(err)
}

// renameInformation is FILE_RENAME_INFORMATION.
type renameInformation struct {
	replaceIfExists uint32
	dir             windows.Handle
	nameBytes       uint32
	name            [windows.MAX_PATH]uint16
}

// renameNew works on handles, since MoveFileEx would follow links in the paths.
func renameNew(fromDir *os.File, from string, toDir *os.File, to string) error {
	name, err := windows.UTF16FromString(to)
	if err != nil {
		return err
	}
	file, err := openIn(fromDir, from, windows.DELETE)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(file) }()
	request := renameInformation{dir: windows.Handle(toDir.Fd())}
	request.nameBytes = 2 * uint32(copy(request.name[:], name[:len(name)-1]))
	return plainError(windows.NtSetInformationFile(file, &windows.IO_STATUS_BLOCK{},
		(*byte)(unsafe.Pointer(&request)), uint32(unsafe.Sizeof(request)), windows.FileRenameInformation))
}

func plainError(err error) error {
	status, ok := errors.AsType[windows.NTStatus](err)
	switch {
	case !ok:
		return err
	case status == windows.STATUS_NOT_SAME_DEVICE:
		return ErrCrossDevice
	case status == windows.STATUS_SHARING_VIOLATION:
		return ErrInUse
	}
	return status.Errno()
}
