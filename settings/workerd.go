package settings

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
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
	Cores    int           `key:"cores" default:"0"`
	Handlers []Handler     `key:"handlers" unique:"Type"`
	Paths    []PathMapping `key:"paths"`
}

// PathMapping is a folder that jobs' inputs and outputs may lie in.
type PathMapping struct {
	// From is how clients spell the folder, such as \\files\scans or S:. It may be empty.
	From string `key:"from" as:"name"`
	To   string `key:"to" as:"path" is:"required"`
}

var clientFolder = regexp.MustCompile(`^(/|\\\\[^\\/]|[A-Za-z]:($|[\\/]))[^\pC]*$`)

func (m *PathMapping) check() error {
	if m.From != "" && !clientFolder.MatchString(m.From) {
		return fmt.Errorf(`from is "%s": expected a path such as '\\files\scans' or 'S:', in single quotes`, shown(m.From))
	}
	return nil
}

// checkDaemon refuses what a daemon cannot do through a gateway, or without any folder for its jobs' files.
func (c *Config) checkDaemon() error {
	const refusal = "%s needs the store itself: set redis.url in place of workerd.gateway_url"
	switch {
	case len(c.Workerd.Paths)+len(c.Folders) == 0 && slices.ContainsFunc(c.Workerd.Handlers, Handler.HasFiles):
		return errors.New("a handler has input or output fields, so list the folders that its files may lie in under workerd.paths, as in [{to: /mnt/scans}]")
	case c.Workerd.GatewayURL == "":
	case len(c.Folders) > 0:
		return fmt.Errorf(refusal, "folders")
	case slices.ContainsFunc(c.Workerd.Handlers, func(h Handler) bool { return h.Cores == FleetCores }):
		return fmt.Errorf(refusal, "cores: fleet")
	}
	return nil
}
