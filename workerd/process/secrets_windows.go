package process

import (
	"runtime"

	"golang.org/x/sys/windows"
)

// hideSecrets denies this process's own account the reading of its memory, which
// holds its environment. The debug privilege overrides that.
func hideSecrets() {
	token, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return
	}
	self := windows.CurrentProcess()
	descriptor, err := windows.GetSecurityInfo(self, windows.SE_KERNEL_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return
	}
	allowed, _, err := descriptor.DACL()
	if err != nil || allowed == nil {
		return
	}
	var pinner runtime.Pinner
	pinner.Pin(token.User.Sid)
	defer pinner.Unpin()
	list, err := windows.ACLFromEntries([]windows.EXPLICIT_ACCESS{{
		AccessPermissions: windows.PROCESS_VM_READ, AccessMode: windows.DENY_ACCESS,
		Trustee: windows.TRUSTEE{TrusteeForm: windows.TRUSTEE_IS_SID, TrusteeValue: windows.TrusteeValueFromSID(token.User.Sid)},
	}}, allowed)
	if err == nil {
		_ = windows.SetSecurityInfo(self, windows.SE_KERNEL_OBJECT, windows.DACL_SECURITY_INFORMATION, nil, nil, list, nil)
	}
}
