//go:build linux

package bench

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/wsdl"
)

const (
	adminToken     = "a-token-for-benchmarks"
	withAdminToken = "gateway: {admin_token: " + adminToken + "}\n"
)

func adminCall(call, body string) []byte {
	return fmt.Appendf(nil, "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", call, adminToken, len(body), body)
}

// BenchmarkHistory times each call with 50,000 jobs under one token, against the same call with 500.
func BenchmarkHistory(b *testing.B) {
	for _, store := range []string{"redis", "embedded"} {
		b.Run(store, func(b *testing.B) {
			long, short := startWithHistory(b, store, 50_000), startWithHistory(b, store, 500)
			for _, read := range []struct {
				name string
				call []byte
			}{
				{"GetClientJobs", soapCall(b, "GetClientJobs", wsdl.Record("request", wsdl.String("UserToken", "scans")))},
				{"AddJob", soapCall(b, "AddJob", wsdl.Record("request", wsdl.String("JobType", "Ocr")))},
				{"JSON add", adminCall("POST /api/v1/jobs", `{"type":"Ocr"}`)},
				{"search", adminCall("GET /api/v1/jobs?status=New", "")},
				{"search with reasons", adminCall("GET /api/v1/jobs?waiting=true", "")},
				{"queues", adminCall("GET /api/v1/queues", "")},
				{"metrics", adminCall("GET /metrics", "")},
				{"dashboard", adminCall("GET /", "")},
			} {
				b.Run(read.name, func(b *testing.B) {
					compare(b, "µs", contender{"50000", timing(b, long, read.call)}, contender{"500", timing(b, short, read.call)})
				})
			}
			for _, operation := range []string{"AbortJob", "ResetJob", "DeleteJob"} {
				b.Run(operation, func(b *testing.B) {
					compare(b, "µs", contender{"50000", changing(b, long, operation)}, contender{"500", changing(b, short, operation)})
				})
			}
		})
	}
}

// BenchmarkPageOfLargeJobs lists 50 jobs of 1 MiB, against 50 ordinary ones.
func BenchmarkPageOfLargeJobs(b *testing.B) {
	listing := func(metadata string) func() float64 {
		node := testbed.StartNode(b, "gateway", onRedis(testbed.StartRedis(b))+withAdminToken)
		require.NoError(b, send(node.Addr, soapCall(b, "AddJob", newJob(metadata)), 50, io.Discard))
		return timing(b, node, adminCall("GET /api/v1/jobs", ""))
	}
	compare(b, "µs", contender{"large", listing(largeMetadata)}, contender{"ordinary", listing(metadata)})
}

func timing(b *testing.B, node *testbed.Node, call []byte) func() float64 {
	return func() float64 {
		return medianTime(5, timed(func() { require.NoError(b, send(node.Addr, call, 1, io.Discard)) }))
	}
}

// changing times an operation on jobs that have just been added.
func changing(b *testing.B, node *testbed.Node, operation string) func() float64 {
	return func() float64 {
		return medianTime(5, func() time.Duration {
			call := server{addr: node.Addr}.onNewJob(b, operation, metadata)
			return timed(func() { require.NoError(b, send(node.Addr, call, 1, io.Discard)) })()
		})
	}
}

func startWithHistory(b *testing.B, store string, jobs int) *testbed.Node {
	const batch = 500
	config := withAdminToken
	if store == "redis" {
		config += onRedis(testbed.StartRedis(b))
	}
	node := testbed.StartNode(b, "serve", config)
	call := soapCall(b, "AddJobs", wsdl.List("request", slices.Repeat([]wsdl.Value{newJob(metadata)}, batch)...))
	require.NoError(b, send(node.Addr, call, jobs/batch, io.Discard))
	return node
}

// BenchmarkCommand times whole commands against the start of a process that does nothing.
func BenchmarkCommand(b *testing.B) {
	node := startWithHistory(b, "redis", 500)
	running := func(program string, arguments ...string) func() float64 {
		return func() float64 {
			return medianTime(10, timed(func() {
				command := exec.Command(program, arguments...)
				command.Dir, command.Env = node.Dir, append(os.Environ(), node.Env...)
				require.NoError(b, command.Run())
			}))
		}
	}
	for _, arguments := range [][]string{{"version"}, {"jobs", "list"}} {
		b.Run(arguments[len(arguments)-1], func(b *testing.B) {
			compare(b, "µs", contender{"jobgate", running(testbed.Binary(b), arguments...)}, contender{"true", running("true")})
		})
	}
}
