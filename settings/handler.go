package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Handler says which program runs the jobs of one type.
type Handler struct {
	Type string `key:"type" as:"name" is:"required"`
	// Fields are the values that the daemon takes from a job's metadata.
	Fields []JobField `key:"fields" unique:"Name"`
	// Command starts with an absolute path, or with a bare name to look up in PATH.
	Command      []string `key:"command" as:"command" is:"required"`
	Dir          string   `key:"dir" as:"path" default:"."`
	Env          []string `key:"env" as:"variable" is:"secret"` // NAME=value
	Prestart     bool     `key:"prestart" default:"false"`
	OnTerminated []string `key:"on_terminated" as:"command"`
	Progress     Progress `key:"progress"`
	// Result is ResultStdout or empty.
	Result      string        `key:"result" as:"name"`
	Timeout     time.Duration `key:"timeout" default:"0"`                  // 0: none
	MemoryLimit int64         `key:"memory_limit" as:"memory" default:"0"` // bytes; 0: none
	// Cores admits jobs in place of MaxNumberOfJobs and the CPU gate.
	Cores Cores `key:"cores" as:"name"`

	// Name and Description tell operators what the program is.
	Name        string `key:"name"`
	Description string `key:"description"`
	// Metadata is what the program reads when its job has none.
	Metadata string `key:"metadata"`
}

// EveryType is the type of a handler that serves all types listed for its machine, and untyped jobs.
const EveryType = "*"

// ResultStdout makes a program's standard output its job's result.
const ResultStdout = "stdout"

// Cores is what one job of a handler takes of its machine: a number, one of the
// two constants, or nothing.
type Cores string

const (
	// AllCores runs a job alone on its machine.
	AllCores Cores = "all"
	// FleetCores lets a job split itself into parts, which take one core each.
	FleetCores Cores = "fleet"
)

func (h *Handler) check() error {
	if err := h.Progress.check(); err != nil {
		return err
	}
	h.Cores = Cores(strings.ToLower(string(h.Cores)))
	if h.Cores != "" && h.Cores.Of(1) < 1 {
		return fmt.Errorf("cores is %.40q: expected a whole number from 1, all or fleet", h.Cores)
	}
	if h.Result = strings.ToLower(h.Result); h.Result != "" && h.Result != ResultStdout {
		return fmt.Errorf("result is %.40q: expected stdout", h.Result)
	}
	return h.checkPlaceholders()
}

// HasFiles reports whether the handler has an input or an output field.
func (h Handler) HasFiles() bool { return slices.ContainsFunc(h.Fields, JobField.IsFile) }

// Of returns how many of a machine's cores a job takes.
func (c Cores) Of(machine int) int {
	switch c {
	case AllCores:
		return machine
	case FleetCores:
		return 1
	}
	number, _ := strconv.Atoi(string(c))
	return min(number, machine)
}
