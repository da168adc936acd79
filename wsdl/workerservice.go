package wsdl

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// WorkerService describes IWorkerService, through which workers take jobs and
// report on them. The vendor's operations are not public, so these are jobgate's
// own, in the vendor's conventions. docs/worker-service.md explains each member.
func WorkerService(f Family) *Contract {
	var (
		data     = f.data()
		machine  = member{"WorkerName", StringType}
		jobType  = member{"JobType", StringType}
		wait     = member{"WaitSeconds", IntType}
		run      = []member{{"ID", StringType}, {"RunToken", StringType}, machine}
		progress = slices.Concat(run, exact("Messages"), exact("WorkerMetadata"), []member{{"Percentage", IntType}})
		order    = []member{{"MustStop", BoolType}, {"StopReason", StringType}}
	)
	// WCF orders the members of a data contract by name.
	record := func(name string, members ...member) *Type { return data.record(name, byName(members)...) }
	call := func(name string, request, reply []member, more ...member) signature {
		return f.call(name, byName(slices.Concat(request, more)), byName(reply))
	}
	typeSettings := record("JobTypeSettings",
		member{"Name", StringType}, member{"MaxNumberOfJobs", IntType}, member{"CpuThreshold", IntType},
		member{"UseCpuThreshold", BoolType}, member{"ProgressRate", IntType}, member{"AssumeHangAfter", IntType},
		member{"Attempts", IntType})
	terms := record("ClaimTerms",
		member{"Attempts", IntType}, member{"LeaseMilliseconds", LongType}, member{"StartsAtOnce", BoolType},
		member{"MaxInFleet", IntType}, member{"MaxOfType", IntType}, member{"MaxOnMachine", IntType},
		member{"Cores", IntType}, member{"MachineCores", IntType})
	job := record("WorkerJob", slices.Concat(exact("JobMetadata"), []member{
		{"ID", StringType}, {"RunToken", StringType}, jobType, {"UserToken", StringType}, {"Attempts", IntType},
		{"MustAbort", BoolType}, {"ProgressRate", IntType}, {"LeaseSeconds", IntType},
		{"TimeoutMilliseconds", LongType}, {"WaitedMicroseconds", LongType}, {"WasLast", BoolType},
	})...)
	next := record("NextJobRequest", machine, jobType, member{"RequestId", StringType}, member{"Terms", terms})
	end := slices.Concat(progress, exact("Report"), []member{{"CpuMilliseconds", LongType}, {"PeakMemory", LongType}, {"Next", next}})
	result, stored := slices.Concat(end, exact("JobMetadata")), []member{{"IsStored", BoolType}, {"NextJob", job}, {"IsNextSpent", BoolType}}

	return f.service("WorkerService",
		call("GetWorkerSettings", []member{machine}, []member{
			{"IsPaused", BoolType}, {"NewJobCheckPeriod", IntType}, {"JobTypes", data.list("ArrayOfJobTypeSettings", typeSettings)},
		}),
		call("GetNewJobs",
			[]member{machine, jobType, wait, {"MaxJobs", IntType}, {"RequestId", StringType}, {"Terms", terms}},
			[]member{{"Jobs", data.list("ArrayOfWorkerJob", job)}, {"Reason", StringType}}),
		call("SetStartedStatus", run, order),
		call("UpdatePercentage", progress, order),
		call("SetMessages", slices.Concat(run, exact("Messages")), order),
		call("SetCompletedStatus", result, stored),
		call("SetFailureStatus", result, stored, member{"ErrorId", IntType}, member{"Message", StringType},
			member{"NoRetry", BoolType}, member{"RetryDelayMilliseconds", LongType}),
		call("SetAbortedStatus", result, stored),
		call("GiveBackJob", end, stored, member{"ToBack", BoolType}),
		call("ResetJob", result, stored, jobType),

		// What a whole daemon needs besides.
		call("WaitForJobs", []member{jobType, wait}, nil),
		call("CheckRuns", []member{{"RunTokens", StringsType}}, []member{{"MustStop", StringsType}}),
		call("NameJobTypes", []member{{"JobTypes", StringsType}}, nil),
		call("SendHeartbeat",
			[]member{{"Daemon", StringType}, {"LastsSeconds", IntType}, {"SettingsVersion", StringType}},
			[]member{{"IsPaused", BoolType}, {"Settings", StringType}, {"SettingsVersion", StringType}}),
	)
}

func byName(members []member) []member {
	return slices.SortedFunc(slices.Values(members), func(a, b member) int { return strings.Compare(a.name, b.name) })
}

const base64Suffix = "Base64"

// exact is a text with a second member for what the text cannot say: bytes that are
// not UTF-8, and "empty" where the vendor's convention reads that as "unchanged".
func exact(name string) []member {
	return []member{{name, StringType}, {name + base64Suffix, StringType}}
}

// Exact makes the members that carry a text byte for byte.
func Exact(name string, text *string) []Value {
	members := []Value{Optional(name, text)}
	if text != nil && (*text == "" || !utf8.ValidString(*text)) {
		members = append(members, String(name+base64Suffix, base64.StdEncoding.EncodeToString([]byte(*text))))
	}
	return members
}

// Exact reads a text of a record that Exact made. Without the second member, an empty text is nil.
func (v Value) Exact(name string) (*string, error) {
	if encoded := v.Get(name + base64Suffix); !encoded.IsNil() {
		bytes, err := base64.StdEncoding.DecodeString(encoded.Text())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name+base64Suffix, err)
		}
		return new(string(bytes)), nil
	}
	if text := v.Get(name); text.Text() != "" {
		return text.Optional(), nil
	}
	return nil, nil
}
