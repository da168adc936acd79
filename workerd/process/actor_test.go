package process_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/jobgate/jobgate/workerd/job"
	"github.com/jobgate/jobgate/workerd/process"
)

// The test binary plays the job: "act" is followed by steps, each a word and
// perhaps an argument. A step that starts another process gives it the steps
// inside its argument, separated by commas (then semicolons, then bars).
var steps = map[string]func(argument string){
	"say":      func(text string) { fmt.Println(text) },
	"complain": func(text string) { fmt.Fprintln(os.Stderr, text) },
	"pid":      func(string) { fmt.Println(os.Getpid()) },
	"handles":  func(string) { fmt.Println(os.Stdin.Fd(), os.Stdout.Fd(), os.Getenv(job.EnvChannel)) },
	"cat":      func(string) { must(io.Copy(os.Stdout, os.Stdin)) },
	"await":    func(string) { _, _ = os.Stdin.Read(make([]byte, 1)) },
	"env":      func(name string) { fmt.Println(os.Getenv(name)) },
	"dir":      func(string) { fmt.Println(must(os.Getwd())) },
	"exit":     func(code string) { os.Exit(number(code)) },
	"hang":     func(string) { time.Sleep(lifetime) },
	"crash":    func(string) { crash() },
	"deaf":     func(string) { signal.Ignore(syscall.SIGTERM) },
	"write":    func(size string) { must(os.Stdout.Write(make([]byte, number(size)))) },
	"report":   func(line string) { must(fmt.Fprintln(channel(os.O_WRONLY), line)) },
	"mutter":   func(text string) { must(fmt.Fprint(channel(os.O_WRONLY), text)) },
	"hear": func(count string) {
		lines := bufio.NewReader(channel(os.O_RDONLY))
		for range number(count) {
			fmt.Print(must(lines.ReadString('\n')))
		}
	},
	"spin": func(string) {
		for start := time.Now(); time.Since(start) < lifetime; {
			continue
		}
	},
	"burn": func(milliseconds string) {
		for ownCPUTime() < time.Duration(number(milliseconds))*time.Millisecond {
			continue
		}
	},
	"flood": func(string) {
		block, reports := bytes.Repeat([]byte("flood\n"), 1000), channel(os.O_WRONLY)
		for start := time.Now(); time.Since(start) < lifetime; {
			must(os.Stdout.Write(block))
			must(os.Stderr.Write(block))
			must(reports.Write(block))
		}
	},
	"hold": func(mebibytes string) { held = bytes.Repeat([]byte{1}, number(mebibytes)<<20) },
}

func init() {
	steps["fork"] = func(script string) { check(actor(script).Start()) }
	steps["run"] = func(script string) { check(actor(script).Run()) }
	steps["detach"] = func(script string) { check(detached(actor(script)).Start()) }
	steps["vanish"] = func(script string) {
		command := detached(actor(script))
		command.Env = []string{}
		check(command.Start())
	}
	steps["data"] = func(folder string) { dataDir = folder }
	steps["track"] = func(folder string) { must(ownSupervisor().Track(folder)) }
	steps["measure"] = func(script string) {
		p := must(ownSupervisor().Start(acting(split(script)...)))
		_, _ = p.Stdout.Read(make([]byte, 1))
		p.Kill()
		fmt.Println(p.Exit().CPUTime.Milliseconds(), p.Exit().PeakMemory>>20)
	}
	steps["supervise"] = func(script string) {
		p := must(ownSupervisor().Start(acting(split(script)...)))
		_, _ = p.Stdin().WriteString("go") // the job may have ended
		go io.Copy(os.Stdout, p.Stdout)    //nolint:errcheck // it ends with this process
	}
}

// lifetime ends actors that a failing test has left behind.
const lifetime = 2 * time.Minute

var (
	held          []byte
	dataDir       string
	ownSupervisor = sync.OnceValue(func() *process.Supervisor {
		return must(process.NewSupervisor(slog.New(slog.DiscardHandler), dataDir))
	})
)

func act(script []string) {
	for _, step := range script {
		name, argument, _ := strings.Cut(step, " ")
		steps[name](argument)
	}
	syscall.Exit(0) // os.Exit would linger under the race detector
}

var self = must(os.Executable())

func acting(script ...string) process.Spec {
	return process.Spec{Command: append([]string{self, "act"}, script...), Env: inherited()}
}

func inherited() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(process.TempVariables, name)
	})
}

func split(script string) []string {
	parts := strings.Split(script, ",")
	for i, part := range parts {
		parts[i] = strings.NewReplacer(";", ",", "|", ";").Replace(part)
	}
	return parts
}

func actor(script string) *exec.Cmd {
	command := exec.Command(self, acting(split(script)...).Command[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	return command
}

func number(text string) int { return must(strconv.Atoi(text)) }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(errors.Join(errors.New("the actor failed"), err))
	}
}
