//go:build unix

package process

import (
	"os"
	"strings"
	"unsafe"
)

// hideSecrets keeps this process's environment and memory from other processes
// of its account, such as jobs.
func hideSecrets() {
	wipeEnvironmentBlock()
	forbidInspection()
}

// wipeEnvironmentBlock clears the variables that this process was started with,
// which /proc/PID/environ and `ps e` show. Go has its own copy of them, whereas
// os.Args points into the original, which the variables follow directly.
func wipeEnvironmentBlock() {
	variables := os.Environ()
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		_ = os.Setenv(name, value) // so that the C library has a copy too
	}
	// An empty string has no address.
	last, skipped := len(os.Args)-1, 0
	for ; last >= 0 && os.Args[last] == ""; last-- {
		skipped++
	}
	if last < 0 || len(variables) == 0 {
		return
	}
	next := unsafe.Add(unsafe.Pointer(unsafe.StringData(os.Args[last])), len(os.Args[last])+1+skipped)
	for *(*byte)(next) != 0 {
		length := 0
		for *(*byte)(unsafe.Add(next, length)) != 0 {
			length++
		}
		name, _, isVariable := strings.Cut(unsafe.String((*byte)(next), length), "=")
		// A supervisor of this process still needs the mark.
		if _, set := os.LookupEnv(name); isVariable && set && name != markName {
			clear(unsafe.Slice((*byte)(next), length))
		}
		next = unsafe.Add(next, length+1)
	}
}
