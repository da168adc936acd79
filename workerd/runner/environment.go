package runner

import (
	"net/url"
	"os"
	"regexp"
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

// systemVariable matches those that any program may need, and that are no secret even if a password equals one.
var systemVariable = regexp.MustCompile(`^((SUDO_)?USER|LOGNAME|USER(NAME|DOMAIN)|(HOST|COMPUTER)NAME|HOME|PATH|PWD|SHELL|SHLVL|TERM|TZ|LANG|LC_\w+)$`)

// Environment is what jobs inherit: this process's own, without the settings and credentials of some configurations.
func Environment(configs ...*settings.Config) []string {
	var secrets, secretNames []string
	for _, config := range configs {
		secrets, secretNames = append(secrets, secretsIn(config)...), append(secretNames, config.SecretVariables...)
	}
	isSecret := func(value string) bool { return value != "" && slices.Contains(secrets, value) }
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		if name = strings.ToUpper(name); systemVariable.MatchString(name) {
			return false
		}
		// Deployments often build a setting from a variable of their own naming, so values count too.
		return strings.HasPrefix(name, "JOBGATE_") || slices.Contains(jobVariables, name) || slices.Contains(process.TempVariables, name) ||
			slices.ContainsFunc(secretNames, func(secret string) bool { return strings.EqualFold(secret, name) }) ||
			slices.ContainsFunc(append(passwordsIn(value), value), isSecret)
	})
	// Python would keep its output back until it ends, and look hung. It comes first, so that any other value wins.
	return append([]string{"PYTHONUNBUFFERED=1"}, inherited...)
}

func secretsIn(config *settings.Config) []string {
	gateway := config.Gateway
	secrets := slices.Concat([]string{gateway.AdminToken, gateway.MetricsToken},
		passwordsIn(config.Redis.URL), passwordsIn(config.Workerd.GatewayURL), passwordsIn(config.Legacy.URL))
	for _, user := range slices.Concat(gateway.JobService.Users, gateway.WorkerService.Users) {
		secrets = append(secrets, user.Password)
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
