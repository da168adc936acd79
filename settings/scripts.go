package settings

import (
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

var (
	// A launcher runs the program that its arguments name.
	launcher = regexp.MustCompile(`^(env|sudo|doas|nice|nohup|ionice|chrt|taskset|timeout|time|stdbuf|setsid|setpriv|prlimit|xargs|xvfb-run|busybox|npx)$`)
	// launcherSetting is an argument of a launcher that cannot be the program: an option, a number or a variable.
	launcherSetting = regexp.MustCompile(`^(-|\d|\w+=)`)
	// An interpreter's first operand is a script or names one. What follows is data.
	interpreter = regexp.MustCompile(`^((a|ba|da|z|k|mk|c|tc|fi)?sh|(python|pypy|perl|ruby|php|lua)[\d.]*|py|node(js)?|[gm]?awk|sed|mono|dotnet)$`)
	// A joiner makes one script of all its arguments.
	joiner = regexp.MustCompile(`^(cmd|ssh|su|runuser|watch|wsl|.*\.(bat|cmd))$`)
	// These match a program and an option of its own whose value is the next word.
	launcherOption    = regexp.MustCompile(` (-[ugCsko]|--(user|group|chdir))$`)
	interpreterOption = regexp.MustCompile(`^(\w*sh ([-+][a-z]*[oO]|--rcfile)|py\S* -[WX]|(perl|ruby)\S* -I|(ruby\S*|node(js)?) (-r|--require)|\w*awk -[vF]|php\S* -d)$`)
	// scriptOption is followed by a script, which some interpreters take more than once.
	scriptOption = regexp.MustCompile(`^(-[a-z]*[ceE]|--(eval|expression|command))$`)
)

// codeIn returns the words of a command that name a program or are read as a
// script, and what to call the last of them.
func codeIn(command []string) (code []string, what string) {
	if len(command) == 0 {
		return nil, ""
	}
	program, arguments := programName(command[0]), command[1:]
	switch {
	case joiner.MatchString(program):
		return command, "a command line that " + shown(command[0]) + " reads again"
	case program == "pwsh" || program == "powershell":
		return command[:powerShellCode(command)], "the script of " + program
	case interpreter.MatchString(program):
		return command[:1+scriptEnd(program, arguments)], "the script of " + program
	case launcher.MatchString(program):
		start := firstOperand(program, arguments, launcherSetting, launcherOption)
		if own := arguments[:start]; slices.Contains(own, "-S") || program == "sudo" && (slices.Contains(own, "-i") || slices.Contains(own, "-s")) {
			return command, "a command line that " + program + " reads again"
		}
		code, what = codeIn(arguments[start:])
		return append([]string{command[0]}, code...), what
	}
	// Other wrappers, such as flock and docker, may run a shell too.
	for i, word := range arguments {
		if i+1 < len(arguments) && interpreter.MatchString(programName(word)) && scriptOption.MatchString(arguments[i+1]) {
			code, what = codeIn(arguments[i:])
			return append([]string{command[0]}, code...), what
		}
	}
	return command[:1], "the program's name"
}

// programName has no folder and no .exe. On Windows, a name such as npm can stand for a batch file.
func programName(word string) string {
	if runtime.GOOS == "windows" {
		if found, err := exec.LookPath(word); err == nil {
			word = found
		}
	}
	return strings.TrimSuffix(strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:]), ".exe")
}

var option = regexp.MustCompile(`^[-+]`)

func firstOperand(program string, arguments []string, skipped, valueOption *regexp.Regexp) (i int) {
	for ; i < len(arguments) && skipped.MatchString(arguments[i]); i++ {
		if valueOption.MatchString(program + " " + arguments[i]) {
			i++
		}
	}
	return min(i, len(arguments))
}

// scriptEnd is how many of an interpreter's arguments come before the script's own.
func scriptEnd(program string, arguments []string) int {
	end := min(firstOperand(program, arguments, option, interpreterOption)+1, len(arguments))
	for end > 1 && end+1 < len(arguments) && arguments[end] == arguments[end-2] && scriptOption.MatchString(arguments[end]) {
		end += 2
	}
	return end
}

// powerShellCode is how many words are code. Only the arguments after -File NAME are not.
func powerShellCode(command []string) int {
	for i, word := range command {
		if word = strings.ToLower(word); word == "-c" || strings.HasPrefix(word, "-com") {
			break
		} else if word == "-f" || word == "-file" {
			return min(i+2, len(command))
		}
	}
	return len(command)
}
