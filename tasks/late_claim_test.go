package tasks_test

import (
	"testing"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

func TestALateCopyOfAClaimTakesNothing(t *testing.T) {
	conform(t, func(f *fixture) {
		var series runs.TokenSeries
		claim := func(token string) (*runs.Run, runs.NoJobReason) {
			run, noJob, err := runs.Of(f.store).Claim(f.ctx, runs.Claim{Token: token, Type: "Ocr", Worker: "A", Lease: time.Minute})
			f.NoError(err)
			return run, noJob
		}
		refused := func(token, when string) {
			run, noJob := claim(token)
			f.Nil(run, when)
			f.Equal(runs.TokenSpent, noJob, when)
		}
		giveUp := func(token string) {
			_, err := runs.Of(f.store).Finish(f.ctx, token, "", runs.Result{Outcome: tasks.RunReturned})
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

func TestALateCopyOfAFinishAndClaimTakesNothing(t *testing.T) {
	conform(t, func(f *fixture) {
		var series runs.TokenSeries
		claim := claimOf("Ocr")
		finishAndClaim := func(run *runs.Run) runs.FinishAndClaimReply {
			finished, err := runs.Of(f.store).FinishAndClaim(f.ctx, run.Token, run.Job.ID, completed, claim)
			f.NoError(err)
			return finished
		}
		f.add("Ocr")
		run := f.claim("Ocr")
		claim.Token = series.Next()
		f.Equal(runs.FinishAndClaimReply{Stored: true}, finishAndClaim(run))
		second, third := f.add("Ocr"), f.add("Ocr")
		f.Nil(finishAndClaim(run).Next, "after its repeat found no job")

		run = f.claim("Ocr")
		f.Equal(second, run.Job.ID)
		claim.Token = series.Next()
		f.Equal(third, finishAndClaim(run).Next.Job.ID)
		f.reset(third, tasks.Changes{})
		f.Equal(runs.FinishAndClaimReply{Stored: true, TokenSpent: true}, finishAndClaim(run))
		next, _, err := runs.Of(f.store).Claim(f.ctx, claimOf("Ocr"))
		f.NoError(err)
		f.Nil(next, "its worker may have heard of the run, so only that one can end it")
		f.finish(&runs.Run{Token: claim.Token}, runs.Result{Outcome: tasks.RunReturned})
		f.Equal(third, f.claim("Ocr").Job.ID)
	})
}
