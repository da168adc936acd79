package tasks

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

var restoreScript = newScript("restore")

// What one call of restore.lua is given. A larger job is staged, so that no script copies it,
// and goes alone.
const (
	restoreJobs  = 100
	restoreBytes = 256 << 10
	restoreArgs  = 6000
)

// Restore stores jobs with their past. It returns for each nil if it is stored,
// ErrDuplicateID if its id is in use, and otherwise why it is refused. A job that
// was running is New again, with its attempt returned. After an error, the
// verdicts are those of the first jobs.
func (s *Store) Restore(ctx context.Context, jobs []*Snapshot) (verdicts []error, err error) {
	return s.restore(ctx, jobs, false)
}

// CheckRestore gives the verdicts of Restore, and stores no job.
func (s *Store) CheckRestore(ctx context.Context, jobs []*Snapshot) (verdicts []error, err error) {
	return s.restore(ctx, jobs, true)
}

// arrival is a job as restore.lua takes it.
type arrival struct {
	place int // among the jobs of the call
	facts []any
	hash  hashFields
}

func (a arrival) isLarge() bool {
	return a.hash.bytes > restoreBytes || len(a.hash.args) > restoreArgs/10
}

func (s *Store) restore(ctx context.Context, jobs []*Snapshot, dryRun bool) ([]error, error) {
	verdicts := make([]error, len(jobs))
	arrivals := make([]arrival, 0, len(jobs))
	for i, job := range jobs {
		a, err := job.arrival(s.limits)
		if a.place, verdicts[i] = i, err; err == nil {
			arrivals = append(arrivals, a)
		}
	}
	for len(arrivals) > 0 {
		letters, err := s.restoreSome(ctx, arrivals, dryRun)
		if err != nil {
			return verdicts[:arrivals[0].place], err
		}
		for i, letter := range letters {
			switch place := arrivals[i].place; letter {
			case 'p':
				verdicts[place] = ErrDuplicateID
			case 'c':
				verdicts[place] = ErrRowChanged
			case 'd':
				verdicts[place] = ErrRowDeleted
			case 't':
				verdicts[place] = s.limits.refusal("too many types", "")
			case 'l':
				return verdicts[:place], unavailable(errors.New("it lost a job on its way in"))
			}
		}
		arrivals = arrivals[len(letters):]
	}
	return verdicts, nil
}

// restoreSome deals with as many of the first jobs as make a short script.
func (s *Store) restoreSome(ctx context.Context, arrivals []arrival, dryRun bool) (letters string, err error) {
	args, bytes := append(make([]any, 0, restoreArgs), s.limits.Types, dryRun), 0
	for i, a := range arrivals {
		if i == restoreJobs || bytes > restoreBytes || len(args) > restoreArgs || i > 0 && (a.isLarge() || arrivals[0].isLarge()) {
			break
		}
		args, bytes = append(args, a.facts...), bytes+a.hash.bytes+jobOverhead
		switch {
		case dryRun:
			args = append(args, "", 0)
		case a.isLarge():
			args = append(args, "jobgate:staged:"+rand.Text(), len(a.hash.args)/2)
		default:
			args = append(append(args, "", len(a.hash.args)/2), a.hash.args...)
		}
	}
	if !dryRun {
		err = s.checkRoom(ctx, bytes)
		if err == nil && arrivals[0].isLarge() {
			err = s.stage(ctx, args[len(args)-2].(string), arrivals[0].hash)
		}
		if err != nil {
			return "", err
		}
	}
	reply, err := s.runOnce(ctx, restoreScript, args...)
	return textAt(reply, 1), err
}

// stage writes a hash a field at a time. One that nobody comes for expires.
func (s *Store) stage(ctx context.Context, key string, hash hashFields) error {
	pipeline := s.redis.Pipeline()
	for field := range slices.Chunk(hash.args, 2) {
		pipeline.HSet(ctx, key, field...)
		pipeline.Expire(ctx, key, time.Hour)
	}
	_, err := pipeline.Exec(ctx)
	return storeError(err)
}

func (s Snapshot) arrival(limits Limits) (arrival, error) {
	if err := s.check(limits); err != nil {
		return arrival{}, err
	}
	s.endRun()
	queue, token, machine := Queue(s.TypeName()), optionalDigest(s.UserToken), optionalDigest(s.Worker)
	if s.Fields["part"] != "" {
		token = ""
	}
	message, err := s.message(queue)
	state, due := s.state()
	uniqueKey, uniqueFor := s.Fields["unique_key"], time.Until(s.UniqueUntil).Milliseconds()
	// A file does not get to choose any other key.
	if uniqueFor <= 0 || !strings.HasPrefix(uniqueKey, "asynq:{") || !strings.Contains(uniqueKey, "}:unique:") {
		uniqueKey, uniqueFor = "", 0
	}
	hash := s.hash(message, token, machine)
	hash.text("state", &state)
	return arrival{hash: hash, facts: []any{
		s.ID, queue, s.TypeName(), string(s.Status), s.Percent, token, machine, s.AddedAt.UnixMicro(), state, float64(due) / 1000,
		s.FromTable, milliseconds(s.UpdatedAt), s.TakenOver, uniqueKey, uniqueFor,
	}}, err
}

func (s *Snapshot) check(limits Limits) error {
	// Lists are scored in microseconds, which a float64 holds exactly until 2255.
	const lastYear = 2200
	switch {
	case s.ID == "" || !utf8.ValidString(s.ID):
		return fmt.Errorf("%w: the id is empty or not UTF-8", ErrInvalid)
	case !slices.Contains(Statuses, s.Status):
		return fmt.Errorf("%w: status %s is none of %v", ErrInvalid, excerpt(string(s.Status)), Statuses)
	case s.AddedAt.Unix() <= 0 || s.AddedAt.Year() > lastYear:
		return fmt.Errorf("%w: the time of adding is not between 1970 and %d", ErrInvalid, lastYear)
	case s.Percent < 0 || s.Percent > 100 || s.Attempts < 0:
		return fmt.Errorf("%w: %d percent after %d attempts", ErrInvalid, s.Percent, s.Attempts)
	}
	for i, run := range s.Runs {
		if run.Number < 1 || i > 0 && run.Number <= s.Runs[i-1].Number {
			return fmt.Errorf("%w: its runs are not numbered upwards from 1", ErrInvalid)
		}
	}
	return cmp.Or(limits.CheckType(s.TypeName()), limits.CheckMetadata(orEmpty(s.Metadata)), limits.checkUserToken(orEmpty(s.UserToken)))
}

// endRun does to an unfinished job what a worker's clean stop would.
func (s *Snapshot) endRun() {
	switch {
	case s.Status.Final():
	case s.MustAbort:
		s.Status = Aborted
	case s.Status != New:
		s.Status, s.Attempts, s.Percent, s.Worker, s.Note = New, max(s.Attempts-1, 0), 0, nil, nil
	}
}

// state gives Asynq's state for the job, and the millisecond at which it leaves that by itself.
func (s *Snapshot) state() (state string, due int64) {
	switch {
	case s.Status == Completed:
		kept := int64(forever / time.Second)
		for field, value := range protoFields(string(s.Task)) {
			if field == fieldRetention && value.number > 0 {
				kept = min(kept, value.number)
			}
		}
		return "completed", cmp.Or(s.CompletedAt, s.AddedAt).UnixMilli() + kept*1000
	case s.Status.Final():
		return "archived", 0
	case s.DueAt.IsZero():
		return "pending", 0
	case s.Attempts > 0:
		return "retry", s.DueAt.UnixMilli()
	}
	return "scheduled", s.DueAt.UnixMilli()
}
