package output

import (
	"regexp"
	"slices"
	"strings"
)

// rank is how likely a line is to name the cause of a failure.
type rank int

const (
	frame     rank = iota - 1 // a line of a stack trace
	ordinary                  // any other line
	suspect                   // it has a word that errors have
	errorLine                 // it calls itself an error
	exception                 // a runtime's line for an exception or a panic
)

var (
	// suspectWords also keep most lines from the patterns below, which are slower.
	suspectWords = []string{
		"error", "exception", "fatal", "panic", "fail", "critical", "abort", "cannot", "can't", "could not", "couldn't", "unable", "invalid",
		"unknown", "unrecognized", "unsupported", "no such", "not found", "missing", "denied", "refused", "no space", "out of memory",
		"timed out", "overflow", "segmentation", "corrupt",
	}
	exceptionPattern = regexp.MustCompile(
		`^(Unhandled [Ee]xception[.:] +\S|Exception in thread "|panic: |fatal error: |thread '.*panicked at |Stack overflow\.|[\w.$]+(Error|Exception)( [\[(]\w+[\])])?: )`)
	errorPattern = regexp.MustCompile(`\b(ERROR|FATAL|CRITICAL)\b|(?i:^(error|fatal)\b|(error|exception|fatal)( \w+)?: |[\[="@] ?(error|fatal)[\]"/ ])`)
	// harmlessPattern is for warnings, and for counts such as "0 errors" and "failed=0".
	harmlessPattern = regexp.MustCompile(`(?i)^.{0,40}(warning\b|\b(warn|debug)\b)|\b(0|no) (error|fail)|(errors?|failed|failures)[=:] ?0(\s|,|$)`)
)

// ranker ranks the lines of one stream in their order.
type ranker struct{ inPythonTrace bool }

func (r *ranker) rank(line string) rank {
	code := strings.TrimLeft(line, " \t")
	indented := len(code) < len(line)
	switch {
	case indented && (r.inPythonTrace || strings.HasPrefix(code, `File "`)):
		r.inPythonTrace = true
		return frame
	case r.inPythonTrace:
		// Python names the exception after the frames, and its class can have any name.
		r.inPythonTrace = false
		return exception
	case indented && (strings.HasPrefix(code, "at ") || line[0] == '\t' && strings.Contains(code, ".go:")):
		return frame
	}
	lower := strings.ToLower(line)
	switch {
	case !slices.ContainsFunc(suspectWords, func(word string) bool { return strings.Contains(lower, word) }):
		return ordinary
	case exceptionPattern.MatchString(line):
		return exception
	case harmlessPattern.MatchString(line):
		return ordinary
	case errorPattern.MatchString(line):
		return errorLine
	}
	return suspect
}

// aboveFrames returns the rank of a line that turns out to be followed by a stack trace.
func aboveFrames(l line) rank {
	switch {
	case l.rank == frame || strings.HasPrefix(l.text, "Traceback "):
		return l.rank
	case strings.HasPrefix(l.text, "Error"): // Node's
		return exception
	}
	return max(l.rank, suspect)
}
