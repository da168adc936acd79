package process

import (
	"crypto/rand"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

const pipeBuffer = 64 << 10

// ownUserOnly admits no other account. The default would let everyone read.
var ownUserOnly = sync.OnceValues(func() (*windows.SecurityAttributes, error) {
	token, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, err
	}
	descriptor, err := windows.SecurityDescriptorFromString("D:P(A;OICI;GA;;;" + token.User.Sid.String() + ")")
	return securityAttributes(descriptor, 0), err
})

func securityAttributes(descriptor *windows.SECURITY_DESCRIPTOR, inherit uint32) *windows.SecurityAttributes {
	const size = uint32(unsafe.Sizeof(windows.SecurityAttributes{}))
	return &windows.SecurityAttributes{Length: size, SecurityDescriptor: descriptor, InheritHandle: inherit}
}

func newPipeName() string { return `\\.\pipe\jobgate-` + rand.Text() }

// newPipeInstance returns our end of a named pipe, for overlapped use.
func newPipeInstance(name string, flags, instances, inboundBuffer uint32) (windows.Handle, error) {
	security, err := ownUserOnly()
	if err != nil {
		return 0, err
	}
	return windows.CreateNamedPipe(wide(name), flags|windows.FILE_FLAG_OVERLAPPED,
		windows.PIPE_TYPE_BYTE|windows.PIPE_REJECT_REMOTE_CLIENTS, instances, pipeBuffer, inboundBuffer, 0, security)
}

// openPipe returns the two ends of one of the job's standard streams. The pipe
// has a name only because an anonymous one takes no deadlines.
func openPipe(toJob bool) (ours *os.File, theirs uintptr, err error) {
	access := uint32(windows.GENERIC_WRITE | windows.FILE_READ_ATTRIBUTES)
	if toJob {
		access = windows.GENERIC_READ | windows.FILE_WRITE_ATTRIBUTES
	}
	name := newPipeName()
	server, err := newPipeInstance(name, windows.PIPE_ACCESS_DUPLEX|windows.FILE_FLAG_FIRST_PIPE_INSTANCE, 1, pipeBuffer)
	if err != nil {
		return nil, 0, err
	}
	client, err := windows.CreateFile(wide(name), access, 0, securityAttributes(nil, 1), windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		_ = windows.CloseHandle(server)
		return nil, 0, err
	}
	return os.NewFile(uintptr(server), "job stream"), uintptr(client), nil
}

func closeJobEnd(handle uintptr) { _ = windows.CloseHandle(windows.Handle(handle)) }

func bytesWaiting(pipe uintptr) int {
	var count uint32
	_, _, _ = peekNamedPipe.Call(pipe, 0, 0, 0, uintptr(unsafe.Pointer(&count)), 0)
	return int(count)
}

// writeNow writes nothing, since a pipe here cannot say how much it would take at once.
func writeNow(*os.File, []byte) (written int) { return 0 }
