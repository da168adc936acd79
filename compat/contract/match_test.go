package contract_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/compat/contract"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/wsdl"
)

func TestEverythingUnmatchedIsNamedWithItsRename(t *testing.T) {
	config := load(t, "bare").Gateway.WorkerService
	config.Renames = slices.DeleteFunc(config.Renames, func(r settings.Rename) bool { return r.Ignore || r.Opposite })
	_, err := contract.Adopt(config)
	for _, want := range []string{
		"- {operation: Ping, to: NAME}", "- {operation: Ping, ignore: true}",
		"- {operation: NextJob, member: NextJobResult/Priority, ignore: true}",
		"say whether true means MustStop or its opposite",
		"- {operation: Progress, member: ProgressResult, to: MustStop}",
		"- {operation: Progress, member: ProgressResult, to: MustStop, opposite: true}",
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestRenamesThatCannotWorkAreRefused(t *testing.T) {
	for want, rename := range map[string]settings.Rename{
		"{member: Typo, to: ID}: it applies to nothing":   {Member: "Typo", To: "ID"},
		"this int cannot stand for jobgate's Message":     {Member: "errorId", To: "Message"},
		"this guid cannot stand for jobgate's UserToken":  {Operation: "NextJob", Member: "Id", To: "UserToken"},
		"only a boolean has an opposite":                  {Member: "percentage", To: "Percentage", Opposite: true},
		"machine stands for WorkerName already":           {Member: "message", To: "WorkerName"},
		"Done request: nothing stands for the job's ID":   {Operation: "Done", Member: "id", Ignore: true},
		"no operation stands for SetCompletedStatus":      {Operation: "Done", To: "SetAbortedStatus"},
		"  Fail: fencing is impossible":                   {Operation: "Fail", Member: "machine", Ignore: true},
		"Progress, Done, Fail, Stopped: fencing is impos": {Operation: "NextJob", Member: "machine", Ignore: true},
	} {
		config := load(t, "bare").Gateway.WorkerService
		config.Renames = append([]settings.Rename{rename}, config.Renames...)
		_, err := contract.Adopt(config)
		assert.ErrorContains(t, err, want)
	}
}

func TestJobServiceIsNotAdopted(t *testing.T) {
	_, err := contract.Adopt(settings.WorkerService{WSDL: edited(t, document(wsdl.JobService(wsdl.Cloud), "singleWsdl"))})
	require.ErrorContains(t, err, "describes JobService")
}

func TestARunTokenFencesWithoutAName(t *testing.T) {
	plan := contract.Plan(wsdl.WorkerService(wsdl.Cloud), settings.WorkerService{
		Renames: []settings.Rename{
			{Member: "Terms", Ignore: true}, {Member: "Next", Ignore: true}, {Member: "NextJob", Ignore: true}, {Member: "WorkerName", Ignore: true},
		},
	})
	assert.Empty(t, plan.Problems)
	assert.NotContains(t, strings.Join(plan.Warnings, "\n"), "fencing")
}
