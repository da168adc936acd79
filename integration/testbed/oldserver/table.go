package oldserver

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
)

// SQL Server's usual collation ignores letter case.
const schema = `ATTACH ':memory:' AS dbo;
CREATE TABLE dbo.JobsTable (
	cGuid TEXT PRIMARY KEY COLLATE NOCASE, cStatus TEXT, cWorker TEXT, cAttempts INT, cPercentage INT,
	cAddedTime TEXT, cLastStartedTime TEXT, cLastUpdatedTime TEXT, cCompletedTime TEXT, cFailedTime TEXT,
	cFailedErrorID INT, cFailedMessage TEXT, cMustAbort INT, cAbortReason TEXT,
	cUserToken TEXT COLLATE NOCASE, cJobMetadata TEXT, cWorkerMetadata TEXT, cJobType TEXT COLLATE NOCASE)`

// row holds a string, a float64 or nil for each column.
type row map[string]any

func (r row) text(column string) *string {
	if text, isSet := r[column].(string); isSet {
		return &text
	}
	return nil
}

func (r row) number(column string) int {
	number, _ := r[column].(float64)
	return int(number)
}

// table is dbo.JobsTable in a running sqlite3.
type table struct {
	t      testing.TB
	mu     sync.Mutex
	input  io.Writer
	output *bufio.Reader
}

func startTable(t testing.TB) *table {
	command := exec.Command(testbed.Program(t, "sqlite3"), "-batch", "-json")
	input, err := command.StdinPipe()
	require.NoError(t, err)
	output, err := command.StdoutPipe()
	require.NoError(t, err)
	command.Stderr = command.Stdout
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		_ = input.Close()
		_ = command.Wait()
	})
	db := &table{t: t, input: input, output: bufio.NewReader(output)}
	db.query(schema)
	return db
}

// query runs a statement in which each ? stands for a value.
func (db *table) query(statement string, values ...any) (rows []row) {
	for _, value := range values {
		statement = strings.Replace(statement, "?", literal(value), 1)
	}
	if reply := db.send(statement); reply != "" {
		assert.NoError(db.t, json.Unmarshal([]byte(reply), &rows), "%s\n%s", statement, reply)
	}
	return rows
}

func (db *table) send(script string) string {
	const end = "end of reply\n"
	db.mu.Lock()
	defer db.mu.Unlock()
	_, err := io.WriteString(db.input, script+"\n;\n.print "+end)
	var reply strings.Builder
	for line := ""; err == nil && line != end; line, err = db.output.ReadString('\n') {
		reply.WriteString(line)
	}
	if err != nil {
		db.t.Errorf("sqlite3: %v", err) // this may be a server's goroutine, which must not end the test
	}
	return reply.String()
}

func literal(value any) string {
	switch value := value.(type) {
	case *string:
		if value == nil {
			return "NULL"
		}
		return literal(*value)
	case string:
		return fmt.Sprintf("CAST(x'%x' AS TEXT)", value)
	}
	return fmt.Sprint(value)
}

var (
	variable = regexp.MustCompile(`(?m)^DECLARE (@\w+) int = (\d+)$`)
	function = regexp.MustCompile(`(?s)CREATE FUNCTION (\S+) \((@\w+) .*? RETURN (.*?)\nEND\nGO\n`)
	spelling = strings.NewReplacer("N'", "'", "ISNULL(", "IFNULL(", "Latin1_General_BIN2", "BINARY", "\nGO\n", ";\n")
)

// fromTSQL respells a script of the docs for SQLite, and leaves its logic alone.
func fromTSQL(script string) string {
	script = variable.ReplaceAllString(script, ".parameter set $1 $2")
	// SQLite has no CREATE FUNCTION, so each call gets the function's body.
	if parts := function.FindStringSubmatch(script); parts != nil {
		whole, name, parameter, body := parts[0], parts[1], parts[2], parts[3]
		calls := regexp.MustCompile(regexp.QuoteMeta(name) + `\((\w+)\)`)
		script = calls.ReplaceAllString(strings.Replace(script, whole, "", 1), strings.NewReplacer(parameter, "${1}", " + ", " || ").Replace(body))
	}
	return spelling.Replace(script)
}
