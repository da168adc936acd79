// Package soap serves SOAP services over HTTP as WCF does, and has the
// operations of JobService.svc.
package soap

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/jobgate/jobgate/gateway/access"
	"github.com/jobgate/jobgate/gateway/audit"
	"github.com/jobgate/jobgate/gateway/limits"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/wsdl"
)

// Handler carries out an operation. It gets the record of the parameters and
// returns the results. Its error becomes a typed fault or an HTTP status.
type Handler = func(ctx context.Context, parameters wsdl.Value) (results []wsdl.Value, err error)

// Service is what answers at one .svc address.
type Service struct {
	File string // such as JobService.svc
	// Contracts are the forms that the service has. Each is described under the
	// path segment that is its key, the main one under none. A call at any of
	// those addresses is answered in the contract that its action belongs to.
	Contracts map[string]*wsdl.Contract
	Handlers  map[string]Handler // by the operation's name
	Callers   *access.Guard
	Readers   *access.Guard // of the help page, the documents and mex
	// Own answers the calls of a wsdl.Client, if this service has a site's contract.
	Own *Service
}

// Server answers the requests to its services.
type Server struct {
	services     []mounted
	publicURL    string
	limits       wsdl.Limits
	requestLimit int
	utcTimes     bool
	log          *slog.Logger
	sometimes    rate.Sometimes // paces the log while the store is down
}

type mounted struct {
	Service
	actions map[string]*wsdl.Operation
	own     *mounted // of Service.Own
}

func mount(service Service) mounted {
	actions := map[string]*wsdl.Operation{}
	for _, contract := range service.Contracts {
		for _, operation := range contract.Operations {
			actions[operation.Action] = operation
		}
	}
	m := mounted{Service: service, actions: actions}
	if service.Own != nil {
		m.own = new(mount(*service.Own))
	}
	return m
}

// NewServer returns a server whose services share the limits of the settings.
func NewServer(config *settings.Config, log *slog.Logger, services ...Service) *Server {
	s := &Server{
		publicURL:    config.Gateway.PublicURL,
		limits:       wsdl.Limits{Depth: config.Limits.XMLDepth, Items: config.Limits.Batch},
		requestLimit: config.Limits.Request,
		utcTimes:     config.Gateway.UTCTimes,
		log:          log,
		sometimes:    rate.Sometimes{Interval: 10 * time.Second},
	}
	for _, service := range services {
		s.services = append(s.services, mount(service))
	}
	return s
}

// Replace takes the place of the service with the same File. Call it before Serve.
func (s *Server) Replace(service Service) {
	s.services[slices.IndexFunc(s.services, func(m mounted) bool { return m.File == service.File })] = mount(service)
}

// Serve answers a request if its path is that of a service, and reports whether it was.
func (s *Server) Serve(w http.ResponseWriter, r *http.Request) bool {
	at, found := s.route(r.URL.EscapedPath())
	if !found {
		return false
	}
	isPost := r.Method == http.MethodPost
	guard := at.service.Readers
	if isPost && !at.isMex {
		guard = at.service.Callers
	}
	switch caller, refusal := guard.Admit(w, r); {
	case refusal != nil:
		leaveUnread(w, r)
		explain(w, refusal.Status, refusal.Reason)
	case isPost && at.isMex:
		s.exchange(w, r, wsdl.MexContentType, func(request string, _ []byte) ([]byte, bool, error) {
			return at.contract().ExchangeMetadata(s.address(r, at), request, s.limits)
		})
	case isPost:
		s.exchange(w, r, wsdl.ContentType, func(request string, out []byte) ([]byte, bool, error) {
			return s.call(audit.WithCaller(r.Context(), caller), r.Header, at.service, request, out)
		})
	case at.isMex:
		refuseMethod(w, "POST")
	case r.Method == http.MethodGet, r.Method == http.MethodHead:
		s.describe(w, r, at)
	default:
		refuseMethod(w, "GET, HEAD, POST")
	}
	return true
}

func refuseMethod(w http.ResponseWriter, allowed string) {
	w.Header().Set("Allow", allowed)
	http.Error(w, "this address takes only "+allowed, http.StatusMethodNotAllowed)
}

// answerer may append its reply to out. An error is answered with an HTTP status.
type answerer func(request string, out []byte) (reply []byte, isFault bool, err error)

// exchange reads a message and sends the answer to it.
func (s *Server) exchange(w http.ResponseWriter, r *http.Request, contentType string, answer answerer) {
	request, err := s.receive(w, r, contentType)
	if err != nil {
		s.refuse(w, err)
		return
	}
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	limits.Prioritize(r)
	switch reply, isFault, err := answer(request, buffer[:0]); {
	case err != nil:
		s.refuse(w, err)
	case isFault:
		send(w, http.StatusInternalServerError, contentType, reply)
	default:
		send(w, http.StatusOK, contentType, reply)
	}
}

func (s *Server) call(ctx context.Context, header http.Header, service *mounted, request string, out []byte) (reply []byte, isFault bool, err error) {
	if service.own != nil && header.Get(wsdl.ClientHeader) != "" {
		service = service.own
	}
	action := strings.Trim(header.Get("Soapaction"), `"`)
	operation := service.actions[action]
	if operation == nil {
		fault := wsdl.Fault{Code: wsdl.ActionNotSupported,
			Reason: fmt.Sprintf("%s has no operation with the SOAPAction %.256q", service.File, action)}
		reply, err = fault.Append(out, nil)
		return reply, true, err
	}
	reply, err = s.invoke(ctx, operation, service.Handlers[operation.Name], request, out)
	if err == nil || statusOf(err) != 0 {
		return reply, false, err
	}
	fault := s.faultFor(err, operation)
	if reply, err = fault.Append(out, operation.Faults); err != nil {
		// A site's contract may declare a detail of another shape.
		fault.Detail = wsdl.Value{}
		reply, err = fault.Append(out, nil)
	}
	return reply, true, err
}

func (s *Server) invoke(ctx context.Context, operation *wsdl.Operation, handle Handler, request string, out []byte) ([]byte, error) {
	parameters, err := operation.ReadRequest(request, s.limits)
	if err != nil {
		return nil, err
	}
	results, err := handle(ctx, parameters)
	if err != nil {
		return nil, err
	} else if s.utcTimes {
		return operation.AppendUTCReply(out, results...)
	}
	return operation.AppendReply(out, results...)
}
