package api

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/jobgate/jobgate/gateway/limits"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/text"
)

// strict decodes with a library that, unlike encoding/json, refuses a repeated key
// and a lone surrogate, each of which would lose data unseen.
var strict = json.JoinOptions(json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true))

// readBody returns a request's JSON text, which is empty if it has none.
func (a *API) readBody(w http.ResponseWriter, r *http.Request) (string, error) {
	body, err := limits.ReadBody(w, r, a.requestLimit)
	switch {
	case errors.Is(err, limits.ErrTooLong):
		return "", &tasks.LimitError{What: "bytes in a request", Limit: a.requestLimit, Setting: "limits.request"}
	case errors.Is(err, limits.ErrBusy):
		return "", err
	case err != nil:
		return "", invalid("the request did not arrive whole: %w", err)
	}
	if body, err = text.Decode(body, ""); err != nil {
		return "", invalid("the request: %w", err)
	}
	return strings.TrimSpace(body), nil
}

// readOptions reads a body that may be left out.
func (a *API) readOptions(w http.ResponseWriter, r *http.Request, options any) error {
	body, err := a.readBody(w, r)
	if err != nil || body == "" {
		return err
	}
	return decodeOne(body, options)
}

// readJobs reads one job or a list of them, and gives up as soon as the list is too long.
func (a *API) readJobs(w http.ResponseWriter, r *http.Request) (jobs []tasks.NewJob, err error) {
	body, err := a.readBody(w, r)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(body, "[") {
		job, err := DecodeJob(body)
		return []tasks.NewJob{job}, err
	}
	err = decodeWhole(body, func(decoder *jsontext.Decoder) error {
		_, _ = decoder.ReadToken()
		for most := a.store.Limits().Batch; decoder.PeekKind() != ']' && decoder.PeekKind() != 0; {
			if len(jobs) == most {
				return &tasks.LimitError{What: "jobs in a batch", Limit: most, Setting: "limits.batch"}
			}
			jobs = append(jobs, tasks.NewJob{})
			if err := decodeObject(decoder, &jobs[len(jobs)-1]); err != nil {
				return fmt.Errorf("job %d: %w", len(jobs), err)
			}
		}
		if _, err := decoder.ReadToken(); err != nil {
			return invalid("the list of jobs is not closed: %.200s", err)
		}
		return nil
	})
	return jobs, err
}

// DecodeJob reads one job by the rules of POST /jobs.
func DecodeJob(object string) (job tasks.NewJob, err error) {
	err = decodeOne(object, &job)
	return job, err
}

func decodeOne(body string, object any) error {
	return decodeWhole(body, func(decoder *jsontext.Decoder) error { return decodeObject(decoder, object) })
}

func decodeWhole(body string, decode func(*jsontext.Decoder) error) error {
	// From any other reader, the decoder would grow a buffer to twice the longest value.
	decoder := jsontext.NewDecoder(bytes.NewBufferString(body))
	if err := decode(decoder); err != nil {
		return err
	}
	if decoder.InputOffset() < int64(len(body)) {
		return invalid("more text follows the JSON value, from byte %d", decoder.InputOffset())
	}
	return nil
}

// decodeObject refuses null, which the library takes for an empty object.
func decodeObject(decoder *jsontext.Decoder, object any) error {
	if decoder.PeekKind() != '{' {
		return invalid("expected a JSON object at byte %d", decoder.InputOffset())
	}
	err := json.UnmarshalDecode(decoder, object, strict)
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		if key := wrong.JSONPointer.LastToken(); errors.Is(err, json.ErrUnknownName) {
			return invalid("unknown key %.64q", key)
		} else if wrong.GoType == reflect.TypeFor[string]() {
			return invalid("%.64q must be a string or null", key)
		}
	}
	if wrong, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return invalid("%.200s, at byte %d (%.64q)", wrong.Err, wrong.ByteOffset, wrong.JSONPointer)
	} else if err != nil {
		return invalid("%.200s", err)
	}
	return nil
}
