package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

func readProc(pid int, name string) ([]byte, error) {
	return os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
}

// Fields of /proc/PID/stat, numbered as in proc_pid_stat(5).
const (
	statState      = 3
	statParent     = 4
	statSession    = 6
	statUserTime   = 14 // then system time, and both for the children that were waited for
	statStarted    = 22
	statResident   = 24
	statCodeStart  = 26
	statStackStart = 28
)

type stat []string

func readStat(pid int) (stat, error) {
	text, err := readProc(pid, "stat")
	if err != nil {
		return nil, err
	}
	// The name before the last bracket may hold anything, brackets too.
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	if len(fields) <= statStackStart-statState {
		return nil, fmt.Errorf("/proc/%d/stat is cut short", pid)
	}
	return fields, nil
}

func (s stat) zombie() bool { return s[0] == "Z" || s[0] == "X" }

func (s stat) number(field int) uint64 {
	number, _ := strconv.ParseUint(s[field-statState], 10, 64)
	return number
}

func inspect(pid int) (entry, bool) {
	s, err := readStat(pid)
	if err != nil {
		return entry{}, false
	}
	return entry{
		pid: pid, parent: int(s.number(statParent)), session: int(s.number(statSession)),
		started: s.number(statStarted), zombie: s.zombie(),
	}, true
}

func resident(pid int) (int64, error) {
	s, err := readStat(pid)
	if err != nil {
		return 0, err
	}
	return int64(s.number(statResident)) * int64(os.Getpagesize()), nil
}

func cpuTimeOf(pid int) (total time.Duration, err error) {
	const tick = time.Second / 100 // USER_HZ, on every machine that Go supports
	s, err := readStat(pid)
	if err != nil {
		return 0, err
	}
	for i := range 4 {
		total += time.Duration(s.number(statUserTime+i)) * tick
	}
	return total, nil
}

func ownPeak() (int64, error) {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return 0, err
	}
	kibibytes, err := strconv.ParseInt(wordAfter(status, "\nVmHWM:"), 10, 64)
	return kibibytes << 10, err
}

func wordAfter(text []byte, label string) string {
	_, rest, _ := bytes.Cut(text, []byte(label))
	for word := range bytes.FieldsSeq(rest) {
		return string(word)
	}
	return ""
}

func numbers(words []string) (list []int) {
	for _, word := range words {
		if number, err := strconv.Atoi(word); err == nil {
			list = append(list, number)
		}
	}
	return list
}

func numberedEntries(path string) []int {
	folder, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	return numbers(names)
}

func allProcesses() []int { return numberedEntries("/proc") }

// mainThreadChildren stays open, since it is read whenever a job ends. It fails
// on a kernel that was built without CONFIG_PROC_CHILDREN.
var mainThreadChildren = sync.OnceValues(func() (*os.File, error) {
	return os.Open(fmt.Sprintf("/proc/self/task/%d/children", os.Getpid()))
})

// childLister returns a way to list the children of any process.
func childLister() func(parent int) []int {
	if _, err := mainThreadChildren(); err != nil {
		return childrenByTable()
	}
	return func(parent int) (children []int) {
		for _, thread := range numberedEntries(fmt.Sprintf("/proc/%d/task", parent)) {
			list, _ := readProc(parent, fmt.Sprintf("task/%d/children", thread))
			children = append(children, numbers(strings.Fields(string(list)))...)
		}
		return children
	}
}
