package process

import (
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Windows needs no guardian: it ends a Job Object's processes when the last
// handle to it closes, and only this process has one.
func initialise() { hideSecrets() }

type spawner struct{}

func newSpawner(*slog.Logger, *workspace) (*spawner, error) { return &spawner{}, nil }

func (*spawner) close() error { return nil }

func (*spawner) spawn(path string, spec Spec, streams *streams) (*tree, error) {
	l := launch{program: path, line: windows.ComposeCommandLine(spec.Command), dir: spec.Dir, handles: streams.jobEnds}
	l.environment = spec.environment(streams.variable)
	if extension := strings.ToLower(filepath.Ext(path)); extension == ".bat" || extension == ".cmd" {
		if err := l.throughCmd(spec.Command[1:]); err != nil {
			return nil, err
		}
	}
	object, err := newJobObject()
	if err != nil {
		return nil, fmt.Errorf("cannot make a Job Object: %w", err)
	}
	started, err := l.start(object)
	if err != nil {
		_ = windows.CloseHandle(object)
		if errors.Is(err, windows.ERROR_BAD_EXE_FORMAT) {
			err = fmt.Errorf("%s is not a program or a batch file; put its interpreter first in the command: %w", path, err)
		}
		return nil, err
	}
	_ = windows.CloseHandle(started.Thread)
	return &tree{pid: int(started.ProcessId), main: started.Process, object: object}, nil
}

// launch holds the arguments of CreateProcess.
type launch struct {
	program, line, dir string
	environment        []string
	handles            []uintptr
}

// throughCmd makes cmd.exe run the program, a batch file. cmd.exe has quoting
// rules of its own, under which an ordinary command line is cut at any & or |.
func (l *launch) throughCmd(arguments []string) error {
	words := []string{`"` + l.program + `"`}
	for _, argument := range arguments {
		if argument == "" || strings.ContainsAny(argument, " \t\"&()<>^|,;=") {
			argument = `"` + strings.ReplaceAll(argument, `"`, `""`) + `"`
		}
		words = append(words, argument)
	}
	line := strings.Join(words, " ")
	if strings.ContainsAny(line, "\r\n") || strings.Count(line, "%") > 1 {
		return errors.New("cmd.exe cannot pass a line break or a pair of % signs to a batch file; give such text in a variable")
	}
	system, err := windows.GetSystemDirectory()
	l.program = filepath.Join(system, "cmd.exe")
	l.line = `cmd.exe /d /v:off /s /c "` + line + `"`
	return err
}

// attributeJobList is PROC_THREAD_ATTRIBUTE_JOB_LIST, of Windows 10 and later.
const attributeJobList = 0x0002000D

// start creates the process already inside its Job Object, which os/exec cannot
// do. Assigning it afterwards would leave a moment in which the death of this
// process strands it.
func (l *launch) start(object windows.Handle) (started windows.ProcessInformation, err error) {
	attributes, err := windows.NewProcThreadAttributeList(2)
	if err != nil {
		return started, err
	}
	defer attributes.Delete()
	const size = unsafe.Sizeof(object)
	if err := errors.Join(
		attributes.Update(attributeJobList, unsafe.Pointer(&object), size),
		attributes.Update(windows.PROC_THREAD_ATTRIBUTE_HANDLE_LIST, unsafe.Pointer(&l.handles[0]), uintptr(len(l.handles))*size),
	); err != nil {
		return started, err
	}
	startup := windows.StartupInfoEx{ProcThreadAttributeList: attributes.List()}
	startup.Cb = uint32(unsafe.Sizeof(startup))
	startup.Flags = windows.STARTF_USESTDHANDLES
	startup.StdInput, startup.StdOutput, startup.StdErr =
		windows.Handle(l.handles[0]), windows.Handle(l.handles[1]), windows.Handle(l.handles[2])

	// A hidden console of its own keeps the terminal's Ctrl-C away from the job.
	const flags = windows.CREATE_NO_WINDOW | windows.CREATE_UNICODE_ENVIRONMENT | windows.EXTENDED_STARTUPINFO_PRESENT
	err = windows.CreateProcess(wide(l.program), wide(l.line), nil, nil, true, flags,
		environmentBlock(l.environment), wide(l.dir), &startup.StartupInfo, &started)
	runtime.KeepAlive(l)
	return started, err
}

// wide gives nil for the empty string.
func wide(text string) *uint16 {
	if text == "" {
		return nil
	}
	return &utf16.Encode([]rune(text + "\x00"))[0]
}

// environmentBlock sorts by name, as Windows requires.
func environmentBlock(variables []string) *uint16 {
	name := func(variable string) string {
		name, _, _ := strings.Cut(variable, "=")
		return strings.ToUpper(name)
	}
	slices.SortFunc(variables, func(a, b string) int { return strings.Compare(name(a), name(b)) })
	return wide(strings.Join(variables, "\x00") + "\x00")
}
