package process

import (
	"runtime"

	"golang.org/x/sys/windows"
)

// hideSecrets denies everyone the reading of this process's memory, which holds
// its environment, and the ways around that. The debug privilege overrides it.
func hideSecrets() {
	const denied = windows.PROCESS_VM_READ | windows.PROCESS_VM_WRITE | windows.PROCESS_CREATE_THREAD | windows.PROCESS_DUP_HANDLE
	self := windows.CurrentProcess()
	descriptor, err := windows.GetSecurityInfo(self, windows.SE_KERNEL_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return
	}
	allowed, _, err := descriptor.DACL()
	if err != nil || allowed == nil {
		return
	}
	everyone, _ := windows.CreateWellKnownSid(windows.WinWorldSid)
	var pinner runtime.Pinner
	pinner.Pin(everyone)
	defer pinner.Unpin()
	list, err := windows.ACLFromEntries([]windows.EXPLICIT_ACCESS{{
		AccessPermissions: denied, AccessMode: windows.DENY_ACCESS,
		Trustee: windows.TRUSTEE{TrusteeForm: windows.TRUSTEE_IS_SID, TrusteeValue: windows.TrusteeValueFromSID(everyone)},
	}}, allowed)
	if err == nil {
		_ = windows.SetSecurityInfo(self, windows.SE_KERNEL_OBJECT, windows.DACL_SECURITY_INFORMATION, nil, nil, list, nil)
	}
}
