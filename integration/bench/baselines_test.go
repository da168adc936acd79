//go:build linux

package bench

import (
	"bytes"
	"context"
	"encoding/xml"
	"io"
	"log"
	"net/http"
	"os/exec"
	"strings"
	"time"

	"github.com/hibiken/asynq"
)

// atOnce is how many jobs each worker runs together.
const atOnce = 4

func newTask(jobType, userToken, metadata string) *asynq.Task {
	return asynq.NewTaskWithHeaders(jobType, []byte(metadata), map[string]string{"user-token": userToken}, asynq.Queue(strings.ToLower(jobType)))
}

type obviousRequest struct {
	Add *struct{ JobMetadata, JobType, UserToken string } `xml:"Body>AddJob>request"`
	Get *struct{ ID string }                              `xml:"Body>GetJobInformation>request"`
}

type obviousReply struct {
	XMLName xml.Name    `xml:"http://schemas.xmlsoap.org/soap/envelope/ Envelope"`
	ID      string      `xml:"Body>AddJobResponse>AddJobResult>Id,omitempty"`
	Job     *obviousJob `xml:"Body>GetJobInformationResponse>GetJobInformationResult>JobInformation"`
}

type obviousJob struct {
	Abort                                                                  struct{ AbortReason, MustAbort string }
	AddedTime, CompletedTime, FailedTime, LastStartedTime, LastUpdatedTime time.Time
	Attempts, Percentage                                                   int
	FailureInformation                                                     struct{ FailedErrorID, FailedMessage string }
	ID, JobType, Status, Worker                                            string
	Metadata                                                               struct{ JobMetadata, UserToken, WorkerMetadata string }
}

// serveObviousGateway is net/http, encoding/xml and Asynq's own Client and
// Inspector. It keeps no index, and is told which queue its jobs are in.
func serveObviousGateway(listen, redisAddr string) {
	redis := asynq.RedisClientOpt{Addr: redisAddr, PoolSize: connections}
	client, inspector := asynq.NewClient(redis), asynq.NewInspector(redis)
	answer := func(request obviousRequest) (obviousReply, error) {
		if add := request.Add; add != nil {
			task, err := client.Enqueue(newTask(add.JobType, add.UserToken, add.JobMetadata))
			if err != nil {
				return obviousReply{}, err
			}
			return obviousReply{ID: task.ID}, nil
		}
		task, err := inspector.GetTaskInfo("ocr", request.Get.ID)
		if err != nil {
			return obviousReply{}, err
		}
		job := &obviousJob{ID: task.ID, JobType: task.Type, Status: task.State.String(), Attempts: task.Retried}
		job.Metadata.JobMetadata, job.Metadata.UserToken = string(task.Payload), task.Headers["user-token"]
		return obviousReply{Job: job}, nil
	}
	log.Fatal(http.ListenAndServe(listen, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			return
		}
		var request obviousRequest
		var reply obviousReply
		err := xml.NewDecoder(r.Body).Decode(&request)
		if err == nil {
			reply, err = answer(request)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/xml; charset=utf-8")
		_ = xml.NewEncoder(w).Encode(reply)
	})))
}

// serveNothing is net/http alone, which no gateway on it can pass.
func serveNothing(listen string) {
	log.Fatal(http.ListenAndServe(listen, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, metadata)
	})))
}

// runStockWorker is asynq.Server with os/exec, which keeps as much of each job's output as jobgate does.
func runStockWorker(redisAddr string, command []string) {
	server := asynq.NewServer(asynq.RedisClientOpt{Addr: redisAddr}, asynq.Config{Concurrency: atOnce, Queues: map[string]int{"ocr": 1}})
	log.Fatal(server.Run(asynq.HandlerFunc(func(ctx context.Context, task *asynq.Task) error {
		job := exec.CommandContext(ctx, command[0], command[1:]...)
		job.Stdin, job.Stdout, job.Stderr = bytes.NewReader(task.Payload()), new(firstOutput), new(firstOutput)
		return job.Run()
	})))
}

type firstOutput []byte

func (kept *firstOutput) Write(output []byte) (int, error) {
	*kept = append(*kept, output[:min(len(output), 256<<10-len(*kept))]...)
	return len(output), nil
}
