package workerd

import (
	"net/url"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/workerd/job"
	"github.com/jobgate/jobgate/workerd/process"
)

var jobVariables = []string{
	job.EnvID, job.EnvType, job.EnvUserToken, job.EnvAttempt, job.EnvProgressRate, job.EnvTerminated, job.EnvChannel,
	job.EnvCores, job.EnvParent, job.EnvPart,
}

// inheritedEnvironment is the daemon's own, without its settings and credentials.
func inheritedEnvironment(config *settings.Config) []string {
	secrets := secretsIn(config)
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		name = strings.ToUpper(name)
		// Deployments often build a setting from a variable of their own naming.
		return strings.HasPrefix(name, "JOBGATE_") || slices.Contains(jobVariables, name) || slices.Contains(process.TempVariables, name) ||
			slices.ContainsFunc(append(passwordsIn(value), value), func(s string) bool { return s != "" && secrets[s] })
	})
}

func secretsIn(config *settings.Config) map[string]bool {
	gateway := config.Gateway
	secrets := map[string]bool{gateway.AdminToken: true, gateway.MetricsToken: true}
	for _, password := range slices.Concat(passwordsIn(config.Redis.URL), passwordsIn(config.Workerd.GatewayURL), passwordsIn(config.Legacy.URL)) {
		secrets[password] = true
	}
	for _, user := range slices.Concat(gateway.JobService.Users, gateway.WorkerService.Users) {
		secrets[user.Password] = true
	}
	return secrets
}

func passwordsIn(address string) []string {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil
	}
	password, _ := parsed.User.Password()
	return []string{password, parsed.Query().Get("password")}
}

// spec describes a handler's process. Without facts, it is one that waits for its job.
func (d *Daemon) spec(handler *settings.Handler, command []string, facts *job.Facts) process.Spec {
	return process.Spec{
		Command: command, Dir: handler.Dir, Env: slices.Concat(d.environment, handler.Env, factVariables(facts)),
		LongestReport: longestReport(d.store.Limits()),
	}
}

func factVariables(facts *job.Facts) (variables []string) {
	if facts == nil {
		return nil
	}
	set := func(name, value string) {
		if fitsEnvironment(value) {
			variables = append(variables, name+"="+value)
		}
	}
	set(job.EnvID, facts.ID)
	set(job.EnvType, facts.Type)
	set(job.EnvAttempt, strconv.Itoa(facts.Attempt))
	set(job.EnvProgressRate, strconv.Itoa(facts.ProgressRate))
	if facts.UserToken != nil {
		set(job.EnvUserToken, *facts.UserToken)
	}
	if facts.Cores > 0 {
		set(job.EnvCores, strconv.Itoa(facts.Cores))
	}
	if facts.Part > 0 {
		set(job.EnvParent, facts.Parent)
		set(job.EnvPart, strconv.Itoa(facts.Part))
	}
	if facts.Terminated != "" {
		set(job.EnvTerminated, string(facts.Terminated))
	}
	return variables
}

// fitsEnvironment keeps out what would make the start fail, and so would let one
// job stop its whole type. The report channel carries every fact anyway.
func fitsEnvironment(value string) bool {
	longest := 100 << 10
	if runtime.GOOS == "windows" {
		longest = 32_000
	}
	return len(value) <= longest && !strings.Contains(value, "\x00")
}
