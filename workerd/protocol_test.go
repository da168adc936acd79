package workerd_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/workerd/job"
)

func TestJobGetsItsMetadataAndFacts(t *testing.T) {
	f := newFixture(t)
	f.start(playing("cat", "hear", "env"), func(p plan) { p.handler.Env = []string{"LANGUAGE=deu"} })
	const metadata = "<a>\r\n\x00\xff ü</a>"
	id := f.addJob(tasks.NewJob{Type: new("OCR"), UserToken: new(`a "b" $c`), Metadata: new(metadata)})
	f.ends(id, tasks.Completed)

	rest, ok := strings.CutPrefix(f.messages(id), metadata)
	f.True(ok, "stdin arrives byte for byte")
	line, environment, _ := strings.Cut(rest, "\n")
	var facts job.Facts
	f.NoError(json.Unmarshal([]byte(line), &facts))
	f.Equal(job.Facts{ID: id, Type: "OCR", UserToken: new(`a "b" $c`), Attempt: 1, ProgressRate: 10}, facts)
	f.Subset(strings.Split(environment, "\n"), []string{
		"JOB_ID=" + id, "JOB_TYPE=OCR", `JOB_USER_TOKEN=a "b" $c`, "JOB_ATTEMPT=1", "JOB_PROGRESS_RATE=10", "LANGUAGE=deu",
	})
}

func TestJobNeverSeesTheDaemonsCredentials(t *testing.T) {
	f := newSerialFixture(t)
	password := regexp.MustCompile(`:([^:]+)@`).FindStringSubmatch(f.url)[1]
	for name, value := range map[string]string{
		"JOBGATE_LOG_LEVEL": "info", "REDIS_URL": f.url, "REDIS_PASSWORD": password, "JOB_USER_TOKEN": "inherited", "HARMLESS": "kept",
	} {
		t.Setenv(name, value)
	}
	f.start(playing("env"))
	id := f.add()
	f.ends(id, tasks.Completed)
	f.Contains(f.messages(id), "HARMLESS=kept")
	f.NotRegexp("JOBGATE_|JOB_USER_TOKEN|"+regexp.QuoteMeta(password), f.messages(id))
}

func TestFactThatNoEnvironmentHoldsGoesOnlyOnTheChannel(t *testing.T) {
	f := newFixture(t)
	f.start(playing("hear", "env"))
	id := f.addJob(tasks.NewJob{Type: new(theType), UserToken: new("a\x00b")})
	f.ends(id, tasks.Completed)
	f.Contains(f.messages(id), `"user_token":"a\u0000b"`)
	f.NotContains(f.messages(id), "JOB_USER_TOKEN")
}

func TestProgressAndMessagesShowWhileTheJobRuns(t *testing.T) {
	f := newFixture(t)
	f.start()
	id := f.add(`report {"percent":40.9,"note":"page 2"}`, "out working", "await release", `report {"metadata":"result"}`)
	f.until("progress and messages are stored", func() bool { return f.get(id).Percent == 40 && f.messages(id) == "working\n" })
	running := f.get(id)
	f.Equal([]any{tasks.Started, "page 2", "Worker1"}, []any{running.Status, *running.Note, *running.Worker})
	f.touch("release")
	f.Equal("result", *f.ends(id, tasks.Completed).Metadata)
}

func TestOutputIsNeverReadAsAReport(t *testing.T) {
	f := newFixture(t)
	f.start()
	done := f.ends(f.add(`out {"outcome":"failed"}`, `err {"note":"x"}`), tasks.Completed)
	f.Nil(done.Note)
}

func TestFloodOfOutputKeepsItsStartAndEnd(t *testing.T) {
	f := newFixture(t)
	f.start()
	id := f.add("out first", "flood 50", "out last")
	f.ends(id, tasks.Completed)
	messages := f.messages(id)
	f.InDelta(tasks.DefaultLimits.Messages, len(messages), 100)
	f.Regexp(`^first\nx+\n\[\d+ bytes left out \(limits.messages\)\]\nx+last\n$`, messages)
}

func TestJobNeedNotReadItsStdin(t *testing.T) {
	f := newFixture(t)
	f.start(playing("mark job"))
	f.ends(f.add(strings.Repeat("x", 1<<20)), tasks.Completed)
}

func TestProgressCanBeTakenFromOutput(t *testing.T) {
	for pattern, output := range map[string]string{
		`(\d+)%`:              `err "\r10%\r2"` + "\nsleep 50ms\n" + `err "5%"`,
		`page (\d+) of (\d+)`: "out page 1 of 0\nout page 1 of 8\nout page 2 of 8\nout other",
	} {
		t.Run(pattern, func(t *testing.T) {
			f := newFixture(t)
			f.start(func(p plan) { p.handler.Progress.Pattern = regexp.MustCompile(pattern) })
			id := f.add(output, "hang")
			f.until("it is at 25%", func() bool { return f.get(id).Percent == 25 })
		})
	}
}

func TestProgressFromOutputNeverFallsOrEndsEarly(t *testing.T) {
	f := newFixture(t)
	f.start(func(p plan) { p.handler.Progress.Pattern = regexp.MustCompile(`(\d+)%`) })
	id := f.add("out 100%", "await second", "out 5%", "await release")
	f.until("the first pass shows", func() bool { return f.get(id).Percent == 99 })
	f.touch("second")
	f.until("the second pass is stored", func() bool { return f.messages(id) == "100%\n5%\n" })
	f.Equal(99, f.get(id).Percent)
	f.touch("release")
	f.Equal(100, f.ends(id, tasks.Completed).Percent)
}

func TestReportedErrorsAndNotesAreCleanText(t *testing.T) {
	f := newFixture(t)
	f.start()
	failed := f.ends(f.add(`report {"note":"\u001b[1mPage 2\u001b[0m","error":"\u001b[31mNo\u0000 toner`+strings.Repeat("!", 9000)+`."}`, "exit 1"), tasks.Failed)
	f.Equal("Page 2", *failed.Note)
	f.Regexp(`^No toner!+…!+\.$`, *failed.Error)
	f.LessOrEqual(len(*failed.Error), 6000)
}

func TestBadReportFailsTheRun(t *testing.T) {
	f := newFixture(t)
	f.start(slots(2))
	causes := map[string]string{
		f.add("report 50%", "hang"):                                "50%",
		f.add(`report {"outcom":"failed"}`):                        `unknown field "outcom"`,
		f.add(`report {"outcome":"done"}`):                         "none of completed",
		f.add(`report {"percent":"half"}`):                         "percent",
		f.add(`report {"type":"Video"}`):                           "reset",
		f.add(`report {} {}`):                                      "exactly one",
		f.add("report null"):                                       "exactly one",
		f.add(`report {"metadata":"` + "\xff" + `"}`):              "not UTF-8",
		f.add(`write {"percent":`):                                 "unexpected EOF",
		f.add("flood-reports 7000000", "hang"):                     "limits.metadata",
		f.add("report nonsense", `report {"outcome":"completed"}`): "nonsense",
	}
	for id, cause := range causes {
		failed := f.ends(id, tasks.Failed)
		f.Equal(tasks.FailureBadReport, failed.ErrorID)
		f.Contains(*failed.Error, cause)
	}
}

func TestReportsAsWindowsToolsWriteThem(t *testing.T) {
	f := newFixture(t)
	f.start()
	id := f.add("report \uFEFF{\"note\":\"a\"} \r", "report \r", `write {"metadata":"no line end"}`)
	done := f.ends(id, tasks.Completed)
	f.Equal([]string{"a", "no line end"}, []string{*done.Note, *done.Metadata})
}

func TestEachRunIsRecorded(t *testing.T) {
	f := newFixture(t)
	f.start(attempts(2))
	id := f.add("first-attempt err jammed", "first-attempt exit 4", "out fine", "flood 20")
	f.Equal(2, f.ends(id, tasks.Completed).Attempts)
	runs := f.runs(id)
	f.Len(runs, 2)
	f.Equal([]any{tasks.RunFailed, int32(4), "jammed", "Worker1"}, []any{runs[0].Outcome, runs[0].ErrorID, runs[0].Error, runs[0].Worker})
	f.Equal(tasks.RunCompleted, runs[1].Outcome)
	f.False(runs[1].StartedAt.Before(runs[0].EndedAt))
	first, err := f.store.Messages(f.ctx, id, 1)
	f.NoError(err)
	f.Equal("jammed\n", first)
}

func TestRetryCanBackOff(t *testing.T) {
	f := newFixture(t)
	const delay = 200 * time.Millisecond
	f.start(attempts(3), func(p plan) { p.jobType.RetryDelay = delay })
	id := f.add("exit 1")
	f.ends(id, tasks.Failed)
	runs := f.runs(id)
	f.GreaterOrEqual(runs[1].StartedAt.Sub(runs[0].EndedAt), delay)
	f.GreaterOrEqual(runs[2].StartedAt.Sub(runs[1].EndedAt), 2*delay)
}

func TestPlainAsynqTaskRunsEvenFromTheDefaultQueue(t *testing.T) {
	f := newFixture(t)
	f.start()
	client := asynq.NewClientFromRedisClient(f.store.Redis())
	for _, queue := range []string{"ocr", "default"} {
		info, err := client.Enqueue(asynq.NewTask(theType, []byte("mark "+queue)), asynq.Queue(queue))
		f.NoError(err)
		f.untilMarked(queue, 1)
		f.ends(info.ID, tasks.Completed)
	}
}
