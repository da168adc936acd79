package workers

import (
	"slices"
	"strings"
)

// Hold is a reason why a daemon takes no job of a type.
type Hold string

// The holds. Each needs a row in holdStates.
const (
	HoldSlots      Hold = "slots_full"
	HoldCores      Hold = "cores_full"
	HoldFleet      Hold = "fleet_full"
	HoldMachine    Hold = "machine_full"
	HoldCPU        Hold = "cpu_gate"
	HoldStore      Hold = "store_full"
	HoldPaused     Hold = "paused"
	HoldBroken     Hold = "handler_broken"
	HoldNotMounted Hold = "not_mounted"
	HoldNotListed  Hold = "not_listed"
)

// State is what every interface shows for a daemon, or for one of its job types.
type State struct {
	Name  string `json:"name"`  // for programs
	Label string `json:"label"` // for people
	Tone  string `json:"tone"`  // good, busy, warn or bad
	// Message says why no job of the type is taken.
	Message string `json:"message,omitempty"`
	// Rank orders a type's states: the lowest is closest to taking a job.
	Rank int `json:"rank"`
}

// holdStates has first the holds that pass by themselves.
var holdStates = []struct {
	hold                 Hold
	label, tone, message string
}{
	{HoldSlots, "Slots full", "busy", "Every slot for its type is in use (MaxNumberOfJobs)."},
	{HoldCores, "Cores in use", "busy", "The cores of {machine} are in use, or kept for a job that goes first (cores)."},
	{HoldFleet, "Fleet limit", "busy", "The fleet runs as many jobs of its type as it may (FleetMaxJobs)."},
	{HoldMachine, "Machine full", "busy", "{machine} runs as many jobs as it may (workerd.max_jobs)."},
	{HoldCPU, "CPU gate", "busy", "Another job would take CPU use on {machine} past CpuThreshold."},
	{HoldStore, "Store full", "warn", "The store has too little memory for the output of more runs. Delete finished jobs, or give it more."},
	{HoldPaused, "Paused", "warn", "{machine} is paused."},
	{HoldBroken, "Handler broken", "bad", "{machine} cannot start the handler: {problem}."},
	{HoldNotMounted, "Share away", "bad", "On {machine}, {problem}."},
	{HoldNotListed, "Not listed", "warn", "{machine} has a handler for its type, but the worker settings do not list the type for that machine."},
}

var (
	ready    = State{Name: "ready", Label: "Ready", Tone: "good"}
	idle     = State{Name: "idle", Label: "Idle", Tone: "good"}
	working  = State{Name: "working", Label: "Working", Tone: "busy"}
	stopping = State{Name: "stopping", Label: "Stopping", Tone: "warn", Rank: len(holdStates) + 1}
)

// Holds returns every hold.
func Holds() []Hold {
	holds := make([]Hold, len(holdStates))
	for i, row := range holdStates {
		holds[i] = row.hold
	}
	return holds
}

// State says whether a daemon is stopping, paused, working or idle.
func (w Worker) State() State {
	switch {
	case w.Stopping:
		return stopping
	// A paused Windows service holds its types without its machine being paused.
	case w.Paused || slices.ContainsFunc(w.Types, func(t WorkerType) bool { return t.Hold == HoldPaused }):
		return w.TypeState(WorkerType{Hold: HoldPaused})
	case len(w.Jobs) > 0:
		return working
	}
	return idle
}

// TypeState says whether a daemon takes jobs of one of its types, and if not, why.
func (w Worker) TypeState(t WorkerType) State {
	if w.Stopping {
		return stopping
	} else if t.Hold == "" {
		return ready
	}
	name := string(t.Hold)
	for i, row := range holdStates {
		if row.hold == t.Hold {
			message := strings.NewReplacer("{machine}", w.Name, "{problem}", t.Problem).Replace(row.message)
			return State{Name: name, Label: row.label, Tone: row.tone, Message: message, Rank: i + 1}
		}
	}
	// During an upgrade, a newer daemon may know more holds.
	return State{Name: name, Label: name, Tone: "warn", Message: w.Name + " takes no job of its type (" + name + ").", Rank: len(holdStates)}
}
