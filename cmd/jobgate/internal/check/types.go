package check

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/workerd"
	"github.com/jobgate/jobgate/workerd/process"
)

// Type is a job type that the machine has a handler or worker settings for.
type Type struct {
	settings.JobType
	// Listed is false if the worker settings do not give the machine this type.
	Listed bool `json:"listed"`
	// Handler is the type under workerd.handlers that serves it, or empty.
	Handler string `json:"handler"`
	// Program is empty if there is none, or if it cannot be run.
	Program string `json:"program"`
	// Cores is the handler's, and admits jobs in place of the worker settings.
	Cores settings.Cores `json:"cores,omitempty"`
}

// chooseWorkers returns the worker settings that a daemon would follow.
func (r *Report) chooseWorkers(config *settings.Config, encoded []byte) *settings.Workers {
	const subject = "workers"
	var published *settings.Workers
	if len(encoded) > 0 {
		var err error
		if published, err = settings.DecodeWorkers(encoded); err != nil {
			r.add(Error, subject, "%v", err)
		}
	}
	workers, ownPlace := config.Workers, cmp.Or(config.WorkersFile, config.File, "JOBGATE_WORKERS")
	if published != nil && len(published.Machines) > 0 {
		workers = published
	}
	if workers == nil || len(workers.Machines) == 0 {
		r.Source = "defaults"
		r.add(Fine, subject, "There are no worker settings, so %s runs each type with the defaults.", r.Machine)
		return workers
	}
	place := "from " + ownPlace
	if r.Source = "own"; workers == published {
		r.Source, place = "published", "as a gateway has published them"
	}
	r.checkMachineName(workers, place)
	if config.Workers != nil && !bytes.Equal(config.Workers.Encode(), workers.Encode()) {
		r.add(Warning, subject, "Those in %s differ, and do not count until a gateway publishes them.", ownPlace)
	}
	return workers
}

// checkMachineName is for a Workers.xml that was written for other machines.
func (r *Report) checkMachineName(workers *settings.Workers, place string) {
	const subject = "workers"
	short := func(name string) string { return tasks.Fold(strings.Split(name, ".")[0]) }
	var others []string
	namesake := ""
	for _, machine := range workers.Machines {
		if others = append(others, machine.Name); short(machine.Name) == short(r.Machine) {
			namesake = machine.Name
		}
	}
	switch machine, found := workers.For(r.Machine); {
	case namesake != "" && tasks.Fold(machine.Name) != tasks.Fold(r.Machine):
		r.add(Warning, subject, "The worker settings list %s, but this machine is called %s. If it is the same, set workerd.name to %[1]s.", namesake, r.Machine)
	case !found:
		r.add(Warning, subject, "Neither %s nor \"*\" is in the worker settings, %s\nThey list %.300s. Add this machine, or set workerd.name to one of those.",
			r.Machine, place, strings.Join(others, ", "))
	case tasks.Fold(machine.Name) != tasks.Fold(r.Machine) && len(others) > 1:
		r.add(Fine, subject, "%s gets the worker settings named \"*\", %s\nThey list %.300s. To take one's place, set workerd.name to it.",
			r.Machine, place, strings.Join(others, ", "))
	default:
		r.add(Fine, subject, "%s gets the worker settings named %q, %s", r.Machine, machine.Name, place)
	}
}

func (r *Report) checkTypes(daemon settings.Workerd, workers *settings.Workers) {
	programs := map[string]string{}
	for _, handler := range daemon.Handlers {
		programs[handler.Type] = r.checkHandler(handler)
		r.checkPlaceholders(handler)
	}
	if len(daemon.Handlers) == 0 {
		r.add(Warning, "handlers", "workerd.handlers is empty, so no job runs here. That suits only a gateway.")
	}
	plan := workerd.Plan(daemon.Name, daemon.Handlers, workers)
	for _, queue := range slices.Sorted(maps.Keys(plan)) {
		match := plan[queue]
		r.checkSilence(match)
		r.Types = append(r.Types, Type{match.JobType, match.Listed, match.Handler.Type, programs[match.Handler.Type], match.Handler.Cores})
	}
	machine, _ := workers.For(daemon.Name)
	for _, jobType := range machine.JobTypes {
		if plan[tasks.Queue(jobType.Name)].Handler == nil {
			r.Types = append(r.Types, Type{JobType: jobType, Listed: true})
		}
	}
	slices.SortFunc(r.Types, func(a, b Type) int { return cmp.Compare(tasks.Fold(a.Name), tasks.Fold(b.Name)) })
	for _, t := range r.Types {
		for _, mistake := range t.mistakes(daemon) {
			r.add(Warning, "type "+t.Name, "%s", mistake)
		}
	}
}

// checkHandler returns the handler's program, if it can be run.
func (r *Report) checkHandler(handler settings.Handler) string {
	find := func(key string, command []string) string {
		program, err := process.Find(process.Spec{Command: command, Dir: handler.Dir, Env: handler.Env})
		if err != nil {
			r.add(Error, "handler "+handler.Type, "%s%v", key, err)
		} else {
			r.add(Fine, "handler "+handler.Type, "%s%s", key, program)
		}
		return program
	}
	program := find("", handler.Command)
	if len(handler.OnTerminated) > 0 {
		find("on_terminated: ", handler.OnTerminated)
	}
	return program
}

func (r *Report) checkPlaceholders(handler settings.Handler) {
	for _, word := range slices.Concat(handler.Command, handler.Env, handler.OnTerminated) {
		for _, p := range handler.Placeholders(word) {
			if p.Field == nil && !strings.HasPrefix(p.Name, ".") {
				r.add(Warning, "handler "+handler.Type, "%s names none of its fields, so the program gets that very text.", word[p.Start:p.End])
			}
		}
	}
}

// checkSilence cannot know whether a site's own program reports, but the .NET host does.
func (r *Report) checkSilence(match workerd.Match) {
	handler, hang := match.Handler, match.AssumeHangAfter
	isHost := slices.ContainsFunc(handler.Command, func(word string) bool { return strings.Contains(word, "jobgate-host") })
	if hang != nil && *hang > 0 && !handler.Progress.ShowsLife() && !isHost {
		r.add(Warning, "type "+match.Name, "AssumeHangAfter is written, so a job is killed after %s unless its program reports progress.\n"+
			"For a tool that does not, give the handler progress.tool or progress.cpu, or remove AssumeHangAfter.", *hang)
	}
}

func (t Type) mistakes(daemon settings.Workerd) (mistakes []string) {
	if !t.Listed {
		return []string{fmt.Sprintf("Its handler takes no jobs, because the worker settings do not list the type for %s.", daemon.Name)}
	}
	if t.Handler == "" && len(daemon.Handlers) > 0 {
		mistakes = append(mistakes, fmt.Sprintf("It is listed for %s, but workerd.handlers has no program for it.", daemon.Name))
	}
	if t.MaxNumberOfJobs == 0 && !t.UseCPUThreshold && t.Cores == "" {
		mistakes = append(mistakes, "MaxNumberOfJobs is 0, so none of its jobs starts here.")
	}
	if hang := *cmp.Or(t.AssumeHangAfter, new(settings.DefaultHangAfter)); hang > 0 && hang <= t.ProgressRate {
		mistakes = append(mistakes, fmt.Sprintf("AssumeHangAfter (%s) is not above ProgressRate (%s), so a job that reports on time counts as hung.", hang, t.ProgressRate))
	}
	return mistakes
}
