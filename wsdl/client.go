package wsdl

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
)

// maxReply is enough for some four million job ids.
const maxReply = 256 << 20

// ClientHeader marks the calls of a Client. A gateway that serves a site's contract
// answers them in jobgate's own, whose actions may be the same.
const ClientHeader = "Jobgate-Client"

// ForwardedHeader marks a call that a gateway passes on to an old server. It holds
// the identity of that gateway's store.
const ForwardedHeader = "Jobgate-Forwarded"

// NoRedirects is the CheckRedirect for a Client's HTTP: a redirected POST would arrive as a GET.
func NoRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

var defaultHTTP = &http.Client{CheckRedirect: NoRedirects}

// Client calls a service. It is safe for concurrent use.
type Client struct {
	URL      string // such as http://127.0.0.1:8181/JobService.svc
	Contract *Contract
	HTTP     *http.Client // optional
	Header   http.Header  // optional; added to each request
}

// StatusError is an answer that is neither a reply nor a fault.
type StatusError struct {
	Code int
	Body string
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("HTTP %d %s: %.300q", e.Code, http.StatusText(e.Code), strings.TrimSpace(e.Body))
}

// Call returns the record of an operation's results. A refusal by the service is
// a *Fault or a *StatusError.
func (c *Client) Call(ctx context.Context, operation string, parameters ...Value) (Value, error) {
	results, err := c.call(ctx, operation, parameters)
	if err != nil {
		return Value{}, fmt.Errorf("%s: %w", operation, err)
	}
	return results, nil
}

func (c *Client) call(ctx context.Context, name string, parameters []Value) (Value, error) {
	operation := c.Contract.Operation(name)
	if operation == nil {
		return Value{}, fmt.Errorf("%s has no such operation", c.Contract.PortType.Local)
	}
	message, err := operation.AppendRequest(nil, parameters...)
	if err != nil {
		return Value{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL, bytes.NewReader(message))
	if err != nil {
		return Value{}, err
	}
	maps.Copy(request.Header, c.Header)
	request.Header.Set("Content-Type", ContentType)
	request.Header.Set(ClientHeader, "1")
	request.Header.Set("SOAPAction", `"`+operation.Action+`"`)
	response, err := cmp.Or(c.HTTP, defaultHTTP).Do(request)
	if err != nil {
		return Value{}, err
	}
	defer response.Body.Close()
	reply, err := readMessage(response)
	if err != nil {
		return Value{}, err
	}
	return operation.ReadReply(reply)
}

func readMessage(response *http.Response) (string, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	if err != nil {
		return "", err
	}
	if len(body) > maxReply {
		return "", fmt.Errorf("the reply is longer than %d bytes", maxReply)
	}
	charset, err := ParseContentType(response.Header.Get("Content-Type"), ContentType)
	isFault := response.StatusCode == http.StatusInternalServerError && err == nil
	if response.StatusCode != http.StatusOK && !isFault {
		return "", &StatusError{response.StatusCode, string(body)}
	}
	if err != nil {
		return "", err
	}
	return charset.Decode(string(body))
}
