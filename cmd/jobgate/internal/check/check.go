// Package check finds what would keep jobgate from working with some settings. It changes nothing.
package check

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jobgate/jobgate/compat/contract"
	"github.com/jobgate/jobgate/gateway/access"
	"github.com/jobgate/jobgate/settings"
)

// Level is how grave a finding is.
type Level string

// The levels.
const (
	Fine    Level = "ok"
	Warning Level = "warning"
	Error   Level = "error"
)

// Finding is the result of one test.
type Finding struct {
	Level   Level  `json:"level"`
	Subject string `json:"subject"`
	Message string `json:"message"`
}

// Report is all that a check found.
type Report struct {
	OK      bool   `json:"ok"` // no finding is an Error
	Machine string `json:"machine"`
	// Source is where the machine's worker settings come from: "published", "own" or "defaults".
	Source   string    `json:"source"`
	Types    []Type    `json:"types"`
	Findings []Finding `json:"findings"`
}

// Run checks a configuration file as if it were that of a machine. Both may be empty, for the defaults.
func Run(ctx context.Context, file, machine string) *Report {
	r := &Report{OK: true, Types: []Type{}}
	config, err := settings.Load(file)
	if err != nil {
		r.add(Error, "settings", "%v", err)
		return r
	}
	r.add(Fine, "settings", "%s", cmp.Or(config.File, "There is no config.yaml here, so the defaults apply."))
	config.Workerd.Name = cmp.Or(machine, config.Workerd.Name)
	r.Machine = config.Workerd.Name
	r.checkGateway(config.Gateway)
	controls := r.checkStore(ctx, config)
	if controls.Paused {
		r.add(Warning, "machine", "%s is paused. To end that: jobgate workers resume %[1]s", r.Machine)
	}
	r.checkTypes(config.Workerd, r.chooseWorkers(config, controls.Settings))
	r.checkPaths(config)
	r.checkFolders(config.Folders)
	return r
}

func (r *Report) add(level Level, subject, format string, values ...any) {
	r.OK = r.OK && level != Error
	r.Findings = append(r.Findings, Finding{level, subject, fmt.Sprintf(format, values...)})
}

func (r *Report) checkGateway(gateway settings.Gateway) {
	if !gateway.JobService.IsSet() && access.BeyondLoopback(gateway.Listen) {
		r.add(Error, "gateway", "It will not start on %s, beyond loopback, until gateway.job_service has allow or users.", gateway.Listen)
	}
	if gateway.WorkerService.WSDL != "" {
		if _, err := contract.Adopt(gateway.WorkerService); err != nil {
			r.add(Error, "gateway", "gateway.worker_service.wsdl: %v", err)
		}
	}
	if gateway.TLS.CertFile == "" {
		return
	}
	switch pair, err := gateway.TLS.KeyPair(); {
	case err != nil:
		r.add(Error, "gateway", "gateway.tls: %v", err)
	case time.Now().After(pair.Leaf.NotAfter):
		r.add(Error, "gateway", "Its certificate expired on %s.", pair.Leaf.NotAfter.Format(time.DateOnly))
	default:
		r.add(Fine, "gateway", "Its certificate lasts until %s.", pair.Leaf.NotAfter.Format(time.DateOnly))
	}
}
