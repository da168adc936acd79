// Package oldserver stands in for the LEADTOOLS Job Processor's server. It shares no
// logic with jobgate: it keeps dbo.JobsTable in SQLite, and changes a row as the vendor's
// stored procedures do, which docs/compatibility.md describes.
package oldserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/jobgate/jobgate/tasks"
)

const (
	// Zone is that of every time in the table but cLastUpdatedTime, which is in UTC.
	Zone = "Europe/Berlin"
	// Attempts is the setting of every job type.
	Attempts = 3

	timeLayout = "2006-01-02 15:04:05.000"
)

// Server is an old server. Tests play its workers, with Take and what follows it.
type Server struct {
	*httptest.Server
	db   *table
	zone *time.Location

	mu       sync.Mutex
	lastTick time.Time
}

// Start starts a server with an empty table, for the length of a test.
func Start(t testing.TB) *Server {
	zone, err := time.LoadLocation(Zone)
	require.NoError(t, err)
	s := &Server{db: startTable(t), zone: zone}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

// now gives each step a time of its own, in the 300ths of a second that a datetime counts.
func (s *Server) now() (local, utc string) {
	const tick = time.Second / 300
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lastTick = s.lastTick.Add(tick); s.lastTick.Before(time.Now()) {
		s.lastTick = time.Now().Round(tick)
	}
	return s.lastTick.In(s.zone).Format(timeLayout), s.lastTick.UTC().Format(timeLayout)
}

// update reports whether there is such a row.
func (s *Server) update(id, changes string, values ...any) bool {
	return len(s.db.query("UPDATE dbo.JobsTable SET "+changes+" WHERE cGuid = ? RETURNING cGuid", append(values, id)...)) > 0
}

// Add returns the id of a new row, or "" if the id is in use.
func (s *Server) Add(job tasks.NewJob) string {
	id := cmp.Or(job.ID, uuid.NewString())
	local, _ := s.now()
	if len(s.db.query(`INSERT OR IGNORE INTO dbo.JobsTable (cGuid, cStatus, cAttempts, cPercentage, cMustAbort, cAddedTime, cUserToken, cJobMetadata, cJobType)
		VALUES (upper(?), 'New', 0, 0, 0, ?, ?, ?, ?) RETURNING cGuid`, id, local, job.UserToken, job.Metadata, job.Type)) == 0 {
		return ""
	}
	return strings.ToLower(id)
}

// Take hands the oldest waiting row of a type to a worker. It returns "" if there is none.
func (s *Server) Take(jobType string) (id string) {
	for _, taken := range s.db.query(`UPDATE dbo.JobsTable SET cStatus = 'Queried', cAttempts = cAttempts + 1, cWorker = 'Old1' WHERE cGuid = (
		SELECT cGuid FROM dbo.JobsTable WHERE cJobType = ? AND cStatus IN ('New', 'Failed') AND cAttempts < ? AND cMustAbort = 0
		ORDER BY cAddedTime LIMIT 1) RETURNING cGuid`, jobType, Attempts) {
		id = strings.ToLower(*taken.text("cGuid"))
	}
	return id
}

// SetStarted forgets an abort, as SetFailed does.
func (s *Server) SetStarted(id string) {
	local, utc := s.now()
	s.update(id, "cStatus = 'Started', cMustAbort = 0, cLastStartedTime = ?, cLastUpdatedTime = ?", local, utc)
}

// SetFailed adds an attempt to the one that Take has counted.
func (s *Server) SetFailed(id string, errorID int, message string) {
	local, utc := s.now()
	s.update(id, `cStatus = 'Failed', cMustAbort = 0, cAttempts = cAttempts + 1, cPercentage = 0,
		cFailedErrorID = ?, cFailedMessage = ?, cFailedTime = ?, cLastUpdatedTime = ?`, errorID, message, local, utc)
}

// SetCompleted keeps the metadata if it is given none.
func (s *Server) SetCompleted(id, metadata string) {
	local, utc := s.now()
	s.update(id, "cStatus = 'Completed', cCompletedTime = ?, cLastUpdatedTime = ?, "+newMetadata, local, utc, metadata)
}

// SetAborted is a worker's report that it has stopped.
func (s *Server) SetAborted(id, metadata string) {
	_, utc := s.now()
	s.update(id, "cStatus = 'Aborted', cLastUpdatedTime = ?, "+newMetadata, utc, metadata)
}

const newMetadata = "cJobMetadata = IFNULL(NULLIF(?, ''), cJobMetadata)"

// Abort changes neither the status nor any time.
func (s *Server) Abort(id string, reason *string) bool {
	return s.update(id, "cMustAbort = 1, cAbortReason = ?", reason)
}

// Reset clears cLastUpdatedTime with the other later times.
func (s *Server) Reset(id, jobType, metadata string) bool {
	return s.update(id, `cStatus = 'New', cAttempts = 0, cPercentage = 0, cWorker = NULL, cWorkerMetadata = NULL,
		cMustAbort = 0, cAbortReason = NULL, cFailedErrorID = NULL, cFailedMessage = NULL,
		cLastStartedTime = NULL, cLastUpdatedTime = NULL, cCompletedTime = NULL, cFailedTime = NULL,
		cJobType = IFNULL(NULLIF(?, ''), cJobType), `+newMetadata, jobType, metadata)
}

// Delete reports whether there was such a row.
func (s *Server) Delete(id string) bool {
	return len(s.db.query("DELETE FROM dbo.JobsTable WHERE cGuid = ? RETURNING cGuid", id)) > 0
}

// ClientJobs lists a user's ids, oldest first.
func (s *Server) ClientJobs(userToken string) (ids []string) {
	for _, found := range s.db.query("SELECT cGuid FROM dbo.JobsTable WHERE cUserToken = ? ORDER BY cAddedTime", userToken) {
		ids = append(ids, strings.ToLower(*found.text("cGuid")))
	}
	return ids
}

// Row reads a row. Its times are in the table's zones, and its status is NotFound if there is none.
func (s *Server) Row(id string) *tasks.Job {
	for _, r := range s.db.query("SELECT * FROM dbo.JobsTable WHERE cGuid = ?", id) {
		at := func(column string, zone *time.Location) time.Time {
			instant, _ := time.ParseInLocation(timeLayout, *cmp.Or(r.text(column), new("")), zone) // NULL gives zero
			return instant
		}
		return &tasks.Job{
			ID: strings.ToLower(*r.text("cGuid")), Status: tasks.Status(*r.text("cStatus")), Type: r.text("cJobType"),
			UserToken: r.text("cUserToken"), Metadata: r.text("cJobMetadata"), Note: r.text("cWorkerMetadata"),
			Worker: r.text("cWorker"), Attempts: r.number("cAttempts"), Percent: r.number("cPercentage"),
			ErrorID: int32(r.number("cFailedErrorID")), Error: r.text("cFailedMessage"),
			MustAbort: r.number("cMustAbort") == 1, AbortReason: r.text("cAbortReason"),
			AddedAt: at("cAddedTime", s.zone), StartedAt: at("cLastStartedTime", s.zone), UpdatedAt: at("cLastUpdatedTime", time.UTC),
			CompletedAt: at("cCompletedTime", s.zone), FailedAt: at("cFailedTime", s.zone),
		}
	}
	return &tasks.Job{Status: tasks.NotFound}
}

// SQL runs a T-SQL script of the docs, and returns the fields of the rows that it selects.
func (s *Server) SQL(script string) (rows [][]any) {
	reply := s.db.send(fromTSQL(script))
	// Tokens keep the order of the columns.
	tokens := json.NewDecoder(strings.NewReader(reply))
	for isValue := false; tokens.More() || len(rows) > 0; {
		token, err := tokens.Token()
		require.NoError(s.db.t, err, "%s\n%s", script, reply)
		switch token {
		case json.Delim(']'):
			return rows
		case json.Delim('{'):
			rows = append(rows, nil)
		case json.Delim('['), json.Delim('}'):
		default:
			if isValue {
				rows[len(rows)-1] = append(rows[len(rows)-1], token)
			}
			isValue = !isValue
		}
	}
	return rows
}

// BCP returns the file that `bcp QUERY queryout FILE -w` saves.
func (s *Server) BCP(query string) string {
	var file strings.Builder
	for _, fields := range s.SQL(query) {
		texts := make([]string, len(fields))
		for i, field := range fields {
			if field != nil {
				texts[i] = cmp.Or(fmt.Sprint(field), "\x00")
			}
		}
		file.WriteString(strings.Join(texts, "\t") + "\r\n")
	}
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file.String())
	require.NoError(s.db.t, err)
	return encoded
}
