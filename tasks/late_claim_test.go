package tasks_test

import (
	"testing"
	"time"

	"github.com/jobgate/jobgate/tasks"
)

func TestALateCopyOfAClaimTakesNothing(t *testing.T) {
	conform(t, func(f *fixture) {
		var series tasks.TokenSeries
		claim := func(token string) (*tasks.Run, tasks.Miss) {
			run, miss, err := f.store.Claim(f.ctx, tasks.Claim{Token: token, Type: "Ocr", Worker: "A", Lease: time.Minute})
			f.NoError(err)
			return run, miss
		}
		refused := func(token, when string) {
			run, miss := claim(token)
			f.Nil(run, when)
			f.Equal(tasks.TokenSpent, miss, when)
		}
		giveUp := func(token string) {
			_, err := f.store.Finish(f.ctx, token, "", tasks.Result{Outcome: tasks.RunReturned})
			f.NoError(err)
		}
		first, second := f.add("Ocr"), f.add("Ocr")

		token := series.Next()
		giveUp(token)
		refused(token, "after it was given up")

		token = series.Next()
		claim(token)
		run, _ := claim(token)
		f.Equal(first, run.Job.ID, "a repeat gets the same job")
		_, err := f.store.Reset(f.ctx, first, tasks.Changes{})
		f.NoError(err)
		refused(token, "after a reset")
		run, _ = claim(series.Next())
		f.Equal(second, run.Job.ID, "the reset job waits for its run to end")

		giveUp(token)
		refused(token, "after its run has ended")
	})
}

func TestALateCopyOfARelayTakesNothing(t *testing.T) {
	conform(t, func(f *fixture) {
		var series tasks.TokenSeries
		claim := claimOf("Ocr")
		relay := func(run *tasks.Run) tasks.Relayed {
			relayed, err := f.store.Relay(f.ctx, run.Token, run.Job.ID, completed, claim)
			f.NoError(err)
			return relayed
		}
		f.add("Ocr")
		run := f.claim("Ocr")
		claim.Token = series.Next()
		f.Equal(tasks.Relayed{Stored: true}, relay(run))
		second, third := f.add("Ocr"), f.add("Ocr")
		f.Nil(relay(run).Next, "after its repeat found no job")

		run = f.claim("Ocr")
		f.Equal(second, run.Job.ID)
		claim.Token = series.Next()
		f.Equal(third, relay(run).Next.Job.ID)
		f.reset(third, tasks.Changes{})
		f.Equal(tasks.Relayed{Stored: true, TokenSpent: true}, relay(run))
		next, _, err := f.store.Claim(f.ctx, claimOf("Ocr"))
		f.NoError(err)
		f.Nil(next, "its worker may have heard of the run, so only that one can end it")
		f.finish(&tasks.Run{Token: claim.Token}, tasks.Result{Outcome: tasks.RunReturned})
		f.Equal(third, f.claim("Ocr").Job.ID)
	})
}
