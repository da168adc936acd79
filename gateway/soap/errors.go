package soap

import (
	"context"
	"errors"
	"net/http"
	"os"

	"github.com/jobgate/jobgate/gateway/limits"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

// The ErrorId of a typed fault. Clients compare these numbers, so they never
// change; docs/soap.md lists them.
const (
	ErrorBadID       = 1
	ErrorDuplicateID = 2
	ErrorNoRequest   = 3
	ErrorLimit       = 4
	ErrorInvalid     = 5
	ErrorInternal    = 100
	ErrorOldServer   = 101
	ErrorInDoubt     = 102
)

// cutoverError is the failure of a call that needs an old server. Its text is for the caller.
type cutoverError interface {
	error
	// InDoubt reports whether the call may have changed something.
	InDoubt() bool
}

var (
	errNoRequest  = errors.New("the request is nil or absent")
	errTooLong    = errors.New("the request is too long")
	errIncomplete = errors.New("the request did not arrive whole")
	errInternal   = errors.New("the gateway failed; its log has the cause")
)

// statusOf gives the HTTP status of an error that gets no fault, or else 0.
func statusOf(err error) int {
	switch {
	case errors.Is(err, tasks.ErrUnavailable), errors.Is(err, limits.ErrBusy):
		return http.StatusServiceUnavailable // WCF's "server too busy"
	case errors.Is(err, wsdl.ErrMediaType):
		return http.StatusUnsupportedMediaType
	case errors.Is(err, errTooLong):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, errIncomplete) && errors.Is(err, os.ErrDeadlineExceeded):
		return http.StatusRequestTimeout
	case errors.Is(err, errIncomplete), errors.Is(err, wsdl.ErrNotSOAP), is[*wsdl.SyntaxError](err):
		return http.StatusBadRequest
	}
	return 0
}

func errorID(err error) int64 {
	switch cutover, isOfCutover := errors.AsType[cutoverError](err); {
	case isOfCutover && cutover.InDoubt():
		return ErrorInDoubt
	case isOfCutover:
		return ErrorOldServer
	case errors.Is(err, tasks.ErrBadID):
		return ErrorBadID
	case errors.Is(err, tasks.ErrDuplicateID):
		return ErrorDuplicateID
	case errors.Is(err, errNoRequest):
		return ErrorNoRequest
	case is[*tasks.LimitError](err):
		return ErrorLimit
	case errors.Is(err, tasks.ErrInvalid):
		return ErrorInvalid
	}
	return ErrorInternal
}

// refusal gives the status and the text of an answer that is not SOAP. What is
// wrong with the store or the gateway goes to the log, not to the caller.
func (s *Server) refusal(err error) (status int, reason string) {
	status = statusOf(err)
	switch {
	case status == 0:
		s.log.Error("a SOAP call failed", "error", err)
		return http.StatusInternalServerError, errInternal.Error()
	case errors.Is(err, tasks.ErrUnavailable):
		if !errors.Is(err, context.Canceled) { // the caller left
			s.sometimes.Do(func() { s.log.Error("SOAP calls are being refused", "error", err) })
		}
		return status, tasks.ErrUnavailable.Error()
	case errors.Is(err, wsdl.ErrTooDeep):
		return status, err.Error() + " (limits.xml_depth)"
	}
	return status, err.Error()
}

func (s *Server) faultFor(err error, operation *wsdl.Operation) *wsdl.Fault {
	if fault, ok := errors.AsType[*wsdl.Fault](err); ok {
		// An old server names its detail in its own family, which need not be the caller's.
		if !fault.Detail.IsNil() && len(operation.Faults) == 1 {
			fault.Detail.Name = operation.Faults[0].Name.Local
		}
		return fault
	}
	if errors.Is(err, wsdl.ErrTooManyItems) {
		err = &tasks.LimitError{What: "items in a batch", Limit: s.limits.Items, Setting: "limits.batch"}
	}
	id, fault := errorID(err), &wsdl.Fault{Code: wsdl.ClientFault, Reason: err.Error()}
	if errors.Is(err, tasks.ErrRefused) {
		// Until an operator acts, every call may meet this.
		s.sometimes.Do(func() { s.log.Error("SOAP calls are failing", "operation", operation.Name, "error", err) })
		fault.Reason = tasks.ErrRefused.Error() + "; the gateway's log has the cause"
	} else if id == ErrorInternal {
		s.log.Error("a SOAP call failed", "operation", operation.Name, "error", err)
		fault.Reason = errInternal.Error()
	}
	if id >= ErrorInternal {
		fault.Code = wsdl.ServerFault
	}
	if len(operation.Faults) > 0 {
		fault.Detail = wsdl.Record(operation.Faults[0].Name.Local, wsdl.Int("ErrorId", id), wsdl.String("ErrorMessage", fault.Reason))
	}
	return fault
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
