package workerd_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jobgate/jobgate/workerd/job"
)

// actorArgument makes the test binary play a job program. Its script is its other
// arguments, one step each; the step "stdin" plays the lines of the metadata.
const actorArgument = "act"

type actor struct {
	channel *bufio.ReadWriter
}

func (a *actor) play(steps []string) {
	for _, step := range steps {
		verb, argument, _ := strings.Cut(step, " ")
		if !a.speak(verb, argument) && !a.wait(verb, argument) {
			a.misbehave(verb, argument)
		}
	}
}

func (a *actor) speak(verb, argument string) bool {
	switch verb {
	case "stdin":
		script, _ := io.ReadAll(os.Stdin)
		a.play(strings.Split(string(script), "\n"))
	case "cat":
		_, _ = io.Copy(os.Stdout, os.Stdin)
	case "out":
		fmt.Print(unquote(argument))
	case "err":
		fmt.Fprint(os.Stderr, unquote(argument))
	case "env":
		fmt.Println(strings.Join(os.Environ(), "\n"))
	case "report":
		a.write(argument + "\n")
	case "write":
		a.write(argument)
	case "hear":
		line, _ := a.open().ReadString('\n')
		fmt.Print(line)
	case "save":
		_ = os.WriteFile(argument, []byte("result"), 0o600)
	case "mark":
		_ = os.WriteFile(filepath.Join("marks", argument+"."+strconv.Itoa(os.Getpid())), nil, 0o600)
	default:
		return false
	}
	return true
}

func (a *actor) wait(verb, argument string) bool {
	switch verb {
	case "await":
		for !exists(argument) {
			time.Sleep(5 * time.Millisecond)
		}
	case "sleep":
		length, _ := time.ParseDuration(argument)
		time.Sleep(length)
	case "hang":
		time.Sleep(time.Hour)
	case "repeat":
		for n := 0; !exists("release"); n++ {
			a.play([]string{strings.ReplaceAll(argument, "$n", strconv.Itoa(n)), "sleep 20ms"})
		}
	default:
		return false
	}
	return true
}

func (a *actor) misbehave(verb, argument string) {
	number, _ := strconv.Atoi(argument)
	switch verb {
	case "exit":
		os.Exit(number)
	case "first-attempt":
		if os.Getenv(job.EnvAttempt) == "1" {
			a.play([]string{argument})
		}
	case "unless-file":
		if !exists("release") {
			a.play([]string{argument})
		}
	case "ignore-term":
		signal.Ignore(syscall.SIGTERM)
	case "die":
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
	case "spin":
		for deadline := time.Now().Add(10 * time.Minute); time.Now().Before(deadline); {
			continue
		}
	case "flood":
		for range number {
			fmt.Print(strings.Repeat("x", 1<<20))
		}
	case "flood-reports":
		a.write(strings.Repeat("x", number))
	case "allocate":
		held := []byte(strings.Repeat("x", number<<20))
		defer fmt.Print(len(held))
		time.Sleep(time.Hour)
	case "fork":
		helper := exec.Command(os.Args[0], actorArgument, "ignore-term", "mark helper", "hang")
		helper.Stdout, helper.SysProcAttr = os.Stdout, detached()
		_ = helper.Start()
		a.play([]string{fmt.Sprintf("await marks/helper.%d", helper.Process.Pid)})
	}
}

func (a *actor) open() *bufio.ReadWriter {
	if a.channel == nil {
		file := os.NewFile(3, "channel")
		if name := os.Getenv(job.EnvChannel); strings.HasPrefix(name, `\\`) {
			file, _ = os.OpenFile(name, os.O_RDWR, 0)
		}
		a.channel = bufio.NewReadWriter(bufio.NewReader(file), bufio.NewWriter(file))
	}
	return a.channel
}

func (a *actor) write(text string) {
	_, _ = a.open().WriteString(text)
	_ = a.channel.Flush()
}

func unquote(text string) string {
	if plain, err := strconv.Unquote(text); err == nil {
		return plain
	}
	return text + "\n"
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
