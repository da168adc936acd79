package process

import (
	"os"

	"golang.org/x/sys/windows"
)

// Tests play the clients of a job's channel themselves.
func init() {
	inTree := isMember
	isMember = func(t *tree, pipe windows.Handle) bool {
		var pid uint32
		_ = windows.GetNamedPipeClientProcessId(pipe, &pid)
		return int(pid) == os.Getpid() || inTree(t, pipe)
	}
}
