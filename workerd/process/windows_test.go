//go:build windows

package process_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/windows"

	"github.com/jobgate/jobgate/workerd/job"
	"github.com/jobgate/jobgate/workerd/process"
)

func channel(access int) *os.File { return must(os.OpenFile(os.Getenv(job.EnvChannel), access, 0)) }

func detached(command *exec.Cmd) *exec.Cmd {
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
	return command
}

var crashed = process.Exit{Code: -1073741819}

// crash ends as an access violation does, which Go would catch.
func crash() {
	check(windows.TerminateProcess(windows.CurrentProcess(), uint32(windows.STATUS_ACCESS_VIOLATION)))
}

func ownCPUTime() time.Duration {
	var unused, kernel, user windows.Filetime
	check(windows.GetProcessTimes(windows.CurrentProcess(), &unused, &unused, &kernel, &user))
	return time.Duration(kernel.LowDateTime+user.LowDateTime) * 100
}

func exists(pid int) bool {
	handle, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return false
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // it was only read from
	return must(windows.WaitForSingleObject(handle, 0)) != windows.WAIT_OBJECT_0
}

func underWine() bool {
	return windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil
}

// countDescriptors leaves out threads and events, of which Go's runtime makes
// more as it likes.
func countDescriptors(*testing.T) (count int) {
	for handle := windows.Handle(4); handle < 1<<14; handle += 4 {
		var flags uint32
		if status, _, _ := getHandleInformation.Call(uintptr(handle), uintptr(unsafe.Pointer(&flags))); status == 0 {
			continue
		}
		const objectTypeInformation = 2
		info := new(struct {
			name windows.NTUnicodeString
			_    [512]byte
		})
		_, _, _ = queryObject.Call(uintptr(handle), objectTypeInformation, uintptr(unsafe.Pointer(info)), unsafe.Sizeof(*info), 0)
		switch info.name.String() {
		case "File", "Job", "Process", "IoCompletion":
			count++
		}
	}
	return count
}

var (
	getHandleInformation = windows.NewLazySystemDLL("kernel32.dll").NewProc("GetHandleInformation")
	queryObject          = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtQueryObject")
)

func assertNoJobProcesses(t *testing.T) {
	t.Helper()
	snapshot := must(windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0))
	defer windows.CloseHandle(snapshot) //nolint:errcheck // it was only read from
	e := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err := windows.Process32First(snapshot, &e); err == nil; err = windows.Process32Next(snapshot, &e) {
		if int(e.ParentProcessID) == os.Getpid() && strings.HasSuffix(self, windows.UTF16ToString(e.ExeFile[:])) {
			assert.False(t, exists(int(e.ProcessID)))
		}
	}
}

// holdStreams takes copies of a job's ends, as a process outside its Job Object might.
func holdStreams(t *testing.T, r running) (stdin, stdout, reports *os.File) {
	var in, out windows.Handle
	var name string
	must(fmt.Sscan(r.line(), &in, &out, &name))
	source := must(windows.OpenProcess(windows.PROCESS_DUP_HANDLE, false, uint32(r.PID())))
	defer windows.CloseHandle(source) //nolint:errcheck // it was only read from
	take := func(handle windows.Handle) *os.File {
		check(windows.DuplicateHandle(source, handle, windows.CurrentProcess(), &handle, 0, false, windows.DUPLICATE_SAME_ACCESS))
		file := os.NewFile(uintptr(handle), "held")
		t.Cleanup(func() { file.Close() })
		return file
	}
	return take(in), take(out), connect(t, name, os.O_WRONLY)
}

func connect(t *testing.T, name string, access int) *os.File {
	file := must(os.OpenFile(name, access, 0))
	t.Cleanup(func() { file.Close() })
	return file
}

func startWithChannel(t *testing.T) (running, string) {
	r := start(t, "env "+job.EnvChannel, "hang")
	return r, r.line()
}

func TestBatchFilesReportAndGetTheirArgumentsAsText(t *testing.T) {
	t.Parallel()
	const script = "@echo off\r\n" +
		"for /l %%i in (1,1,50) do echo {\"percent\":%%i}> %JOB_CHANNEL%\r\n" +
		"\"%ACTOR%\" act %1 %2 %3\r\n" +
		"exit /b 4\r\n"
	for _, name := range []string{"job.bat", "scan & send.CMD"} {
		r := startIn(t, supervise(t), process.Spec{
			Command: []string{writeProgram(t, name, script), "say a b", "say x&y|z", "dir"},
			Env:     append(os.Environ(), "ACTOR="+self),
		})
		reports := follow(t, r.Reports)
		for i := range 50 {
			require.Equal(t, fmt.Sprintf(`{"percent":%d}`, i+1), reports.line())
		}
		assert.Equal(t, "a b\nx&y|z\n"+must(os.Getwd())+"\n", r.rest())
		assert.Equal(t, 4, r.exit().Code)
	}
}

func TestArgumentsThatCmdWouldChangeAreRefused(t *testing.T) {
	t.Parallel()
	supervisor, script := supervise(t), writeProgram(t, "job.bat", "@echo %1\r\n")
	for _, argument := range []string{"%PATH%", "a\nb"} {
		_, err := supervisor.Start(process.Spec{Command: []string{script, argument}})
		require.ErrorContains(t, err, "cmd.exe cannot pass")
	}
}

func TestLinesKeepTheirOrderAcrossClients(t *testing.T) {
	t.Parallel()
	r, name := startWithChannel(t)
	steady := connect(t, name, os.O_WRONLY)
	go func() {
		for i := 0; i < 400; i += 2 {
			brief := must(os.OpenFile(name, os.O_WRONLY, 0))
			must(fmt.Fprintln(brief, i))
			brief.Close()
			must(fmt.Fprintln(steady, i+1))
		}
	}()
	reports := follow(t, r.Reports)
	for i := range 400 {
		require.Equal(t, fmt.Sprint(i), reports.line())
	}
}

func TestLinesOfClientsAtOnceAreNotMixed(t *testing.T) {
	t.Parallel()
	r, name := startWithChannel(t)
	var writers sync.WaitGroup
	for _, letter := range strings.Split("abcdefgh", "") {
		pipe := connect(t, name, os.O_WRONLY)
		writers.Go(func() {
			for range 10 {
				for _, piece := range []string{letter, strings.Repeat(letter, 99_999), "\n"} {
					must(io.WriteString(pipe, piece))
				}
			}
		})
	}
	reports := follow(t, r.Reports)
	for range 80 {
		line := reports.line()
		require.Equal(t, 100_000, strings.Count(line, line[:1]))
		require.Len(t, line, 100_000)
	}
	writers.Wait()
}

func TestEveryReaderGetsEveryLine(t *testing.T) {
	t.Parallel()
	r, name := startWithChannel(t)
	require.NoError(t, r.Send([]byte("facts")))
	early := follow(t, connect(t, name, os.O_RDONLY))
	assert.Equal(t, "facts", early.line())
	require.NoError(t, r.Send([]byte("stop")))
	assert.Equal(t, "stop", early.line())
	late := follow(t, connect(t, name, os.O_RDWR))
	assert.Equal(t, []string{"facts", "stop"}, []string{late.line(), late.line()})
}

func TestTheChannelAdmitsOnlyItsOwnUser(t *testing.T) {
	t.Parallel()
	_, name := startWithChannel(t)
	pipe := windows.Handle(connect(t, name, os.O_RDONLY).Fd())
	list, _, err := must(windows.GetSecurityInfo(pipe, windows.SE_KERNEL_OBJECT, windows.DACL_SECURITY_INFORMATION)).DACL()
	require.NoError(t, err)
	require.EqualValues(t, 1, list.AceCount)
	var entry *windows.ACCESS_ALLOWED_ACE
	require.NoError(t, windows.GetAce(list, 0, &entry))
	assert.Equal(t, must(windows.GetCurrentProcessToken().GetTokenUser()).User.Sid.String(), (*windows.SID)(unsafe.Pointer(&entry.SidStart)).String())
}

func killWithGuardian(_ *testing.T, daemon *exec.Cmd) {
	check(daemon.Process.Kill())
	_ = daemon.Wait()
}

func init() {
	steps["open-memory"] = func(pid string) {
		_, err := windows.OpenProcess(windows.PROCESS_VM_READ, false, uint32(number(pid)))
		fmt.Println(errors.Is(err, windows.ERROR_ACCESS_DENIED))
	}
}

func TestAJobCannotReadTheDaemonsMemory(t *testing.T) {
	t.Parallel()
	if !underWine() && windows.GetCurrentProcessToken().IsElevated() {
		t.Skip("an administrator may have the debug privilege")
	}
	assert.Equal(t, "true", start(t, fmt.Sprint("open-memory ", os.Getpid())).line())
}
