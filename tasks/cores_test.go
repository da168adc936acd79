package tasks_test

import (
	"testing"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

// claimCores claims for a machine of four cores.
func claimCores(jobType string, cores int) runs.Claim {
	claim := claimOf(jobType)
	claim.Slots = runs.SlotLimits{Cores: cores, MachineCores: 4}
	return claim
}

func TestJobsOfSeveralTypesShareTheCoresOfEachMachine(t *testing.T) {
	conform(t, func(f *fixture) {
		f.add("Three")
		f.addMany(3, tasks.NewJob{Type: new("One")})
		three := f.take(claimCores("Three", 3))
		f.take(claimCores("One", 1))
		f.Equal(runs.CoresFull, f.noJob(claimCores("One", 1)))

		elsewhere := claimCores("One", 1)
		elsewhere.Worker = "Worker2"
		f.take(elsewhere)
		f.add("Uncounted")
		f.claim("Uncounted")
		f.finish(three, completed)
		f.take(claimCores("One", 1))
	})
}

func TestAJobThatMustBeAloneKeepsItsPlace(t *testing.T) {
	conform(t, func(f *fixture) {
		f.addMany(2, tasks.NewJob{Type: new("One")})
		f.add("All")
		f.add("One")
		f.add("Uncounted")
		first := f.take(claimCores("One", 1))
		f.Equal(runs.CoresFull, f.noJob(claimCores("All", runs.Alone)))
		second := f.take(claimCores("One", 1))
		f.Equal(runs.CoresFull, f.noJob(claimCores("One", 1)), "the third is younger")
		f.Equal(runs.CoresFull, f.noJob(claimOf("Uncounted")))

		f.finish(first, completed)
		f.Equal(runs.CoresFull, f.noJob(claimCores("All", runs.Alone)))
		f.finish(second, completed)
		alone := f.take(claimCores("All", runs.Alone))
		f.Equal(runs.CoresFull, f.noJob(claimCores("One", 1)))
		f.Equal(runs.CoresFull, f.noJob(claimOf("Uncounted")))
		f.finish(alone, completed)
		f.take(claimCores("One", 1))
		f.claim("Uncounted")
	})
}

func TestAQueueThatCannotRunHoldsNoOtherBack(t *testing.T) {
	conform(t, func(f *fixture) {
		f.addMany(2, tasks.NewJob{Type: new("Licensed")})
		f.addMany(4, tasks.NewJob{Type: new("One")})
		licensed := func() runs.Claim {
			claim := claimCores("Licensed", 1)
			claim.Slots.Fleet = 1
			return claim
		}
		f.take(licensed())
		f.Equal(runs.CoresFull, f.noJob(claimCores("One", 1)))
		f.Equal(runs.FleetFull, f.noJob(licensed()))
		f.take(claimCores("One", 1))

		f.Equal(runs.CoresFull, f.noJob(claimCores("Licensed", 4)))
		f.NoError(f.inspector.PauseQueue("licensed"))
		f.take(claimCores("One", 1))

		f.NoError(f.inspector.UnpauseQueue("licensed"))
		f.Equal(runs.CoresFull, f.noJob(claimCores("Licensed", 4)))
		f.until("a worker that stopped asking has lost its place", func() bool {
			run, _, err := runs.Of(f.store).Claim(f.ctx, claimCores("One", 1))
			f.NoError(err)
			return run != nil
		})
	})
}

func TestAJobThatKeepsPassingItselfOnCannotKeepTheMachine(t *testing.T) {
	conform(t, func(f *fixture) {
		f.add("One")
		looping := f.take(claimCores("One", 1))
		f.add("All")
		f.Equal(runs.CoresFull, f.noJob(claimCores("All", runs.Alone)))
		f.finish(looping, runs.Result{Outcome: tasks.RunPassedOn})
		f.Equal(runs.CoresFull, f.noJob(claimCores("One", 1)))
		f.take(claimCores("All", runs.Alone))
	})
}

func TestJobsWithoutCoresGoOnUntilOneThatMustBeAloneIsNext(t *testing.T) {
	conform(t, func(f *fixture) {
		f.addMany(2, tasks.NewJob{Type: new("One")})
		f.add("All")
		f.add("Uncounted")
		f.take(claimCores("One", 1))
		f.Equal(runs.CoresFull, f.noJob(claimCores("All", runs.Alone)))
		f.claim("Uncounted")
	})
}
