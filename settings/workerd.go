package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Workerd holds the settings of the worker daemon.
type Workerd struct {
	// Name picks this machine's worker settings. The default is the host name.
	Name string `key:"name" as:"name"`
	// GatewayURL makes the daemon work through that gateway's WorkerService.svc,
	// with no access to the store. It may hold Basic credentials.
	GatewayURL string `key:"gateway_url" as:"gateway_url" is:"secret"`
	// Listen is where a daemon without a gateway answers probes and scrapes. Empty: nowhere.
	Listen string `key:"listen" as:"listen"`
	// CancelGrace is the time that a job gets to stop by itself before it is killed.
	CancelGrace time.Duration `key:"cancel_grace" default:"30s"`
	// Lease is the silence after which a worker counts as lost. Too short, and
	// a network hiccup runs jobs twice; too long, and a dead machine's jobs wait.
	Lease time.Duration `key:"lease" default:"15s" min:"1s"`
	// Drain is the time that running jobs get to finish when the daemon stops.
	Drain time.Duration `key:"drain" default:"0"`
	// MaxJobs caps the jobs of all types on this machine. At 0 only CPU-gated
	// types are capped, at four jobs a core.
	MaxJobs int `key:"max_jobs" default:"0"`
	// Cores is how many cores the handlers that declare cores share. At 0 it is
	// all that the machine or its container allows.
	Cores    int       `key:"cores" default:"0"`
	Handlers []Handler `key:"handlers" unique:"Type"`
}

// Handler says which program runs the jobs of one type.
type Handler struct {
	// Type "*" stands for every type listed for this machine, and untyped jobs.
	Type string `key:"type" as:"name" is:"required"`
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
	return nil
}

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

// checkTransport refuses what a daemon cannot do through a gateway.
func (c *Config) checkTransport() error {
	const refusal = "%s needs the store itself: set redis.url in place of workerd.gateway_url"
	switch {
	case c.Workerd.GatewayURL == "":
	case len(c.Folders) > 0:
		return fmt.Errorf(refusal, "folders")
	case slices.ContainsFunc(c.Workerd.Handlers, func(h Handler) bool { return h.Cores == FleetCores }):
		return fmt.Errorf(refusal, "cores: fleet")
	}
	return nil
}
