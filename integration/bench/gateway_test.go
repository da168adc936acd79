//go:build linux

package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

const connections = 64

var jobService = wsdl.JobService(wsdl.JobProcessor)

// soapCall is the bytes of one HTTP request.
func soapCall(b *testing.B, name string, request wsdl.Value) []byte {
	operation := jobService.Operation(name)
	body, err := operation.AppendRequest(nil, request)
	require.NoError(b, err)
	return fmt.Appendf(nil, "POST /JobService.svc HTTP/1.1\r\nHost: localhost\r\nContent-Type: %s\r\nSOAPAction: %q\r\nContent-Length: %d\r\n\r\n%s",
		wsdl.ContentType, operation.Action, len(body), body)
}

func newJob(metadata string) wsdl.Value {
	return wsdl.Record("request", wsdl.String("JobType", "Ocr"), wsdl.String("UserToken", "scans"), wsdl.String("JobMetadata", metadata))
}

// send makes calls on one connection, with far less work than net/http's client,
// which would take the cores from the servers.
func send(addr string, call []byte, count int, replies io.Writer) error {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	for answers := bufio.NewReader(conn); count > 0; count-- {
		if _, err := conn.Write(call); err != nil {
			return err
		}
		response, err := http.ReadResponse(answers, nil)
		if err != nil {
			return err
		}
		_, err = io.Copy(replies, response.Body)
		response.Body.Close()
		if err != nil || response.StatusCode >= http.StatusMultipleChoices {
			return fmt.Errorf("%s: %w", response.Status, err)
		}
	}
	return nil
}

func together(b *testing.B, count int, work func() error) {
	var group errgroup.Group
	for range count {
		group.Go(work)
	}
	require.NoError(b, group.Wait())
}

// server is a gateway with a Redis of its own.
type server struct {
	addr  string
	redis *testbed.Redis
}

func startGateways(b *testing.B) (ours, obvious server) {
	ours.redis, obvious.redis = testbed.StartRedis(b), testbed.StartRedis(b)
	ours.addr, obvious.addr = testbed.StartNode(b, "gateway", onRedis(ours.redis)+withAdminToken).Addr, testbed.FreeAddr(b)
	launch(b, os.Args[0], "obvious-gateway", obvious.addr, obvious.redis.Addr)
	until(b, func() bool { return testbed.Ready("http://" + obvious.addr) })
	return ours, obvious
}

func (s server) rate(b *testing.B, call []byte, callers, each int) func() float64 {
	return func() float64 {
		return perSecond(callers*each, func() { together(b, callers, func() error { return send(s.addr, call, each, io.Discard) }) })
	}
}

// onNewJob adds a job, and returns the call of an operation on it.
func (s server) onNewJob(b *testing.B, operation, metadata string) []byte {
	var reply bytes.Buffer
	require.NoError(b, send(s.addr, soapCall(b, "AddJob", newJob(metadata)), 1, &reply))
	id := regexp.MustCompile(`[0-9a-f-]{36}`).FindString(reply.String())
	return soapCall(b, operation, wsdl.Record("request", wsdl.String("ID", id)))
}

var loads = []struct {
	name          string
	metadata      string
	callers, each int
}{
	{"64 callers", metadata, connections, 250},
	{"1 caller", metadata, 1, 2000},
	{"1 MiB", largeMetadata, 4, 8},
}

// caller returns the call that a server gets again and again.
type caller func(b *testing.B, to server, metadata string) []byte

func underEachLoad(b *testing.B, toOurs, toObvious caller) {
	for _, load := range loads {
		b.Run(load.name, func(b *testing.B) {
			ours, obvious := startGateways(b)
			compare(b, "calls/s",
				contender{"jobgate", ours.rate(b, toOurs(b, ours, load.metadata), load.callers, load.each)},
				contender{"obvious", obvious.rate(b, toObvious(b, obvious, load.metadata), load.callers, load.each)})
		})
	}
}

func addJob(b *testing.B, _ server, metadata string) []byte {
	return soapCall(b, "AddJob", newJob(metadata))
}

func BenchmarkAddJob(b *testing.B) { underEachLoad(b, addJob, addJob) }

// BenchmarkAddThroughJSON has the same baseline as AddJob, which speaks SOAP.
func BenchmarkAddThroughJSON(b *testing.B) {
	underEachLoad(b, func(b *testing.B, _ server, metadata string) []byte {
		job, err := json.Marshal(tasks.NewJob{Type: new("Ocr"), UserToken: new("scans"), Metadata: &metadata})
		require.NoError(b, err)
		return adminCall("POST /api/v1/jobs", string(job))
	}, addJob)
}

func BenchmarkGetJobInformation(b *testing.B) {
	get := func(b *testing.B, to server, metadata string) []byte {
		return to.onNewJob(b, "GetJobInformation", metadata)
	}
	underEachLoad(b, get, get)
}

// BenchmarkBareServer shows how much room net/http and the callers leave.
func BenchmarkBareServer(b *testing.B) {
	_, obvious := startGateways(b)
	bare := server{addr: testbed.FreeAddr(b)}
	launch(b, os.Args[0], "bare-server", bare.addr)
	until(b, func() bool { return testbed.Ready("http://" + bare.addr) })
	call, load := soapCall(b, "AddJob", newJob(metadata)), loads[0]
	compare(b, "calls/s",
		contender{"bare", bare.rate(b, call, load.callers, load.each)},
		contender{"obvious", obvious.rate(b, call, load.callers, load.each)})
}

func BenchmarkAddJobs(b *testing.B) {
	const batch, jobs = 1000, 32_000
	ours, obvious := startGateways(b)
	call := soapCall(b, "AddJobs", wsdl.List("request", slices.Repeat([]wsdl.Value{newJob(metadata)}, batch)...))
	client := asynq.NewClient(asynq.RedisClientOpt{Addr: obvious.redis.Addr, PoolSize: connections})
	defer client.Close()
	compare(b, "jobs/s",
		contender{"jobgate", func() float64 { return batch * ours.rate(b, call, 4, jobs/batch/4)() }},
		contender{"asynq", func() float64 {
			return perSecond(jobs, func() {
				together(b, connections, func() (err error) {
					for i := 0; i < jobs/connections && err == nil; i++ {
						_, err = client.Enqueue(newTask("Ocr", "scans", metadata))
					}
					return err
				})
			})
		}})
}
