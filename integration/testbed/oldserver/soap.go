package oldserver

import (
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

var operations = slices.Concat(wsdl.JobService(wsdl.JobProcessor).Operations, wsdl.JobService(wsdl.Cloud).Operations)

// ServeHTTP answers as JobService.svc at any path, in both namespace families.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	message, _ := io.ReadAll(r.Body) // one that is cut short does not parse
	w.Header().Set("Content-Type", wsdl.ContentType)
	reply, fault := s.answer(strings.Trim(r.Header.Get("Soapaction"), `"`), string(message))
	if fault != nil {
		w.WriteHeader(http.StatusInternalServerError)
		reply, _ = fault.Append(nil, nil)
	}
	_, _ = w.Write(reply)
}

func (s *Server) answer(action, message string) ([]byte, *wsdl.Fault) {
	i := slices.IndexFunc(operations, func(o *wsdl.Operation) bool { return o.Action == action })
	if i < 0 {
		return nil, &wsdl.Fault{Code: wsdl.ActionNotSupported}
	}
	operation := operations[i]
	parameters, err := operation.ReadRequest(message, wsdl.Limits{Depth: 32, Items: math.MaxInt})
	if err != nil {
		return nil, &wsdl.Fault{Code: wsdl.DeserializationFailed, Reason: err.Error()}
	}
	members := s.call(operation.Name, parameters.Get("request"))
	if members == nil {
		return nil, &wsdl.Fault{Code: wsdl.ServerFault, Reason: "Violation of PRIMARY KEY constraint"}
	}
	reply, err := operation.AppendReply(nil, wsdl.Record(operation.Name+"Result", members...))
	if err != nil {
		return nil, &wsdl.Fault{Code: wsdl.ServerFault, Reason: err.Error()}
	}
	return reply, nil
}

// call returns nil for an id that is in use.
func (s *Server) call(operation string, request wsdl.Value) []wsdl.Value {
	id := request.Get("ID").Text()
	switch operation {
	case "AddJob":
		if ids := s.addAll(request); ids != nil {
			return []wsdl.Value{wsdl.String("Id", ids[0])}
		}
	case "AddJobs":
		if ids := s.addAll(request.Parts()...); ids != nil {
			return []wsdl.Value{wsdl.Strings("Ids", ids)}
		}
	case "GetClientJobs":
		return []wsdl.Value{wsdl.Strings("JobsIds", s.ClientJobs(request.Get("UserToken").Text()))}
	case "GetJobInformation":
		return []wsdl.Value{information(s.Row(id))}
	case "AbortJob":
		return []wsdl.Value{wsdl.Bool("IsAborted", s.Abort(id, request.Get("Reason").Optional()))}
	case "DeleteJob":
		return []wsdl.Value{wsdl.Bool("IsDeleted", s.Delete(id))}
	case "ResetJob":
		if !s.Reset(id, request.Get("JobType").Text(), request.Get("JobMetadata").Text()) {
			return []wsdl.Value{wsdl.String("Status", "NotFound")}
		}
		return []wsdl.Value{wsdl.Optional("JobType", s.Row(id).Type), wsdl.String("Status", "New")}
	}
	return nil
}

func (s *Server) addAll(requests ...wsdl.Value) (ids []string) {
	for _, request := range requests {
		id := s.Add(tasks.NewJob{
			ID: request.Get("JobId").Text(), Type: request.Get("JobType").Optional(),
			UserToken: request.Get("UserToken").Optional(), Metadata: request.Get("JobMetadata").Optional(),
		})
		if id == "" {
			return nil
		}
		ids = append(ids, id)
	}
	return ids
}

func information(row *tasks.Job) wsdl.Value {
	// A DateTime that is read from SQL Server has no kind, so .NET writes no zone.
	at := func(name string, t time.Time) wsdl.Value {
		_, offset := t.Zone()
		return wsdl.Time(name, t.Add(time.Duration(offset)*time.Second).In(wsdl.NoZone))
	}
	return wsdl.Record("JobInformation",
		wsdl.String("ID", row.ID), wsdl.String("Status", string(row.Status)),
		wsdl.Optional("JobType", row.Type), wsdl.Optional("Worker", row.Worker),
		wsdl.Int("Attempts", int64(row.Attempts)), wsdl.Int("Percentage", int64(row.Percent)),
		at("AddedTime", row.AddedAt), at("LastStartedTime", row.StartedAt), at("LastUpdatedTime", row.UpdatedAt),
		at("CompletedTime", row.CompletedAt), at("FailedTime", row.FailedAt),
		wsdl.Record("Abort", wsdl.Bool("MustAbort", row.MustAbort), wsdl.Optional("AbortReason", row.AbortReason)),
		wsdl.Record("FailureInformation", wsdl.Int("FailedErrorID", int64(row.ErrorID)), wsdl.Optional("FailedMessage", row.Error)),
		wsdl.Record("Metadata", wsdl.Optional("UserToken", row.UserToken), wsdl.Optional("JobMetadata", row.Metadata), wsdl.Optional("WorkerMetadata", row.Note)),
	)
}
